package io.tableferry.worker.engine.sqlserver;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.Compression;
import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.IdentityColumn;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.KeyDdl;
import io.tableferry.worker.support.jdbc.write.PartDdl;
import io.tableferry.worker.support.tsql.KeyColumns;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import io.tableferry.worker.support.tsql.TSqlTypes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Writes the DDL for keys, indexes and identity columns on SQL Server. */
final class SqlServerKeys extends KeyDdl {
  private static final int MAX_NAME_LENGTH = 128;
  private static final int MAX_INDEX_COLUMNS = 32;
  private static final int NONCLUSTERED_BYTES = 1700;

  private final TSqlCatalog catalog;

  SqlServerKeys(Session session, TSqlCatalog catalog) {
    super(session);
    this.catalog = catalog;
  }

  /**
   * Adapts an index to SQL Server's limits, or returns empty to skip it. The server creates an
   * index whose key may exceed 1,700 bytes, but then rejects rows with such a key. That risk is
   * accepted only for a unique index.
   */
  @Override
  public Optional<Index> fit(Index index, List<Column> columns, boolean proven) {
    if (proven && !index.nullsDistinct()) {
      return Optional.of(index);
    }
    List<OptionalInt> sizes = columns.stream().map(KeyColumns::bytes).toList();
    int bytes = sizes.stream().mapToInt(size -> size.orElse(0)).sum();
    if (sizes.contains(OptionalInt.empty())
        || columns.size() > MAX_INDEX_COLUMNS
        || (!index.unique() && bytes > NONCLUSTERED_BYTES)) {
      return Optional.empty();
    }
    // A unique index allows several NULLs only if a filter leaves them out.
    boolean filtered = index.nullsDistinct();
    boolean clustered = index.clustered() && !filtered && bytes <= KeyColumns.CLUSTERED_BYTES;
    Index.Kind kind = filtered ? Index.Kind.UniqueIndex : index.kind();
    List<String> included =
        clustered || (index.constraint() && !filtered) ? List.of() : index.included();
    return Optional.of(new Index(index.name(), kind, index.parts(), included, filtered, clustered));
  }

  @Override
  protected String createIndex(TableName table, Index index, List<Column> columns) {
    String layout = index.clustered() ? "CLUSTERED" : "NONCLUSTERED";
    if (index.constraint()) {
      return "ALTER TABLE %s ADD CONSTRAINT %s %s %s %s"
          .formatted(
              dialect.quote(table),
              dialect.quote(index.name()),
              index.kind() == Index.Kind.PrimaryKey ? "PRIMARY KEY" : "UNIQUE",
              layout,
              order(index));
    }
    String filter =
        !index.nullsDistinct()
            ? ""
            : nullable(index, columns).stream()
                .map(name -> dialect.quote(name) + " IS NOT NULL")
                .collect(joining(" AND ", " WHERE ", ""));
    return "CREATE %s%s INDEX %s ON %s %s%s%s"
        .formatted(
            index.unique() ? "UNIQUE " : "",
            layout,
            dialect.quote(index.name()),
            dialect.quote(table),
            order(index),
            included(index),
            filter);
  }

  @Override
  protected String compressionClause(Compression.Level level) {
    return " WITH (DATA_COMPRESSION = " + level + ")";
  }

  @Override
  protected Map<String, PartDdl> parts() {
    return SqlServerParts.of(session);
  }

  @Override
  protected String placement(Index index, CreateSpec creation) {
    return SqlServerLayouts.placement(index.name(), index.unique(), index.columns(), creation);
  }

  @Override
  protected String whyKeysBreak() {
    return "SQL Server ignores trailing spaces in a key under every collation, and takes none longer than 1,700 bytes. Values can also become equal by an allowed loss or a targetType, or a row may have changed during the copy.";
  }

  @Override
  public boolean canBeReferenced(Index index) {
    return index.unique() && !index.nullsDistinct();
  }

  @Override
  public List<List<String>> keysOf(TableName table) {
    return catalog.find(table).stream()
        .flatMap(found -> new SqlServerDefinitions(session, catalog).indexes(found.id()).stream())
        .filter(Index::unique)
        .map(Index::columns)
        .toList();
  }

  @Override
  public boolean mayReference(TableName table, List<String> columns) {
    return catalog.may("CONTROL")
        || session.number(
                "SELECT HAS_PERMS_BY_NAME(?, 'OBJECT', 'REFERENCES')", dialect.quote(table))
            == 1;
  }

  /** The two columns of a foreign key must have the same type, length and collation. */
  @Override
  public boolean canJoin(Column child, Column parent) {
    return child.declaration().equalsIgnoreCase(parent.declaration());
  }

  @Override
  public boolean canDefer() {
    return false;
  }

  @Override
  public Optional<CascadeLimit> cascadeLimit() {
    return Optional.of(this::cascades);
  }

  private List<Cascade> cascades() {
    return session.query(
        """
        SELECT ps.name, p.name, cs.name, c.name FROM sys.foreign_keys f
        JOIN sys.objects p ON p.object_id = f.referenced_object_id JOIN sys.schemas ps ON ps.schema_id = p.schema_id
        JOIN sys.objects c ON c.object_id = f.parent_object_id JOIN sys.schemas cs ON cs.schema_id = c.schema_id
        WHERE f.delete_referential_action <> 0 OR f.update_referential_action <> 0""",
        row ->
            new Cascade(
                new TableName(row.getString(1), row.getString(2)),
                new TableName(row.getString(3), row.getString(4))));
  }

  @Override
  protected boolean hasForeignKey(TableName table, String name) {
    return session.number(
            "SELECT COUNT(*) FROM sys.foreign_keys WHERE parent_object_id = OBJECT_ID(?) AND name = ?",
            dialect.quote(table),
            name)
        > 0;
  }

  @Override
  protected String noCheckOption() {
    return "WITH NOCHECK";
  }

  @Override
  public boolean canBeIdentity(Column column, int earlier) {
    return earlier == 0 && !column.nullable() && !TSqlTypes.typeName(column).contains("money");
  }

  /**
   * IDENTITY goes into CREATE TABLE, because it cannot be added to a column later. The seed is the
   * source's next value, and loading greater values advances it.
   */
  @Override
  protected String identityClause(IdentityColumn counter) {
    return " IDENTITY(" + counter.next() + ", " + counter.step() + ")";
  }

  @Override
  protected List<String> createIdentity(TableName table, IdentityColumn counter, Column column) {
    return List.of();
  }

  @Override
  public boolean sharesSchemaNames(Named what) {
    return what == Named.Key || what == Named.Reference;
  }

  @Override
  public Map<String, String> namesIn(String schema) {
    return session.pairs(
        "SELECT o.name, t.name FROM sys.objects o LEFT JOIN sys.objects t ON t.object_id = o.parent_object_id WHERE o.schema_id = SCHEMA_ID(?)",
        schema);
  }

  @Override
  public boolean allowsName(String name) {
    return name.length() <= MAX_NAME_LENGTH && !name.startsWith("#");
  }
}
