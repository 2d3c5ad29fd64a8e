package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.expression.SqlLanguage;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.SpecialIndex;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.LayoutReader;
import io.tableferry.worker.spi.SchemaObject;
import io.tableferry.worker.spi.SequenceReader;
import io.tableferry.worker.spi.UserTypes;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.read.JdbcDefinitions;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Reads a source table's keys and indexes from pg_catalog, and lists what is not copied. */
final class PostgresDefinitions extends JdbcDefinitions {
  /**
   * Selects the table as t. The first parameter says whether the rows of inheriting tables are
   * copied with it. If so, and there are such tables, t.merged is true.
   */
  private static final String TABLE =
      """
      WITH t AS (SELECT *, ?::boolean AND relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = pg_class.oid) AS merged
        FROM pg_class WHERE oid = (%s))
      """
          .formatted(PostgresCatalog.RELATION);

  private static final String DESCENDANTS =
      """
      WITH RECURSIVE tree AS (
        SELECT oid, relkind, ARRAY[]::text[] AS schemas, ARRAY[]::text[] AS names FROM pg_class WHERE oid = (%s)
        UNION ALL SELECT c.oid, c.relkind, schemas || (n.nspname::text COLLATE "default"), names || (c.relname::text COLLATE "default")
        FROM tree JOIN pg_inherits i ON i.inhparent = tree.oid AND tree.relkind <> 'p'
        JOIN pg_class c ON c.oid = i.inhrelid AND c.relpersistence <> 't' JOIN pg_namespace n ON n.oid = c.relnamespace)
      SELECT schemas, names, relkind = 'r' FROM tree WHERE names <> '{}' ORDER BY 1, 2"""
          .formatted(PostgresCatalog.RELATION);

  private static final String ORDINARY_INDEX =
      """
      (x.relam = (SELECT oid FROM pg_am WHERE amname = 'btree') AND i.indisvalid AND NOT i.indisexclusion
        AND i.indpred IS NULL AND i.indexprs IS NULL AND NOT (i.indisunique AND t.merged)
        AND NOT EXISTS (SELECT FROM pg_opclass WHERE oid = ANY (i.indclass::oid[]) AND NOT opcdefault))""";

  // indnullsnotdistinct is read through to_jsonb, because it does not exist before version 15.
  private static final String INDEXES =
      TABLE
          + """
      SELECT x.relname, i.indisprimary, EXISTS (SELECT FROM pg_constraint WHERE conindid = x.oid AND contype = 'u'),
        i.indisunique, a.attname, i.indoption[k.ordinal::int - 1] & 1 = 1, k.ordinal > i.indnkeyatts,
        (to_jsonb(i) ->> 'indnullsnotdistinct')::boolean IS NOT TRUE
      FROM t JOIN pg_index i ON i.indrelid = t.oid JOIN pg_class x ON x.oid = i.indexrelid
      CROSS JOIN unnest(i.indkey::int2[]) WITH ORDINALITY k (attnum, ordinal)
      JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = k.attnum
      WHERE %s ORDER BY i.indisprimary DESC, x.relname, k.ordinal"""
              .formatted(ORDINARY_INDEX);

  // A foreign key to a partitioned table has an extra row per partition. Those are skipped.
  private static final String FOREIGN_KEYS =
      TABLE
          + """
      SELECT f.conname, a.attname, n.nspname, p.relname, b.attname, f.confdeltype, f.confupdtype, f.condeferrable, f.condeferred
      FROM t JOIN pg_constraint f ON f.conrelid = t.oid AND f.contype = 'f' AND f.convalidated AND NOT t.merged
      JOIN pg_class p ON p.oid = f.confrelid JOIN pg_namespace n ON n.oid = p.relnamespace
      CROSS JOIN unnest(f.conkey, f.confkey) WITH ORDINALITY k (own, other, ordinal)
      JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = k.own
      JOIN pg_attribute b ON b.attrelid = p.oid AND b.attnum = k.other
      WHERE NOT EXISTS (SELECT FROM pg_constraint whole WHERE whole.oid = f.conparentid AND whole.conrelid = t.oid)
        AND to_jsonb(f) ->> 'confdelsetcols' IS NULL
      ORDER BY f.conname, k.ordinal""";

  private static final String OMISSIONS =
      TABLE
          + """
      SELECT CASE WHEN attgenerated = '' THEN '%s' ELSE 'formulas' END, attname::text FROM t JOIN pg_attribute ON attrelid = t.oid WHERE atthasdef AND NOT attisdropped
      UNION ALL SELECT 'collations', attname FROM t JOIN pg_attribute ON attrelid = t.oid JOIN pg_type y ON y.oid = atttypid
        WHERE attcollation <> y.typcollation AND attnum > 0
      UNION ALL SELECT kind, conname FROM t JOIN pg_constraint f ON conrelid = t.oid, LATERAL (SELECT CASE
        WHEN contype = 'c' THEN 'checks'
        WHEN contype IN ('p', 'u') AND condeferrable THEN 'deferred checking of keys'
        WHEN contype = 'f' AND t.merged THEN 'keys that do not cover the rows of inheriting tables'
        WHEN contype = 'f' AND NOT convalidated THEN '%s'
        WHEN contype = 'f' AND to_jsonb(f) ->> 'confdelsetcols' IS NOT NULL THEN 'foreign keys that set only some columns'
        WHEN contype = 'f' AND confmatchtype = 'f' THEN 'MATCH FULL of foreign keys' END AS kind) k WHERE kind IS NOT NULL
      UNION ALL SELECT CASE WHEN i.indisunique AND t.merged THEN 'keys that do not cover the rows of inheriting tables'
          WHEN i.indisexclusion THEN 'exclusion constraints' WHEN i.indisunique THEN '%s' ELSE '%s' END, x.relname
        FROM t JOIN pg_index i ON i.indrelid = t.oid JOIN pg_class x ON x.oid = i.indexrelid WHERE NOT %s
      UNION ALL SELECT '%s', x.relname FROM t JOIN pg_index i ON i.indrelid = t.oid JOIN pg_class x ON x.oid = i.indexrelid WHERE %s AND %s
      UNION ALL SELECT 'storage parameters of indexes', x.relname FROM t JOIN pg_index i ON i.indrelid = t.oid JOIN pg_class x ON x.oid = i.indexrelid
        WHERE x.reloptions IS NOT NULL OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = x.oid AND attoptions IS NOT NULL)
      UNION ALL SELECT 'triggers', tgname FROM t JOIN pg_trigger ON tgrelid = t.oid WHERE NOT tgisinternal
      UNION ALL SELECT 'rules', rulename FROM t JOIN pg_rewrite ON ev_class = t.oid WHERE rulename <> '_RETURN'
      UNION ALL SELECT 'row security policies', polname FROM t JOIN pg_policy ON polrelid = t.oid
      UNION ALL SELECT 'partitioning', '' FROM t WHERE relkind = 'p'
      UNION ALL SELECT 'inheritance', '' FROM t JOIN pg_inherits ON inhrelid = t.oid WHERE NOT relispartition
      UNION ALL SELECT 'row security', '' FROM t WHERE relrowsecurity
      UNION ALL SELECT 'storage parameters', split_part(setting, '=', 1) FROM t, unnest(reloptions) setting
      UNION ALL SELECT 'UNLOGGED', '' FROM t WHERE relpersistence = 'u'
      UNION ALL SELECT 'tablespaces', spcname FROM t JOIN pg_tablespace s ON s.oid = reltablespace
      UNION ALL SELECT 'CLUSTER ON', '' FROM t JOIN pg_index ON indrelid = t.oid WHERE indisclustered
      UNION ALL SELECT 'storage and statistics settings of columns', attname FROM t JOIN pg_attribute a ON attrelid = t.oid AND attnum > 0
        WHERE attstorage <> (SELECT typstorage FROM pg_type WHERE oid = atttypid) OR (NOT attisdropped
          AND (attstattarget >= 0 OR attoptions::text ~ 'n_distinct' OR to_jsonb(a) ->> 'attcompression' <> ''))
      UNION ALL SELECT 'replica identity', '' FROM t WHERE relreplident IN ('f', 'i')
      UNION ALL SELECT 'extended statistics', stxname FROM t JOIN pg_statistic_ext ON stxrelid = t.oid
      UNION ALL SELECT CASE coalesce(e.typtype, y.typtype) WHEN 'e' THEN 'enums' WHEN 'd' THEN 'domains' ELSE 'user-defined types' END || ' of columns',
          attname || ' (' || format_type(atttypid, NULL) || ')'
        FROM t JOIN pg_attribute ON attrelid = t.oid AND attnum > 0 JOIN pg_type y ON y.oid = atttypid
        LEFT JOIN pg_type e ON e.typarray = y.oid AND e.oid = y.typelem WHERE y.typnamespace <> 'pg_catalog'::regnamespace
      UNION ALL SELECT CASE WHEN objsubid = 0 THEN %s ELSE '%s' END, coalesce(attname, '')
        FROM t JOIN pg_description ON objoid = t.oid AND classoid = 'pg_class'::regclass
        LEFT JOIN pg_attribute ON attrelid = t.oid AND attnum = objsubid
      UNION ALL SELECT 'comments on indexes', x.relname FROM t JOIN pg_index i ON i.indrelid = t.oid JOIN pg_class x ON x.oid = i.indexrelid
        JOIN pg_description ON objoid = x.oid AND classoid = 'pg_class'::regclass
      UNION ALL SELECT 'comments on constraints', conname FROM t JOIN pg_constraint f ON conrelid = t.oid
        JOIN pg_description ON objoid = f.oid AND classoid = 'pg_constraint'::regclass
      UNION ALL SELECT 'grants on columns', attname FROM t JOIN pg_attribute ON attrelid = t.oid WHERE attacl <> '{}' AND NOT attisdropped
      UNION ALL SELECT 'grants', '' FROM t WHERE EXISTS (SELECT FROM aclexplode(relacl) WHERE grantee <> relowner)"""
              .formatted(
                  DEFAULTS,
                  UNVALIDATED,
                  SPECIAL_UNIQUE_INDEXES,
                  SPECIAL_INDEXES,
                  ORDINARY_INDEX,
                  SpecialIndex.OPTIONS,
                  ORDINARY_INDEX,
                  PostgresIndexes.HAS_OPTIONS,
                  Dialect.string(TABLE_COMMENT),
                  COLUMN_COMMENTS);

  /**
   * Leaves out what comes with another object: the members of an extension, a range's functions,
   * the types of arrays and of tables' rows, and the sequences that columns own.
   */
  private static final String SCHEMA_OBJECTS =
      """
      SELECT nspname::text AS in_schema, kind, name FROM (
        SELECT tableoid, oid, relnamespace, CASE relkind WHEN 'v' THEN 'views' WHEN 'm' THEN 'materialized views'
            WHEN 'S' THEN 'sequences' ELSE 'foreign tables' END, relname::text
          FROM pg_class WHERE relkind IN ('v', 'm', 'S', 'f') AND NOT relispartition
        UNION ALL SELECT tableoid, oid, pronamespace, CASE prokind WHEN 'p' THEN 'procedures' WHEN 'a' THEN 'aggregates' ELSE 'functions' END,
          proname || '(' || oidvectortypes(proargtypes) || ')' FROM pg_proc
        UNION ALL SELECT tableoid, oid, typnamespace, CASE typtype WHEN 'e' THEN 'enums' WHEN 'd' THEN 'domains' ELSE 'types' END, typname FROM pg_type
        UNION ALL SELECT tableoid, oid, oprnamespace, 'operators', oprname FROM pg_operator
        UNION ALL SELECT tableoid, oid, opcnamespace, 'operator classes', opcname FROM pg_opclass
        UNION ALL SELECT tableoid, oid, collnamespace, 'collations', collname FROM pg_collation
        UNION ALL SELECT tableoid, oid, cfgnamespace, 'text search configurations', cfgname FROM pg_ts_config
        UNION ALL SELECT tableoid, oid, dictnamespace, 'text search dictionaries', dictname FROM pg_ts_dict
        UNION ALL SELECT tableoid, oid, extnamespace, 'extensions', extname FROM pg_extension
        UNION ALL SELECT 0, 0, relnamespace, kind, relname FROM pg_class c, LATERAL (
          SELECT 'grants on sequences' FROM aclexplode(relacl) WHERE grantee <> relowner
          UNION SELECT 'comments on sequences' WHERE obj_description(c.oid, 'pg_class') IS NOT NULL) k (kind) WHERE relkind = 'S'
        UNION ALL SELECT tableoid, oid, typnamespace, 'grants on types', typname FROM pg_type WHERE typacl IS NOT NULL
        UNION ALL SELECT 0, 0, defaclnamespace, 'default privileges', '' FROM pg_default_acl
        UNION ALL SELECT 0, 0, s.oid, kind, '' FROM pg_namespace s, LATERAL (
          SELECT 'the schema''s grants' FROM aclexplode(nspacl) WHERE grantee <> nspowner AND (nspname::text, grantee, privilege_type) <> ('public', 0::oid, 'USAGE')
          UNION SELECT 'the schema''s comment' WHERE obj_description(s.oid, 'pg_namespace') <> 'standard public schema') k (kind)
        ) o (catalog, id, namespace, kind, name)
      JOIN pg_namespace n ON n.oid = namespace
      WHERE NOT EXISTS (SELECT FROM pg_depend WHERE classid = catalog AND objid = id
        AND (deptype IN ('e', 'i') OR (deptype = 'a' AND kind = 'sequences')))""";

  PostgresDefinitions(Session session) {
    super(session);
  }

  @Override
  public Map<String, String> formulas(TableName table) {
    return session.pairs(
        """
            SELECT attname, pg_get_expr(adbin, adrelid) FROM pg_attribute
            JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
            WHERE attgenerated <> '' AND attrelid = (%s)"""
            .formatted(PostgresCatalog.RELATION),
        table.schema(),
        table.name());
  }

  @Override
  public Definition of(TableName table) {
    return read(table, false);
  }

  @Override
  public Definition withDescendants(TableName table) {
    return read(table, true);
  }

  @Override
  public List<Descendant> descendants(TableName table) {
    return session.query(
        DESCENDANTS,
        row -> {
          String[] schemas = (String[]) row.getArray(1).getArray();
          String[] names = (String[]) row.getArray(2).getArray();
          List<TableName> path =
              IntStream.range(0, names.length)
                  .mapToObj(level -> new TableName(schemas[level], names[level]))
                  .toList();
          return new Descendant(path.get(path.size() - 1), row.getBoolean(3), path);
        },
        table.schema(),
        table.name());
  }

  private Definition read(TableName table, boolean merged) {
    Object[] parameters = {merged, table.schema(), table.name()};
    List<Omission> omissions =
        session.query(
            OMISSIONS, row -> new Omission(row.getString(1), row.getString(2)), parameters);
    List<Index> indexes =
        session.query(
            INDEXES,
            row ->
                indexPart(
                    row.getString(1),
                    kind(row.getBoolean(2), row.getBoolean(3), row.getBoolean(4)),
                    new Index.Part(row.getString(5), row.getBoolean(6)),
                    row.getBoolean(7),
                    row.getBoolean(8),
                    row.getBoolean(2)),
            parameters);
    List<ForeignKey> foreignKeys =
        session.query(FOREIGN_KEYS, PostgresDefinitions::foreignKey, parameters);
    Definition listed =
        new Definition(joinIndexes(indexes), joinForeignKeys(foreignKeys), omissions);
    return listed
        .with(PostgresRules.read(session, table, listed))
        .with(PostgresIndexes.read(session, table, listed))
        .with(PostgresCollations.read(session, table, listed))
        .with(PostgresComments.read(session, table, listed));
  }

  @Override
  public List<SchemaObject> schemaObjects(List<String> schemas) {
    return schemaObjects(SCHEMA_OBJECTS, schemas);
  }

  @Override
  public Optional<SqlLanguage> language() {
    return Optional.of(SqlLanguage.POSTGRESQL);
  }

  @Override
  public LayoutReader layouts() {
    return new PostgresLayouts(session);
  }

  @Override
  public UserTypes userTypes(TableName table) {
    return UserTypeCatalog.ofTable(session, table);
  }

  @Override
  public SequenceReader sequences() {
    return new PostgresSequences(session, /* advances= */ false);
  }

  private static ForeignKey foreignKey(ResultSet row) throws SQLException {
    List<ForeignKey.Event> restricts = new ArrayList<>();
    for (ForeignKey.Event event : ForeignKey.Event.values()) {
      if (row.getString(event == ForeignKey.Event.DELETE ? 6 : 7).equals("r")) {
        restricts.add(event);
      }
    }
    return new ForeignKey(
            row.getString(1),
            List.of(row.getString(2)),
            new TableName(row.getString(3), row.getString(4)),
            List.of(row.getString(5)),
            action(row.getString(6)),
            action(row.getString(7)),
            row.getBoolean(9)
                ? ForeignKey.Timing.Deferred
                : row.getBoolean(8) ? ForeignKey.Timing.Deferrable : ForeignKey.Timing.Immediate)
        .restricting(restricts);
  }

  private static ForeignKey.Action action(String code) {
    return switch (code) {
      case "c" -> ForeignKey.Action.Cascade;
      case "n" -> ForeignKey.Action.SetNull;
      case "d" -> ForeignKey.Action.SetDefault;
      default -> ForeignKey.Action.None;
    };
  }

  /** PostgreSQL compares text exactly, except for citext and nondeterministic collations. */
  @Override
  public boolean matchesLoosely(TableName table, ForeignKey key, List<Match> texts) {
    List<String> loose =
        session.strings(
            TABLE
                + """
        SELECT attname FROM t JOIN pg_attribute ON attrelid = t.oid JOIN pg_type y ON y.oid = atttypid
        LEFT JOIN pg_collation c ON c.oid = attcollation WHERE y.typname = 'citext' OR NOT c.collisdeterministic""",
            false,
            key.parent().schema(),
            key.parent().name());
    return key.parentColumns().stream().anyMatch(loose::contains)
        && super.matchesLoosely(table, key, texts);
  }

  @Override
  protected String exactly(String expression) {
    return expression + "::text COLLATE \"C\"";
  }
}
