package io.tableferry.worker.engine.sqlserver;

import com.google.common.base.Ascii;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import io.tableferry.worker.support.tsql.TSqlTypes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * What SQL Server's CDC must be like for a sync, and the statements that make it so. None is ever
 * run here.
 */
final class SqlServerCdcPrerequisites {
  private static final Duration MAX_PAUSE = Duration.ofMinutes(15);
  private static final int AZURE_SQL_DATABASE = 5;

  /** The server does not say what a change row holds of these when an update leaves them alone. */
  private static final Map<String, String> SUCCESSORS =
      Map.of("text", "varchar(max)", "ntext", "nvarchar(max)", "image", "varbinary(max)");

  private static final Set<String> UNPROVEN = Set.of("json", "vector");

  private static final String DATABASE =
      """
      SELECT is_cdc_enabled, CAST(DATABASEPROPERTYEX(name, 'Updateability') AS nvarchar(20)), USER_NAME(),
        HAS_PERMS_BY_NAME('cdc', 'SCHEMA', 'SELECT'),
        CASE WHEN HAS_PERMS_BY_NAME(QUOTENAME(name), 'DATABASE', 'VIEW DATABASE STATE') = 1
          OR HAS_PERMS_BY_NAME(QUOTENAME(name), 'DATABASE', 'VIEW DATABASE PERFORMANCE STATE') = 1 THEN 1 ELSE 0 END,
        CAST(SERVERPROPERTY('EngineEdition') AS int), name
      FROM sys.databases WHERE name = DB_NAME()""";

  // A column that is dropped and added again has a new column_id, and is no longer captured.
  private static final String COLUMNS =
      """
      SELECT c.name, c.is_computed, c.is_column_set,
        CASE WHEN k.column_id IS NULL THEN 0 ELSE 1 END,
        CASE WHEN COLLATIONPROPERTY(c.collation_name, 'CodePage')
          <> COLLATIONPROPERTY(CAST(DATABASEPROPERTYEX(DB_NAME(), 'Collation') AS nvarchar(128)), 'CodePage') THEN 1 ELSE 0 END,
        c.is_ansi_padded
      FROM sys.columns c
      LEFT JOIN cdc.captured_columns k ON k.object_id = ? AND k.column_id = c.column_id
        AND k.column_name = c.name COLLATE DATABASE_DEFAULT
      WHERE c.object_id = OBJECT_ID(?)""";

  private final Session session;
  private final TSqlCatalog catalog;

  private record State(
      boolean enabled,
      boolean secondary,
      String user,
      boolean maySelect,
      boolean maySeeScans,
      int edition,
      String name) {}

  private record Traits(
      String name,
      boolean computed,
      boolean columnSet,
      boolean captured,
      boolean foreignCodePage,
      boolean padded) {}

  SqlServerCdcPrerequisites(Session session) {
    this.session = session;
    catalog = new TSqlCatalog(session);
  }

  private State state() {
    return session
        .query(
            DATABASE,
            row ->
                new State(
                    row.getBoolean(1),
                    "READ_ONLY".equals(row.getString(2)),
                    row.getString(3),
                    row.getBoolean(4),
                    row.getBoolean(5),
                    row.getInt(6),
                    row.getString(7)))
        .get(0);
  }

  boolean enabled() {
    return state().enabled();
  }

  List<String> ofDatabase() {
    State state = state();
    if (state.secondary()) {
      return List.of(
          "the database is read-only, and a secondary does not tell how far behind its capture is. Connect to the primary.");
    } else if (state.name().contains(",")) {
      return List.of("Debezium cannot follow a database with a comma in its name. Rename it.");
    } else if (!state.enabled()) {
      return List.of(
          "change data capture is off in the database. Have its owner run: EXEC sys.sp_cdc_enable_db;");
    }
    List<String> obstacles = new ArrayList<>();
    if (!state.maySelect()) {
      obstacles.add(
          "the user may not read the change tables. Run: GRANT SELECT ON SCHEMA::cdc TO "
              + quote(state.user())
              + ";");
    }
    if (!state.maySeeScans()) {
      obstacles.add(
          "the user may not see how far the capture job has come. Run: GRANT VIEW DATABASE STATE TO "
              + quote(state.user())
              + ";");
    }
    // The job comes with the first table.
    if (obstacles.isEmpty()
        && !CaptureInstance.all(session).isEmpty()
        && session.number(
                "SELECT COUNT(*) FROM sys.dm_cdc_log_scan_sessions WHERE session_id > 0 AND error_count = 0 AND (end_time IS NULL OR end_time < start_time OR end_time > DATEADD(minute, ?, GETDATE()))",
                (int) -MAX_PAUSE.toMinutes())
            == 0) {
      obstacles.add(
          "the capture job has not scanned the log in the last %d minutes. %s"
              .formatted(
                  MAX_PAUSE.toMinutes(),
                  state.edition() == AZURE_SQL_DATABASE
                      ? "After a pause or a failover, retry in a minute. Otherwise, for the cause, run: SELECT * FROM sys.dm_cdc_errors;"
                      : "Start SQL Server Agent, and run: EXEC sys.sp_cdc_start_job @job_type = N'capture';"));
    }
    return obstacles;
  }

  List<String> ofTable(CapturedTable table) {
    State state = state();
    if (!state.enabled()) {
      return List.of(notEnabled(table));
    } else if (!state.maySelect()) {
      return List.of(
          "its change table cannot be read. Run: GRANT SELECT ON SCHEMA::cdc TO "
              + quote(state.user())
              + ";");
    }
    List<CaptureInstance> instances = CaptureInstance.of(session, table.table());
    List<String> obstacles = new ArrayList<>(ofColumns(table));
    if (instances.isEmpty()) {
      obstacles.add(notEnabled(table));
    } else if (obstacles.isEmpty() && suitable(table).isEmpty()) {
      CaptureInstance newest = instances.get(instances.size() - 1);
      obstacles.add(
          newest.closedRole() != null
              ? "capture instance %s is open only to a role. Run: ALTER ROLE %s ADD MEMBER %s;"
                  .formatted(newest.name(), quote(newest.closedRole()), quote(state.user()))
              : flaw(table, newest)
                  .map(
                      flaw ->
                          "capture instance %s %s. Run: %s"
                              .formatted(newest.name(), flaw, replacement(table, instances)))
                  .orElse(
                      "capture instance "
                          + newest.name()
                          + " has not started yet. Retry once the capture job has run."));
    }
    return obstacles;
  }

  /** The oldest, so that a second instance that someone else adds changes nothing. */
  Optional<CaptureInstance> suitable(CapturedTable table) {
    return CaptureInstance.of(session, table.table()).stream()
        .filter(
            instance ->
                instance.closedRole() == null
                    && instance.started()
                    && flaw(table, instance).isEmpty())
        .findFirst();
  }

  /** What no capture instance can mend. */
  private List<String> ofColumns(CapturedTable table) {
    Map<String, Traits> all = traits(table, 0);
    List<String> obstacles = new ArrayList<>();
    all.values().stream()
        .filter(Traits::columnSet)
        .forEach(
            set ->
                obstacles.add(
                    "has column set "
                        + set.name()
                        + ", which change data capture does not support. Exclude the table."));
    for (Column column : table.columns()) {
      Traits traits = all.get(column.name());
      String type = TSqlTypes.typeName(column);
      String omit = "leave it out with columns: [{name: " + column.name() + ", omit: true}]";
      UnaryOperator<String> retype =
          to ->
              "Either %s, or run: ALTER TABLE %s ALTER COLUMN %s %s %s;"
                  .formatted(
                      omit,
                      session.dialect().quote(table.table()),
                      quote(column.name()),
                      to,
                      column.nullable() ? "NULL" : "NOT NULL");
      String problem =
          traits == null
              ? "is gone. Plan again."
              : traits.computed()
                  ? "is computed, and so is always NULL in a change. To go on, " + omit + "."
                  : SUCCESSORS.containsKey(type)
                      ? "is "
                          + type
                          + ", of which a change may lack the value. "
                          + retype.apply(SUCCESSORS.get(type))
                      : UNPROVEN.contains(type)
                          ? "is "
                              + type
                              + ", which is not known to be captured exactly. To go on, "
                              + omit
                              + "."
                          : traits.foreignCodePage() && Set.of("char", "varchar").contains(type)
                              ? "is in another code page than the database, through whose own the capture job passes it. "
                                  + retype.apply(
                                      "nvarchar("
                                          + (column.type().bounded()
                                                  && column.type().length() <= 4000
                                              ? column.type().length()
                                              : "max")
                                          + ")")
                              : !traits.padded()
                                      && column.nullable()
                                      && Set.of("char", "binary").contains(type)
                                  ? "was made with ANSI_PADDING OFF, and would be padded in a change. "
                                      + retype.apply(column.declaration())
                                  : null;
      if (problem != null) {
        obstacles.add("column " + column.name() + " " + problem);
      }
    }
    return obstacles;
  }

  /** Completes "capture instance x …". */
  Optional<String> flaw(CapturedTable table, CaptureInstance instance) {
    Map<String, Traits> traits = traits(table, instance.id());
    Map<String, Column> kept = new HashMap<>();
    List<TSqlCatalog.Attribute> attributes = catalog.attributes(instance.id());
    attributes.forEach(
        attribute -> attribute.column().ifPresent(column -> kept.put(column.name(), column)));
    for (Column column : table.columns()) {
      Column its = kept.get(column.name());
      Traits own = traits.get(column.name());
      if (its == null || own == null || !own.captured()) {
        return Optional.of("lacks column " + column.name());
      } else if (!its.type().equals(column.type())
          || !TSqlTypes.typeName(its).equals(TSqlTypes.typeName(column))) {
        return Optional.of(
            "has column %s as %s, not %s"
                .formatted(column.name(), its.declaration(), column.declaration()));
      }
    }
    if (!kept.containsKey("__$command_id")) {
      return Optional.of(
          "lacks __$command_id, without which changes have no sure order; the server may need an update");
    }
    return instance.allowsSwitch()
            && session.number(
                    "SELECT COUNT(*) FROM sys.partitions WHERE object_id = ? AND partition_number > 1",
                    instance.tableId())
                > 0
        ? Optional.of("allows partitions to be switched, which moves rows without changes")
        : Optional.empty();
  }

  private Map<String, Traits> traits(CapturedTable table, int instanceId) {
    Map<String, Traits> byName = new LinkedHashMap<>();
    session
        .query(
            COLUMNS,
            row ->
                new Traits(
                    row.getString(1),
                    row.getBoolean(2),
                    row.getBoolean(3),
                    row.getBoolean(4),
                    row.getBoolean(5),
                    row.getBoolean(6)),
            instanceId,
            session.dialect().quote(table.table()))
        .forEach(traits -> byName.put(traits.name(), traits));
    return byName;
  }

  private String notEnabled(CapturedTable table) {
    return "its changes are not captured. Run: EXEC sys.sp_cdc_enable_table %s, @role_name = NULL, @allow_partition_switch = 0;"
        .formatted(arguments(table));
  }

  /** A table can have two instances, so a third must wait for the oldest to go. */
  private String replacement(CapturedTable table, List<CaptureInstance> instances) {
    String makeRoom =
        instances.size() < 2
            ? ""
            : "EXEC sys.sp_cdc_disable_table %s, @capture_instance = %s; "
                .formatted(arguments(table), text(instances.get(0).name()));
    String stem = Ascii.truncate(table.table().schema() + "_" + table.table().name(), 90, "");
    String name =
        IntStream.rangeClosed(2, 4)
            .mapToObj(number -> stem + "_" + number)
            .filter(
                free ->
                    instances.stream()
                        .noneMatch(instance -> instance.name().equalsIgnoreCase(free)))
            .findFirst()
            .orElseThrow();
    return makeRoom
        + "EXEC sys.sp_cdc_enable_table %s, @capture_instance = %s, @role_name = NULL, @allow_partition_switch = 0;"
            .formatted(arguments(table), text(name));
  }

  List<String> remarks() {
    List<String> remarks = new ArrayList<>();
    remarks.add(
        "the server's clean-up job removes changes after its retention, 3 days unless that was changed, and a table whose load or pause takes longer must be reloaded. To keep a week, run: EXEC sys.sp_cdc_change_job @job_type = N'cleanup', @retention = 10080;");
    session
        .query(
            "SELECT CAST(value_in_use AS int) FROM sys.configurations WHERE name = 'max text repl size (B)'",
            row -> row.getInt(1))
        .stream()
        .filter(limit -> limit >= 0 && limit < Integer.MAX_VALUE)
        .forEach(
            limit ->
                remarks.add(
                    "the server refuses to write more than %d bytes to a captured column. To lift that, run: EXEC sp_configure 'max text repl size', -1; RECONFIGURE;"
                        .formatted(limit)));
    return remarks;
  }

  private static String arguments(CapturedTable table) {
    return "@source_schema = "
        + text(table.table().schema())
        + ", @source_name = "
        + text(table.table().name());
  }

  private static String text(String value) {
    return "N'" + value.replace("'", "''") + "'";
  }

  private String quote(String name) {
    return session.dialect().quote(name);
  }
}
