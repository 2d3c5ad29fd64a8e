package io.tableferry.worker.engine.sqlserver;

import io.tableferry.worker.expression.SqlLanguage;
import io.tableferry.worker.model.Comments;
import io.tableferry.worker.model.Compression;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.LayoutReader;
import io.tableferry.worker.spi.SchemaObject;
import io.tableferry.worker.spi.SequenceReader;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.read.JdbcDefinitions;
import io.tableferry.worker.support.tsql.KeyColumns;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads a source table's keys, indexes, compression and computed columns from the catalog views.
 */
final class SqlServerDefinitions extends JdbcDefinitions {
  /** An enabled, unfiltered index that is clustered (1), nonclustered (2) or hash (7). */
  private static final String ORDINARY_INDEX =
      "i.type IN (1, 2, 7) AND i.is_disabled = 0 AND NOT " + SqlServerIndexes.FILTERED;

  private static final String INDEXES =
      """
      SELECT i.name, i.is_primary_key, i.is_unique_constraint, i.is_unique, c.name, k.is_descending_key, k.is_included_column, i.type
      FROM sys.indexes i
      JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id AND (k.key_ordinal > 0 OR k.is_included_column = 1)
      JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
      WHERE i.object_id = ? AND i.is_hypothetical = 0 AND %s
      ORDER BY i.index_id, k.key_ordinal, k.column_id"""
          .formatted(ORDINARY_INDEX);

  private static final String FOREIGN_KEYS =
      """
      SELECT f.name, a.name, s.name, p.name, b.name, f.delete_referential_action, f.update_referential_action
      FROM sys.foreign_keys f
      JOIN sys.objects p ON p.object_id = f.referenced_object_id JOIN sys.schemas s ON s.schema_id = p.schema_id
      JOIN sys.foreign_key_columns k ON k.constraint_object_id = f.object_id
      JOIN sys.columns a ON a.object_id = f.parent_object_id AND a.column_id = k.parent_column_id
      JOIN sys.columns b ON b.object_id = p.object_id AND b.column_id = k.referenced_column_id
      WHERE f.parent_object_id = ? AND f.is_disabled = 0 AND f.is_not_trusted = 0
      ORDER BY f.object_id, k.constraint_column_id""";

  /**
   * Lists what is not copied with a table. Each row has an index into {@link #KINDS}, and a name.
   */
  private static final String REST =
      """
      SELECT 0, name FROM sys.columns WHERE object_id = %1$s AND default_object_id <> 0 AND is_computed = 0
      UNION ALL SELECT 13, name FROM sys.columns WHERE object_id = %1$s AND is_computed = 1
      UNION ALL SELECT 1, name FROM sys.objects WHERE parent_object_id = %1$s AND type = 'C'
      UNION ALL SELECT 2, name FROM sys.objects WHERE parent_object_id = %1$s AND type IN ('TR', 'TA')
      UNION ALL SELECT CASE WHEN i.is_unique = 1 THEN 6 ELSE 3 END, i.name FROM sys.indexes i WHERE i.object_id = %1$s AND i.index_id > 0 AND NOT (%2$s)
      UNION ALL SELECT 4, name FROM sys.foreign_keys WHERE parent_object_id = %1$s AND (is_disabled = 1 OR is_not_trusted = 1)
      UNION ALL SELECT 5, o.name FROM sys.objects o JOIN sys.database_permissions p ON p.class = 1 AND p.major_id = o.object_id WHERE o.object_id = %1$s
      UNION ALL SELECT 7, o.name FROM sys.objects o JOIN sys.index_columns k ON k.object_id = o.object_id
        WHERE o.object_id = %1$s AND k.index_id < 2 AND k.partition_ordinal > 0
      UNION ALL SELECT 8, c.name FROM sys.columns c JOIN sys.types y ON y.user_type_id = c.user_type_id WHERE c.object_id = %1$s AND y.is_user_defined = 1
      UNION ALL SELECT CASE WHEN name = 'MS_Description' THEN 9 ELSE 10 END, name FROM sys.extended_properties WHERE class = 1 AND major_id = %1$s AND minor_id = 0
      UNION ALL SELECT CASE WHEN e.name = 'MS_Description' THEN 11 ELSE 12 END, c.name FROM sys.extended_properties e
        JOIN sys.columns c ON c.object_id = e.major_id AND c.column_id = e.minor_id WHERE e.class = 1 AND e.major_id = %1$s
      UNION ALL SELECT 14, i.name FROM %3$s = %1$s AND e.name = 'MS_Description'
      UNION ALL SELECT 15, o.name FROM %4$s = %1$s AND e.name = 'MS_Description'""";

  private static final List<String> KINDS =
      List.of(
          DEFAULTS,
          "checks",
          "triggers",
          SPECIAL_INDEXES,
          UNVALIDATED,
          "grants",
          SPECIAL_UNIQUE_INDEXES,
          PARTITIONING,
          "user-defined types of columns",
          TABLE_COMMENT,
          "extended properties",
          COLUMN_COMMENTS,
          "extended properties of columns",
          Rules.FORMULAS,
          Comments.INDEXES,
          Comments.CONSTRAINTS);

  private static final Set<String> NAMELESS = Set.of("grants", PARTITIONING, TABLE_COMMENT);

  private static final List<String> SCHEMA_KINDS =
      List.of(
          "views",
          "procedures",
          "aggregates",
          "synonyms",
          SchemaObject.SEQUENCES,
          "row security policies",
          "rules",
          "functions",
          "types");

  /**
   * Each kind is an index into {@link #SCHEMA_KINDS}. The catalog shows only the objects on which
   * the login has a permission.
   */
  private static final String SCHEMA_OBJECTS =
      """
      SELECT s.name AS in_schema, CASE WHEN o.type = 'V' THEN 0 WHEN o.type IN ('P', 'PC') THEN 1 WHEN o.type = 'AF' THEN 2
        WHEN o.type = 'SN' THEN 3 WHEN o.type = 'SO' THEN 4 WHEN o.type = 'SP' THEN 5 WHEN o.type = 'R' THEN 6 ELSE 7 END AS kind, o.name AS name
      FROM sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id
      WHERE o.is_ms_shipped = 0 AND o.type IN ('V', 'P', 'PC', 'AF', 'SN', 'SO', 'SP', 'R', 'FN', 'IF', 'TF', 'FS', 'FT')
      UNION ALL SELECT s.name, 8, y.name FROM sys.types y JOIN sys.schemas s ON s.schema_id = y.schema_id WHERE y.is_user_defined = 1""";

  /** A created table has no partitions, so it gets the setting that most of the rows have. */
  private static final String COMPRESSION =
      """
      SELECT p.index_id, i.name, p.data_compression, SUM(p.rows) AS total FROM sys.partitions p
      LEFT JOIN sys.indexes i ON i.object_id = p.object_id AND i.index_id = p.index_id
      WHERE p.object_id = ? GROUP BY p.index_id, i.name, p.data_compression
      ORDER BY total DESC, p.data_compression""";

  /** By the codes of sys.partitions. The other codes mean no compression, or columnstore. */
  private static final Map<Integer, Compression.Level> LEVELS =
      Map.of(1, Compression.Level.ROW, 2, Compression.Level.PAGE);

  /** Indexed by the referential action codes of sys.foreign_keys. */
  private static final List<ForeignKey.Action> ACTIONS =
      List.of(
          ForeignKey.Action.None,
          ForeignKey.Action.Cascade,
          ForeignKey.Action.SetNull,
          ForeignKey.Action.SetDefault);

  private final TSqlCatalog catalog;

  SqlServerDefinitions(Session session, TSqlCatalog catalog) {
    super(session);
    this.catalog = catalog;
  }

  @Override
  public Map<String, String> formulas(TableName table) {
    // Without VIEW DEFINITION, the definition is NULL.
    return session.pairs(
        "SELECT name, definition FROM sys.computed_columns WHERE object_id = OBJECT_ID(?)",
        session.dialect().quote(table));
  }

  @Override
  public Definition of(TableName table) {
    return catalog.find(table).map(found -> of(found.id())).orElse(Definition.NONE);
  }

  private Definition of(int id) {
    Definition listed =
        new Definition(
            indexes(id),
            joinForeignKeys(session.query(FOREIGN_KEYS, SqlServerDefinitions::foreignKey, id)),
            session.query(
                REST.formatted(
                    id,
                    ORDINARY_INDEX,
                    SqlServerComments.OF_INDEXES,
                    SqlServerComments.OF_CONSTRAINTS),
                SqlServerDefinitions::omission),
            Session.ifAvailable(() -> compression(id)).orElse(Compression.NONE));
    return listed
        .with(Session.ifAvailable(() -> SqlServerRules.read(session, id, listed)).orElse(List.of()))
        .with(SqlServerIndexes.read(session, id, listed))
        .with(SqlServerComments.read(session, id, listed));
  }

  private Compression compression(int id) {
    record Setting(int indexId, @Nullable String index, Compression.@Nullable Level level) {}
    Map<Integer, Setting> commonest = new HashMap<>();
    for (Setting setting :
        session.query(
            COMPRESSION,
            row -> new Setting(row.getInt(1), row.getString(2), LEVELS.get(row.getInt(3))),
            id)) {
      commonest.putIfAbsent(setting.indexId(), setting);
    }
    Compression.Level table = null;
    Map<String, Compression.Level> indexes = new HashMap<>();
    for (Setting setting : commonest.values()) {
      if (setting.indexId() < 2) { // the heap or the clustered index
        table = setting.level();
      }
      if (setting.index() != null && setting.level() != null) {
        indexes.put(setting.index(), setting.level());
      }
    }
    return new Compression(table, indexes);
  }

  List<Index> indexes(int objectId) {
    return joinIndexes(
        session.query(
            INDEXES,
            row ->
                indexPart(
                    row.getString(1),
                    kind(row.getBoolean(2), row.getBoolean(3), row.getBoolean(4)),
                    new Index.Part(row.getString(5), row.getBoolean(6)),
                    row.getBoolean(7),
                    false,
                    row.getInt(8) == 1),
            objectId));
  }

  private static ForeignKey foreignKey(ResultSet row) throws SQLException {
    return new ForeignKey(
        row.getString(1),
        List.of(row.getString(2)),
        new TableName(row.getString(3), row.getString(4)),
        List.of(row.getString(5)),
        ACTIONS.get(row.getInt(6)),
        ACTIONS.get(row.getInt(7)),
        ForeignKey.Timing.Immediate);
  }

  @Override
  public List<SchemaObject> schemaObjects(List<String> schemas) {
    return schemaObjects(SCHEMA_OBJECTS, schemas).stream()
        .map(
            each ->
                new SchemaObject(
                    each.schema(), SCHEMA_KINDS.get(Integer.parseInt(each.kind())), each.name()))
        .toList();
  }

  @Override
  public Optional<SqlLanguage> language() {
    return Optional.of(SqlLanguage.TSQL);
  }

  @Override
  public LayoutReader layouts() {
    return new SqlServerLayouts(session, catalog);
  }

  @Override
  public SequenceReader sequences() {
    return new SqlServerSequences(session, catalog, /* onTarget= */ false);
  }

  private static Omission omission(ResultSet row) throws SQLException {
    String kind = KINDS.get(row.getInt(1));
    return new Omission(kind, NAMELESS.contains(kind) ? "" : row.getString(2));
  }

  /** Appending a dot makes trailing spaces count in the comparison. */
  @Override
  protected String exactly(String expression) {
    return "(" + expression + " + N'.') COLLATE " + KeyColumns.EXACT;
  }

  @Override
  protected String anyRow(String rest) {
    return "SELECT TOP (1) 1 FROM " + rest;
  }
}
