package io.tableferry.worker.engine.sqlserver;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Lineage;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.spi.SourceDefinitions;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.TargetInventory;
import io.tableferry.worker.spi.TypeTable;
import io.tableferry.worker.spi.Watermarks;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.read.FromClause;
import io.tableferry.worker.support.jdbc.read.JdbcSource;
import io.tableferry.worker.support.jdbc.read.ResultColumn;
import io.tableferry.worker.support.jdbc.read.Slicing;
import io.tableferry.worker.support.tsql.CodePages;
import io.tableferry.worker.support.tsql.KeyColumns;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import io.tableferry.worker.support.tsql.TSqlDialect;
import io.tableferry.worker.support.tsql.TSqlInventory;
import io.tableferry.worker.support.tsql.TSqlLogin;
import io.tableferry.worker.support.tsql.TSqlQueries;
import io.tableferry.worker.support.tsql.TSqlReader;
import io.tableferry.worker.support.tsql.TSqlTypes;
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
  private final TSqlCatalog catalog = new TSqlCatalog(session);
  private final CodePages codePages = new CodePages(session);

  private final Snapshots snapshots = new SqlServerSnapshots(session, catalog);

  public SqlServerSource(ConnectionSpec connection, Secrets secrets) {
    super(new Session(connection, secrets, new TSqlDialect()), TSqlQueries.SYNTAX);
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
  public Optional<ChangeCapture> capture(String name) {
    return Optional.of(new SqlServerCapture(session.sibling()));
  }

  @Override
  public String address() {
    Map<String, String> url = session.call(connection -> TSqlLogin.settings(session.url()));
    String instance = url.getOrDefault("instanceName", "");
    String server = url.get("serverName") + (instance.isEmpty() ? "" : "\\" + instance);
    return server + ":" + url.get("portNumber") + "/" + catalog.database();
  }

  @Override
  public Optional<Lineage> lineage(TargetInventory target) {
    return target instanceof TSqlInventory other && other.mayBeASource()
        ? Optional.of(new SqlServerLineage(session, other.session()))
        : Optional.empty();
  }

  @Override
  public Optional<SourceDefinitions> definitions() {
    return Optional.of(new SqlServerDefinitions(session, catalog));
  }

  @Override
  public boolean ignoresCase(Column column) {
    return KeyColumns.ignoresCase(column).orElse(false);
  }

  @Override
  public TypeTable types() {
    return TSqlTypes.TABLE;
  }

  @Override
  public List<String> schemas() {
    catalog.requireFullView();
    return session.strings(
        "SELECT name FROM sys.schemas WHERE name NOT IN ('sys', 'INFORMATION_SCHEMA')");
  }

  @Override
  public boolean isSystemSchema(String schema) {
    return schema.equals("cdc");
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
    // Row security hides rows from both the copy and the count, so verification would pass.
    if (catalog.hasRowSecurity(id)) {
      throw new MigrationException(
          Reason.PermissionDenied,
          "row security may hide some of its rows, even from its owner. Turn the policy off for the migration, or copy from a view of it to take the rows that this user sees.");
    }
    List<TSqlCatalog.Attribute> attributes = catalog.attributes(id);
    for (TSqlCatalog.Attribute attribute : attributes) {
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
            WHERE i.object_id = ? AND i.is_disabled = 0 AND NOT %s
            ORDER BY i.is_primary_key DESC, i.index_id, k.key_ordinal"""
                .formatted(SqlServerIndexes.FILTERED),
            row ->
                new SourceTable.Index(
                    row.getString(1),
                    List.of(row.getString(2)),
                    row.getBoolean(3),
                    row.getBoolean(4)),
            id);
    return new SourceTable(
        columns, unsupported, TSqlCatalog.generated(attributes), SourceTable.Index.joined(parts));
  }

  /**
   * Refuses masked columns and row security in the tables that the user's SQL reads. They affect
   * the copy and its verification equally, so the wrong data would pass.
   */
  @Override
  public void check(RowSelection rows, List<Column> columns) {
    super.check(rows, columns);
    QueryDependencies used = new QueryDependencies(session, rows);
    if (used.namedTables.stream().anyMatch(catalog::hasRowSecurity)) {
      throw new MigrationException(
          Reason.PermissionDenied,
          "its SQL names a table whose row security may hide rows, even from its owner. Turn the policy off for the migration, or use a view of that table to take the rows that this user sees.");
    }
    Set<String> read = new HashSet<>(used.expressionNames);
    columns.stream()
        .map(Column::name)
        .filter(name -> !rows.relation().expressions().containsKey(name))
        .forEach(name -> read.add(QueryDependencies.upper(name)));
    Stream<String> ownMasked =
        used.own.stream()
            .flatMap(table -> masked(table.id()))
            .filter(name -> read.contains(QueryDependencies.upper(name)));
    Optional<String> masked =
        Stream.concat(ownMasked, used.tables.stream().flatMap(this::masked)).findFirst();
    if (masked.isPresent() && !catalog.may("UNMASK")) {
      throw new MigrationException(
          Reason.PermissionDenied,
          "column %s is masked for this user, so the mask could be copied. Grant UNMASK on the database."
              .formatted(masked.get()));
    }
  }

  private Stream<String> masked(int tableId) {
    return catalog.attributes(tableId).stream()
        .filter(TSqlCatalog.Attribute::masked)
        .map(TSqlCatalog.Attribute::name);
  }

  @Override
  protected List<ResultColumn> describeResult(String query) {
    return TSqlQueries.describeResult(session, query);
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
  protected RowReader select(List<Column> columns, FromClause from) {
    return TSqlReader.open(session, codePages, columns, from);
  }
}
