package io.tableferry.worker.engine.db2;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.spi.SourceDefinitions;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.TypeTable;
import io.tableferry.worker.spi.Watermarks;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.SqlSyntax;
import io.tableferry.worker.support.jdbc.read.FromClause;
import io.tableferry.worker.support.jdbc.read.JdbcSource;
import io.tableferry.worker.support.jdbc.read.ResultColumn;
import io.tableferry.worker.support.jdbc.read.ResultSetReader;
import io.tableferry.worker.support.jdbc.read.Slicing;
import io.tableferry.worker.support.jdbc.read.SqlWatermarks;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

public final class Db2Source extends JdbcSource {
  private static final Pattern ADDRESS = Pattern.compile("//[^/]+/[^:;]*");

  private static final SqlSyntax SYNTAX =
      new SqlSyntax(
          Set.of(),
          Map.ofEntries(
              Map.entry("FINAL TABLE", SqlSyntax.WRITES),
              Map.entry("NEW TABLE", SqlSyntax.WRITES),
              Map.entry("OLD TABLE", SqlSyntax.WRITES),
              Map.entry("INTO", SqlSyntax.WRITES),
              Map.entry("NEXT VALUE", SqlSyntax.WRITES),
              Map.entry("NEXTVAL", SqlSyntax.WRITES),
              Map.entry("WITH UR", SqlSyntax.UNSOUND),
              Map.entry("SKIP LOCKED", SqlSyntax.UNSOUND),
              Map.entry("FOR UPDATE", SqlSyntax.LOCKS),
              Map.entry("USE AND KEEP", SqlSyntax.LOCKS),
              Map.entry("FOR READ ONLY", SqlSyntax.NOT_NESTED),
              Map.entry("FOR FETCH ONLY", SqlSyntax.NOT_NESTED),
              Map.entry("OPTIMIZE FOR", SqlSyntax.NOT_NESTED)));

  private final Snapshots snapshots = new Db2Snapshots(session);

  public Db2Source(ConnectionSpec connection, Secrets secrets) {
    super(new Session(connection, secrets, new Db2Dialect()), SYNTAX);
  }

  @Override
  public Optional<Watermarks> watermarks() {
    return Optional.of(new SqlWatermarks(this, "SELECT CURRENT_TIMESTAMP FROM SYSIBM.SYSDUMMY1"));
  }

  @Override
  public Snapshots snapshots() {
    return snapshots;
  }

  @Override
  public Optional<ChangeCapture> capture(String name) {
    return Optional.of(new Db2Capture(session.sibling()));
  }

  @Override
  public String address() {
    Matcher address = ADDRESS.matcher(session.url());
    return Ascii.toLowerCase(address.find() ? address.group().substring(2) : session.url());
  }

  @Override
  public Optional<SourceDefinitions> definitions() {
    return Optional.of(new Db2Definitions(session));
  }

  @Override
  public TypeTable types() {
    return Db2Types.TABLE;
  }

  @Override
  public List<String> schemas() {
    return metadata(session, DatabaseMetaData::getSchemas, row -> row.getString("TABLE_SCHEM"));
  }

  /** Not every name that starts with SYS: on z/OS, SYSADM often owns an application's tables. */
  @Override
  public boolean isSystemSchema(String schema) {
    return schema
        .strip()
        .matches(
            "SYS(IBM.*|CAT|STAT|FUN|PROC|PUBLIC|TOOLS|ACCEL)|QSYS2?|INFORMATION_SCHEMA|NULLID|SQLJ|DB2GSE|ASN|ASNCDC");
  }

  @Override
  public List<Entry> entries(String schema) {
    // z/OS keeps LOBs and XML in tables of their own, which no SELECT can read.
    Set<String> auxiliary =
        Db2Platform.of(session) == Db2Platform.ZOS
            ? Set.copyOf(
                session.strings(
                    "SELECT NAME FROM SYSIBM.SYSTABLES WHERE CREATOR = ? AND TYPE IN ('X', 'P')",
                    schema))
            : Set.of();
    return metadata(
        session,
        catalog -> catalog.getTables(null, exactly(catalog, schema), "%", null),
        row -> {
          String name = row.getString("TABLE_NAME");
          return new Entry(name, isTable(row) && !auxiliary.contains(name), List.of());
        });
  }

  /**
   * Whether a row of {@link DatabaseMetaData#getTables} is a table, rather than a view or alias.
   */
  static boolean isTable(ResultSet row) throws SQLException {
    return "TABLE".equals(row.getString("TABLE_TYPE"));
  }

  @Override
  protected SourceTable describe(TableName table) {
    Db2HiddenRows.refuse(session, table);
    List<Column> columns = new ArrayList<>();
    Map<String, String> unsupported = new LinkedHashMap<>();
    Set<String> generated = new HashSet<>();
    columns(
        session,
        table,
        row -> {
          String name = row.getString("COLUMN_NAME");
          String typeName = row.getString("TYPE_NAME");
          if (isGenerated(row)) {
            generated.add(name);
          }
          boolean nullable = row.getInt("NULLABLE") != DatabaseMetaData.columnNoNulls;
          Db2Types.read(row)
              .ifPresentOrElse(
                  type -> columns.add(new Column(name, type, nullable, typeName)),
                  () -> unsupported.put(name, typeName));
          return name;
        });
    return new SourceTable(columns, unsupported, generated, indexes(table, columns));
  }

  @Override
  protected List<ResultColumn> describeResult(String query) {
    return session.call(
        session.timed(
            query,
            connection -> {
              try (Statement statement = connection.createStatement()) {
                statement.setEscapeProcessing(false);
                ResultSetMetaData result = statement.executeQuery(query).getMetaData();
                List<ResultColumn> columns = new ArrayList<>();
                for (int index = 1; index <= result.getColumnCount(); index++) {
                  columns.add(resultColumn(result, index));
                }
                return columns;
              }
            }));
  }

  private static ResultColumn resultColumn(ResultSetMetaData result, int index)
      throws SQLException {
    String label = result.getColumnLabel(index);
    String name =
        label.equals(Integer.toString(index))
            ? ""
            : label; // Db2 labels an unnamed column with its number
    String typeName = result.getColumnTypeName(index);
    int size = result.getPrecision(index);
    // A result's metadata does not give the unit of a length, so assume the widest: code points.
    return new ResultColumn(
        name,
        typeName,
        Db2Types.read(
                result.getColumnType(index),
                typeName,
                size,
                result.getScale(index),
                Integer.MAX_VALUE)
            .map(type -> new Column(name, type, true, typeName)));
  }

  private List<SourceTable.Index> indexes(TableName table, List<Column> columns) {
    List<String> names = columns.stream().map(Column::name).toList();
    List<SourceTable.Index> usable = new ArrayList<>();
    for (Index index : new Db2Definitions(session).indexes(table)) {
      boolean primary = index.kind() == Index.Kind.PrimaryKey;
      if (names.containsAll(index.columns())) {
        usable.add(
            new SourceTable.Index(
                primary ? "" : index.name(), index.columns(), primary, index.unique()));
      }
    }
    return usable;
  }

  @Override
  public SizeEstimate estimate(RowSelection rows, List<Column> columns) {
    SizeEstimate size = super.estimate(rows, columns);
    long lobs = new Db2Slicing(session).lobBytes(rows.relation(), columns, from(rows), size.rows());
    return new SizeEstimate(size.rows(), size.bytes() + lobs);
  }

  @Override
  protected Slicing slicing() {
    return new Db2Slicing(session);
  }

  @Override
  protected RowReader select(List<Column> columns, FromClause from) {
    String list =
        columns.stream()
            .map(
                column ->
                    Db2Types.expression(column.type(), session.dialect().quote(column.name())))
            .collect(joining(", "));
    return new ResultSetReader(
        session,
        from.select(list) + " FOR READ ONLY WITH CS",
        columns.stream().map(column -> Db2Values.getter(column.type())).toList(),
        Db2Warnings::refuseReplacedValues);
  }

  /** Maps the table's rows of {@link DatabaseMetaData#getColumns}. */
  static <R> List<R> columns(Session session, TableName table, Session.Call<ResultSet, R> mapper) {
    return metadata(
        session,
        catalog ->
            catalog.getColumns(
                null, exactly(catalog, table.schema()), exactly(catalog, table.name()), "%"),
        mapper);
  }

  static boolean isGenerated(ResultSet column) throws SQLException {
    return "YES".equals(column.getString("IS_GENERATEDCOLUMN"))
        && !"YES".equals(column.getString("IS_AUTOINCREMENT"));
  }

  static <R> List<R> metadata(
      Session session,
      Session.Call<DatabaseMetaData, ResultSet> question,
      Session.Call<ResultSet, R> mapper) {
    return session.call(
        session.timed(
            "catalog query of the driver",
            connection -> Session.all(question.apply(connection.getMetaData()), mapper)));
  }

  /** Escapes a name for JDBC's metadata methods, which treat _ and % as wildcards. */
  static String exactly(DatabaseMetaData catalog, String name) throws SQLException {
    String escape = catalog.getSearchStringEscape();
    return name.replace(escape, escape + escape)
        .replace("_", escape + "_")
        .replace("%", escape + "%");
  }
}
