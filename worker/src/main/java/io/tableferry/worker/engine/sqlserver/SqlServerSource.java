package io.tableferry.worker.engine.sqlserver;

import com.google.common.base.Strings;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.capture.sqlserver.SqlServerCapture;
import io.tableferry.worker.engine.Definitions;
import io.tableferry.worker.engine.Inventory;
import io.tableferry.worker.engine.Lineage;
import io.tableferry.worker.engine.Secrets;
import io.tableferry.worker.engine.Snapshots;
import io.tableferry.worker.engine.SourceTable;
import io.tableferry.worker.engine.Watermarks;
import io.tableferry.worker.engine.changes.Capture;
import io.tableferry.worker.engine.jdbc.From;
import io.tableferry.worker.engine.jdbc.JdbcSource;
import io.tableferry.worker.engine.jdbc.ResultColumn;
import io.tableferry.worker.engine.jdbc.Session;
import io.tableferry.worker.engine.jdbc.Slicing;
import io.tableferry.worker.engine.jdbc.Syntax;
import io.tableferry.worker.plan.Selection;
import io.tableferry.worker.plan.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** SQL Server or Azure SQL as a source. */
public final class SqlServerSource extends JdbcSource {
  /** T-SQL has no read-only session, so all that a SELECT could change something by is listed. */
  public static final Syntax SYNTAX =
      new Syntax(
          Set.of(Syntax.Feature.BRACKETED_NAMES),
          Map.ofEntries(
              Map.entry("INSERT", Syntax.WRITES),
              Map.entry("UPDATE", Syntax.WRITES),
              Map.entry("DELETE", Syntax.WRITES),
              Map.entry("INTO", Syntax.WRITES),
              Map.entry("EXEC", Syntax.WRITES),
              Map.entry("EXECUTE", Syntax.WRITES),
              Map.entry("NEXT VALUE FOR", Syntax.WRITES),
              Map.entry("OPENQUERY", Syntax.WRITES),
              Map.entry("OPENROWSET", Syntax.WRITES),
              Map.entry("OPENDATASOURCE", Syntax.WRITES),
              Map.entry("NOLOCK", Syntax.UNSOUND),
              Map.entry("READUNCOMMITTED", Syntax.UNSOUND),
              Map.entry("READPAST", Syntax.UNSOUND),
              Map.entry("UPDLOCK", Syntax.LOCKS),
              Map.entry("XLOCK", Syntax.LOCKS),
              Map.entry("TABLOCKX", Syntax.LOCKS),
              Map.entry("OPTION (", Syntax.NOT_NESTED)));

  private final SqlServerCatalog catalog = new SqlServerCatalog(session);
  private final CodePages codePages = new CodePages(session);

  private final Snapshots snapshots = new SqlServerSnapshots(session, catalog);

  public SqlServerSource(ConnectionSpec connection, Secrets secrets) {
    super(new Session(connection, secrets, new SqlServerDialect()), SYNTAX);
  }

  @Override
  public Optional<Watermarks> watermarks() {
    return Optional.of(new SqlServerWatermarks(this));
  }

  @Override
  public Snapshots snapshots() {
    return snapshots;
  }

  @Override
  public Optional<Capture> capture(String name) {
    return Optional.of(new SqlServerCapture(session.sibling()));
  }

  @Override
  public String address() {
    String instance = setting("instanceName");
    return setting("serverName")
        + (instance.isEmpty() ? "" : "\\" + instance)
        + ":"
        + setting("portNumber")
        + "/"
        + catalog.database();
  }

  private String setting(String name) {
    return session.call(connection -> SqlServerDialect.setting(session.url(), name));
  }

  @Override
  public Lineage lineage(Inventory target) {
    return target instanceof SqlServerInventory other && other.mayBeASource()
        ? new SqlServerLineage(session, other.session())
        : Lineage.UNRELATED;
  }

  @Override
  public Definitions definitions() {
    return new SqlServerDefinitions(session, catalog);
  }

  @Override
  public List<String> schemas() {
    catalog.requireFullView();
    return session.strings(
        "SELECT name FROM sys.schemas WHERE name NOT IN ('sys', 'INFORMATION_SCHEMA')");
  }

  @Override
  public List<Entry> entries(String schema) {
    return session.query(
        """
        SELECT o.name, o.type, o.is_ms_shipped FROM sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id
        WHERE s.name = ? AND o.type IN ('U', 'V')""",
        row ->
            new Entry(
                row.getString(1),
                row.getString(2).strip().equals("U") && !row.getBoolean(3),
                List.of()),
        schema);
  }

  @Override
  protected SourceTable describe(TableName table) {
    int id = idOf(table);
    List<Column> columns = new ArrayList<>();
    Map<String, String> unsupported = new LinkedHashMap<>();
    // It would mislead the copy and its count alike.
    if (catalog.hasRowSecurity(id)) {
      throw new MigrationException(
          Reason.PermissionDenied,
          "row security may hide some of its rows, even from its owner. Turn the policy off for the migration, or copy from a view of it to take the rows that this user sees.");
    }
    List<SqlServerCatalog.Attribute> attributes = catalog.attributes(id);
    for (SqlServerCatalog.Attribute attribute : attributes) {
      attribute
          .column()
          .ifPresentOrElse(
              columns::add, () -> unsupported.put(attribute.name(), attribute.declared()));
    }
    List<SourceTable.Index> parts =
        session.query(
            """
            SELECT i.name, c.name, i.is_primary_key, i.is_unique FROM sys.indexes i
            JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id AND k.key_ordinal > 0
            JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
            WHERE i.object_id = ? AND i.is_disabled = 0 AND i.has_filter = 0
            ORDER BY i.is_primary_key DESC, i.index_id, k.key_ordinal""",
            row ->
                new SourceTable.Index(
                    row.getString(1),
                    List.of(row.getString(2)),
                    row.getBoolean(3),
                    row.getBoolean(4)),
            id);
    return new SourceTable(
        columns,
        unsupported,
        SqlServerCatalog.generated(attributes),
        SourceTable.Index.joined(parts));
  }

  /** A mask or a policy would mislead the copy and its count alike, through whatever it is read. */
  @Override
  public void check(Selection rows, List<Column> columns) {
    super.check(rows, columns);
    Optional<SqlServerCatalog.Found> own =
        rows.relation().query() == null ? catalog.find(rows.table()) : Optional.empty();
    Reach reach = new Reach(session, rows, own);
    if (reach.namedTables.stream().anyMatch(catalog::hasRowSecurity)) {
      throw new MigrationException(
          Reason.PermissionDenied,
          "its SQL names a table whose row security may hide rows, even from its owner. Turn the policy off for the migration, or use a view of that table to take the rows that this user sees.");
    }
    Set<String> read = new HashSet<>(reach.expressionNames);
    columns.stream()
        .map(Column::name)
        .filter(name -> !rows.relation().expressions().containsKey(name))
        .forEach(name -> read.add(Reach.upper(name)));
    Stream.concat(
            own.stream()
                .flatMap(table -> masked(table.id()))
                .filter(name -> read.contains(Reach.upper(name))),
            reach.tables.stream().flatMap(this::masked))
        .findFirst()
        .filter(column -> !catalog.may("UNMASK"))
        .ifPresent(
            column -> {
              throw new MigrationException(
                  Reason.PermissionDenied,
                  "column %s is masked for this user, so the mask could be copied. Grant UNMASK on the database."
                      .formatted(column));
            });
  }

  private Stream<String> masked(int tableId) {
    return catalog.attributes(tableId).stream()
        .filter(SqlServerCatalog.Attribute::masked)
        .map(SqlServerCatalog.Attribute::name);
  }

  @Override
  protected List<ResultColumn> describeResult(String query) {
    return describeResult(session, query);
  }

  /** JDBC's metadata has no collations. */
  public static List<ResultColumn> describeResult(Session session, String query) {
    return session.query(
        "EXEC sp_describe_first_result_set ?", SqlServerSource::resultColumn, query);
  }

  private static ResultColumn resultColumn(ResultSet row) throws SQLException {
    String name = Strings.nullToEmpty(row.getString("name"));
    String system = row.getString("system_type_name"); // NULL for a CLR type
    String declared =
        system != null ? system : Strings.nullToEmpty(row.getString("user_type_name"));
    String type = declared.replaceFirst("\\(.*", "");
    return new ResultColumn(
        name,
        declared,
        SqlServerTypes.read(
            name,
            true,
            type.equals("timestamp") ? "binary" : type,
            row.getInt("max_length"),
            row.getInt("precision"),
            row.getInt("scale"),
            row.getString("collation_name")));
  }

  private int idOf(TableName table) {
    return catalog
        .find(table)
        .orElseThrow(
            () ->
                new MigrationException(
                    Reason.TableNotFound,
                    "the source no longer has this table. Restore it, or take it out of the migration."))
        .id();
  }

  @Override
  protected Slicing slicing() {
    return new SqlServerSlicing(session);
  }

  @Override
  protected RowReader select(List<Column> columns, From from) {
    return SqlServerReader.open(session, codePages, columns, from);
  }
}
