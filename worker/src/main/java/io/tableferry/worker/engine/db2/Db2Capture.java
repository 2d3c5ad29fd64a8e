package io.tableferry.worker.engine.db2;

import com.google.common.base.Splitter;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.OpenTransaction;
import io.tableferry.worker.support.changetable.ChangeTable;
import io.tableferry.worker.support.changetable.Freshness;
import io.tableferry.worker.support.changetable.Lsns;
import io.tableferry.worker.support.changetable.TableCapture;
import io.tableferry.worker.support.changetable.TableFeed;
import io.tableferry.worker.support.changetable.TableProbe;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the change tables that Db2's Capture program fills.
 *
 * <p>A position is a commit LSN, and an hour on the server's clock that no later transaction was
 * committed before. Pruning by age leaves no mark, so only that hour tells whether changes may be
 * gone.
 */
public final class Db2Capture extends TableCapture {
  static final Lsns LSNS = new Lsns(16);

  private static final String NOT_SET_UP =
      "the database has no control tables of SQL Replication's Capture program, which needs a licence for IBM InfoSphere Data Replication. Create them in schema ASNCDC and start the program, as docs/capture-tables.md says.";
  private static final Duration MAX_PAUSE = Duration.ofMinutes(15);
  private static final Duration MIN_RETENTION = Duration.ofDays(1);
  private static final Duration DEFAULT_RETENTION = Duration.ofDays(7);
  private static final Duration CLOCK_CHANGE = Duration.ofHours(1);

  /** The server reads its whole history file to answer. */
  private static final Duration LOADS_KEPT_FOR = Duration.ofSeconds(30);

  private static final String LOADED = " loaded ";

  private static final String WRITERS =
      """
      SELECT DISTINCT c.APPLICATION_HANDLE, c.SESSION_AUTH_ID, c.APPLICATION_NAME,
        TIMESTAMPDIFF(2, CHAR(CURRENT TIMESTAMP - u.UOW_START_TIME))
      FROM TABLE(MON_GET_LOCKS(NULL, -2)) l JOIN SYSCAT.TABLES t ON t.TBSPACEID = l.TBSP_ID AND t.TABLEID = l.TAB_FILE_ID
      JOIN TABLE(MON_GET_CONNECTION(NULL, -2)) c ON c.APPLICATION_HANDLE = l.APPLICATION_HANDLE
      JOIN TABLE(MON_GET_UNIT_OF_WORK(NULL, -2)) u ON u.APPLICATION_HANDLE = l.APPLICATION_HANDLE
      WHERE t.TABSCHEMA = ? AND t.TABNAME = ? AND l.LOCK_STATUS = 'G' AND l.LOCK_MODE IN ('IX', 'SIX', 'X', 'Z')""";

  private final Freshness freshness = new Freshness();
  private @Nullable String schema;
  private Map<TableName, String> loads = Map.of();
  private Instant loadsRead = Instant.EPOCH;

  /**
   * How far the Capture program has read. At the end of the log it moves the time up to the
   * present.
   */
  private record Progress(String lsn, LocalDateTime time) {}

  public Db2Capture(Session session) {
    super(session);
  }

  /** Debezium's scripts make ASNCDC, and IBM's tools ASN. */
  private Optional<String> schema() {
    if (schema == null && isLinuxUnixWindows()) {
      schema =
          session
              .strings(
                  "SELECT TABSCHEMA FROM SYSCAT.TABLES WHERE TABNAME = 'IBMSNAP_REGISTER' AND TABSCHEMA IN ('ASNCDC', 'ASN') ORDER BY TABSCHEMA DESC")
              .stream()
              .map(String::strip)
              .findFirst()
              .orElse(null);
    }
    return Optional.ofNullable(schema);
  }

  private boolean isLinuxUnixWindows() {
    String version =
        session.call(connection -> connection.getMetaData().getDatabaseProductVersion());
    return Stream.of("DSN", "QSQ").noneMatch(version::startsWith);
  }

  private String requireSchema() {
    return schema().orElseThrow(() -> new MigrationException(Reason.NotCaptured, NOT_SET_UP));
  }

  private Db2CdcPrerequisites prerequisites() {
    return new Db2CdcPrerequisites(session, requireSchema());
  }

  @Override
  public List<String> problems() {
    if (!isLinuxUnixWindows()) {
      return List.of(
          "only Db2 for Linux, UNIX and Windows can be kept in sync by its changes. Use a schedule instead.");
    } else if (schema().isEmpty()) {
      return List.of(NOT_SET_UP);
    }
    List<String> obstacles = new ArrayList<>(prerequisites().rights());
    prerequisites().historyRight().ifPresent(obstacles::add);
    if (!obstacles.isEmpty()) {
      return obstacles;
    }
    if (progress()
        .filter(progress -> progress.time().plus(MAX_PAUSE).isAfter(serverNow()))
        .isEmpty()) {
      obstacles.add(
          "the Capture program is stopped, or more than %d minutes behind. On the server, run: asncap capture_schema=%s capture_server=<database> startmode=warmsi"
              .formatted(MAX_PAUSE.toMinutes(), requireSchema()));
    }
    if (retention().compareTo(MIN_RETENTION) < 0) {
      obstacles.add(
          "the Capture program keeps changes for less than a day. Run, and then restart it: UPDATE "
              + prerequisites().control("CAPPARMS")
              + " SET RETENTION_LIMIT = 10080;");
    }
    return obstacles;
  }

  @Override
  public List<String> problems(CapturedTable table) {
    return schema().isEmpty() || !prerequisites().rights().isEmpty()
        ? List.of("cannot be captured until the database as a whole can.")
        : prerequisites().ofTable(table);
  }

  @Override
  public List<String> warnings() {
    return List.of(
        "the Capture program keeps changes for %d hours, and a table whose load or pause takes longer must be reloaded."
            .formatted(retention().toHours()),
        "Db2 does not capture TRUNCATE, so a table that is truncated must be reloaded. Use DELETE instead.",
        "using the Capture program needs a licence for IBM InfoSphere Data Replication.");
  }

  @Override
  public Head head() {
    Progress progress =
        progress()
            .orElseThrow(
                () ->
                    new MigrationException(
                        Reason.NotCaptured,
                        "the Capture program has never run. Start it with asncap."));
    Instant asked = Instant.now();
    return new Head(
        new LogPosition(progress.lsn() + "@" + progress.time().truncatedTo(ChronoUnit.HOURS)),
        freshness.asOf(List.of(progress.time()), serverNow(), asked));
  }

  private Optional<Progress> progress() {
    return session
        .query(
            "SELECT SYNCHPOINT, CAST(SYNCHTIME AS VARCHAR(32)) FROM "
                + prerequisites().control("REGISTER")
                + " WHERE GLOBAL_RECORD = 'Y' AND SYNCHPOINT IS NOT NULL AND SYNCHTIME IS NOT NULL",
            row -> new Progress(LSNS.of(row.getBytes(1)), Db2Values.localTime(row.getString(2))))
        .stream()
        .findFirst();
  }

  private LocalDateTime serverNow() {
    return Db2Values.localTime(
        session
            .strings(
                "SELECT CAST(CAST(CURRENT TIMESTAMP AS TIMESTAMP) AS VARCHAR(32)) FROM SYSIBM.SYSDUMMY1")
            .get(0));
  }

  private Duration retention() {
    return session
        .query(
            "SELECT RETENTION_LIMIT FROM "
                + prerequisites().control("CAPPARMS")
                + " WHERE RETENTION_LIMIT IS NOT NULL",
            row -> Duration.ofMinutes(row.getLong(1)))
        .stream()
        .findFirst()
        .orElse(DEFAULT_RETENTION);
  }

  /** When each table was last filled by LOAD, which bypasses the log. */
  private Map<TableName, String> loads() {
    if (loadsRead.plus(LOADS_KEPT_FOR).isBefore(Instant.now())) {
      Map<TableName, String> latest = new HashMap<>();
      session
          .query(
              "SELECT TABSCHEMA, TABNAME, MAX(START_TIME) FROM SYSIBMADM.DB_HISTORY WHERE OPERATION = 'L' AND TABNAME IS NOT NULL GROUP BY TABSCHEMA, TABNAME",
              row -> Map.entry(AsnRegistration.name(row, 1), row.getString(3)))
          .forEach(load -> latest.put(load.getKey(), load.getValue()));
      loads = latest;
      loadsRead = Instant.now();
    }
    return loads;
  }

  @Override
  protected ChangeTable changeTable(CapturedTable table) {
    List<String> obstacles = prerequisites().ofTable(table);
    AsnRegistration found =
        AsnRegistration.of(session, requireSchema(), table.table())
            .filter(any -> obstacles.isEmpty())
            .orElseThrow(() -> notCaptured(table, obstacles));
    Dialect dialect = session.dialect();
    return new ChangeTable(
        table,
        found.changeTable(),
        dialect.quote(found.changeTable()),
        found.version() + LOADED + loads().getOrDefault(table.table(), ""),
        found.keptAfter(),
        List.copyOf(prerequisites().types(table.table()).keySet()),
        table.columns().stream()
            .map(column -> Db2Values.selected(column.type(), "cdc." + dialect.quote(column.name())))
            .toList());
  }

  @Override
  public Map<TableName, String> losses(Map<TableName, StartOffset> bookmarks) {
    Map<TableName, AsnRegistration> registered = new HashMap<>();
    (bookmarks.size() == 1
            ? AsnRegistration.of(session, requireSchema(), bookmarks.keySet().iterator().next())
                .stream()
                .toList()
            : AsnRegistration.all(session, requireSchema()))
        .forEach(found -> registered.put(found.table(), found));
    String end = progress().map(Progress::lsn).orElse(LSNS.zero());
    LocalDateTime oldestKept = serverNow().minus(retention()).plus(CLOCK_CHANGE);
    Map<TableName, String> gaps = new LinkedHashMap<>();
    bookmarks.forEach(
        (table, bookmark) -> {
          AsnRegistration found = registered.get(table);
          List<String> capture = Splitter.on(LOADED).splitToList(bookmark.capture());
          String lsn = lsn(bookmark.position());
          if (found == null || !found.capturing()) {
            gaps.put(table, "the Capture program has stopped capturing it");
          } else if (!found.version().equals(capture.get(0))) {
            gaps.put(
                table,
                "it was altered, or it or its change table was made anew, which the Capture program does not follow");
          } else if (loads().getOrDefault(table, "").compareTo(capture.get(1)) > 0) {
            gaps.put(table, "it was filled by LOAD, whose rows are not captured");
          } else if (Lsns.isAfter(found.keptAfter(), lsn)) {
            gaps.put(
                table,
                "the Capture program has started anew, or has pruned changes that were not applied yet");
          } else if (LocalDateTime.parse(hour(bookmark.position())).isBefore(oldestKept)) {
            gaps.put(
                table,
                "its last applied change is older than the Capture program's retention limit");
          } else if (Lsns.isAfter(lsn, Lsns.later(end, found.keptAfter()))) {
            gaps.put(
                table,
                "the source's log ends before the changes that were applied, as after a restore");
          }
        });
    return gaps;
  }

  @Override
  public String lsn(LogPosition position) {
    return position.text().substring(0, position.text().indexOf('@'));
  }

  private static String hour(LogPosition position) {
    return position.text().substring(position.text().indexOf('@') + 1);
  }

  @Override
  public LogPosition position(String lsn, LogPosition earlier) {
    return new LogPosition(lsn + "@" + hour(earlier));
  }

  @Override
  public List<Count> counts(ChangeTable table, String after, String upTo, int most) {
    return session.query(
        "SELECT IBMSNAP_COMMITSEQ, %s FROM %s WHERE IBMSNAP_COMMITSEQ > ? AND IBMSNAP_COMMITSEQ <= ? GROUP BY IBMSNAP_COMMITSEQ ORDER BY IBMSNAP_COMMITSEQ FETCH FIRST %d ROWS ONLY"
            .formatted(session.dialect().countAll(), table.sqlName(), most),
        row -> new Count(LSNS.of(row.getBytes(1)), row.getLong(2)),
        Lsns.bytes(after),
        Lsns.bytes(upTo));
  }

  /** Db2 keeps no LSN of a statement, so any ALTER TABLE shows as a gap instead. */
  @Override
  public List<Alteration> alterations(List<ChangeTable> tables, String after, String upTo) {
    return List.of();
  }

  @Override
  protected void lockShared(Session probing, TableName table) {
    probing.execute("SET CURRENT LOCK TIMEOUT NOT WAIT");
    probing.execute("LOCK TABLE " + session.dialect().quote(table) + " IN SHARE MODE");
  }

  @Override
  protected List<OpenTransaction> writersOf(TableName table) {
    return session.query(
        WRITERS,
        row ->
            OpenTransaction.of(
                "application handle " + row.getLong(1),
                row.getString(2),
                row.getString(3),
                Duration.ofSeconds(row.getLong(4))),
        table.schema(),
        table.name());
  }

  @Override
  protected String rightToSeeWriters() {
    return "EXECUTE on MON_GET_LOCKS, MON_GET_CONNECTION and MON_GET_UNIT_OF_WORK";
  }

  @Override
  protected TableFeed feed(List<ChangeTable> tables, String after) {
    return Db2Feed.of(requireSchema(), tables, LSNS.plus(after, 1));
  }

  @Override
  protected TableProbe.Syntax probeSyntax() {
    return new TableProbe.Syntax(
        "cdc",
        "cdc.IBMSNAP_COMMITSEQ",
        "CASE cdc.IBMSNAP_OPERATION WHEN 'D' THEN -1 WHEN 'I' THEN 1 ELSE 0 END",
        "SELECT %s FETCH FIRST 1 ROWS ONLY",
        column -> "?");
  }
}
