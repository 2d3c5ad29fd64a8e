package io.tableferry.worker.engine.postgres;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePartition;
import io.tableferry.worker.spi.LayoutReader;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads a table's partitions and parents from pg_catalog. */
record PostgresLayouts(Session session) implements LayoutReader {

  /** Unlike pg_partition_tree, this takes no lock on each partition. */
  private static final String TREE =
      """
      WITH RECURSIVE tree AS (
        SELECT oid, 0::oid AS parent, oid AS root FROM pg_class WHERE oid = (%s) AND relkind = 'p'
        UNION ALL SELECT inhrelid, inhparent, root FROM tree JOIN pg_inherits ON inhparent = tree.oid)
      """
          .formatted(PostgresCatalog.RELATION);

  /** The columns of the ICU locale are read through to_jsonb, because versions differ in them. */
  static final String COLLATION =
      """
      (SELECT lower(replace(concat_ws(' ', datcollate, to_jsonb(d) ->> 'daticulocale', to_jsonb(d) ->> 'datlocale'), '-', ''))
        FROM pg_database d WHERE datname = current_database())""";

  // The default collation has the OID 100.
  private static final String PARTITIONS =
      TREE
          + """
      SELECT c.oid, parent, nspname, c.relname, CASE parent WHEN 0 THEN '' ELSE pg_get_expr(c.relpartbound, 0) END, partstrat, %s,
        ARRAY(SELECT unnest(ARRAY[whole.relname::text, x.relname::text]) FROM pg_index JOIN pg_class x ON x.oid = indexrelid
          JOIN pg_class whole ON whole.oid = pg_partition_root(indexrelid) WHERE indrelid = c.oid AND x.relispartition),
        CASE WHEN partstrat = 'r' AND 100 = ANY (partcollation::oid[]) THEN %s ELSE '' END
      FROM tree JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = c.relnamespace
      LEFT JOIN pg_partitioned_table ON partrelid = c.oid WHERE parent = 0 OR c.relpartbound IS NOT NULL ORDER BY c.oid"""
              .formatted(
                  PostgresExpressions.ifBuiltIn("partexprs", "pg_get_partkeydef(c.oid)"),
                  COLLATION);

  // Before version 13, which added tgparentid, a partition's copy of a trigger is internal.
  private static final String OF_SINGLE_PARTITIONS =
      TREE
          + """
      , p AS (SELECT c.*, root FROM tree JOIN pg_class c USING (oid) WHERE parent <> 0)
      SELECT kind || ' of single partitions', p.relname || coalesce('.' || name, '') FROM p, LATERAL (
        SELECT CASE WHEN indisunique THEN 'unique keys and indexes' ELSE 'indexes' END, x.relname::text
          FROM pg_index JOIN pg_class x ON x.oid = indexrelid WHERE indrelid = p.oid AND NOT x.relispartition
        UNION ALL SELECT CASE contype WHEN 'c' THEN 'checks' ELSE 'foreign keys' END, conname FROM pg_constraint
          WHERE conrelid = p.oid AND contype IN ('c', 'f') AND coninhcount = 0 AND conparentid = 0
        UNION ALL SELECT CASE WHEN a.attnotnull <> r.attnotnull THEN 'NOT NULL' ELSE 'defaults' END, a.attname
          FROM pg_attribute a JOIN pg_attribute r ON r.attrelid = p.root AND r.attname = a.attname
          LEFT JOIN pg_attrdef own ON own.adrelid = p.oid AND own.adnum = a.attnum AND a.attgenerated = ''
          LEFT JOIN pg_attrdef whole ON whole.adrelid = p.root AND whole.adnum = r.attnum AND r.attgenerated = ''
          WHERE a.attrelid = p.oid AND a.attnum > 0 AND NOT a.attisdropped
            AND (a.attnotnull <> r.attnotnull OR pg_get_expr(own.adbin, 0) IS DISTINCT FROM pg_get_expr(whole.adbin, 0))
        UNION ALL SELECT 'triggers', tgname FROM pg_trigger g
          WHERE tgrelid = p.oid AND NOT tgisinternal AND coalesce(to_jsonb(g) ->> 'tgparentid', '0') = '0'
        UNION ALL SELECT 'rules', rulename FROM pg_rewrite WHERE ev_class = p.oid
        UNION ALL SELECT 'extended statistics', stxname FROM pg_statistic_ext WHERE stxrelid = p.oid
        UNION ALL SELECT 'row security', NULL WHERE p.relrowsecurity OR EXISTS (SELECT FROM pg_policy WHERE polrelid = p.oid)
        UNION ALL SELECT 'comments', NULL WHERE EXISTS (SELECT FROM pg_description WHERE objoid = p.oid AND classoid = 'pg_class'::regclass)
        UNION ALL SELECT 'storage settings', NULL WHERE p.reloptions IS NOT NULL OR p.reltablespace <> 0 OR p.relpersistence = 'u'
        UNION ALL SELECT 'replica identity', NULL WHERE p.relreplident IN ('f', 'i')
        UNION ALL SELECT 'foreign servers', NULL WHERE p.relkind = 'f'
        UNION ALL SELECT 'grants', NULL WHERE EXISTS (SELECT FROM aclexplode(p.relacl) WHERE grantee <> p.relowner)) o (kind, name)
      ORDER BY 1, 2""";

  private record Row(long oid, long parent, TablePartition partition) {}

  @Override
  public Optional<TablePartition> tree(TableName table) {
    ListMultimap<Long, Row> byParent = ArrayListMultimap.create();
    session
        .query(PARTITIONS, PostgresLayouts::row, table.schema(), table.name())
        .forEach(row -> byParent.put(row.parent(), row));
    return below(0, byParent).stream().findFirst();
  }

  private static Row row(ResultSet row) throws SQLException {
    List<String> names = PostgresCatalog.texts(row, 8);
    Map<String, String> indexes = new TreeMap<>();
    for (int at = 0; at < names.size(); at += 2) {
      indexes.put(names.get(at), names.get(at + 1));
    }
    return new Row(
        row.getLong(1),
        row.getLong(2),
        new TablePartition(
            new TableName(row.getString(3), row.getString(4)),
            row.getString(5),
            key(row.getString(6), row.getString(7), row.getString(9)),
            indexes,
            List.of()));
  }

  private static List<TablePartition> below(long parent, ListMultimap<Long, Row> byParent) {
    return byParent.get(parent).stream()
        .map(
            row -> {
              TablePartition it = row.partition();
              return new TablePartition(
                  it.name(), it.bound(), it.key(), it.indexes(), below(row.oid(), byParent));
            })
        .toList();
  }

  private static TablePartition.@Nullable Key key(
      @Nullable String strategy, @Nullable String definition, String collation) {
    if (strategy == null || definition == null) {
      return null;
    }
    TablePartition.Method method =
        switch (strategy) {
          case "r" -> TablePartition.Method.RANGE;
          case "l" -> TablePartition.Method.LIST;
          default -> TablePartition.Method.HASH;
        };
    String start = method + " (";
    return new TablePartition.Key(
        method,
        definition.startsWith(start)
            ? split(definition.substring(start.length(), definition.length() - 1))
            : List.of(definition),
        collation);
  }

  /** Splits at the commas outside of quotes and brackets. Each part is parsed before it is used. */
  private static List<String> split(String list) {
    List<String> parts = new ArrayList<>();
    int start = 0;
    int depth = 0;
    char quote = 0;
    for (int at = 0; at < list.length(); at++) {
      char c = list.charAt(at);
      if (quote != 0) {
        quote = c == quote ? 0 : quote;
      } else if (c == '\'' || c == '"') {
        quote = c;
      } else if (c == '(' || c == '[') {
        depth++;
      } else if (c == ')' || c == ']') {
        depth--;
      } else if (c == ',' && depth == 0) {
        parts.add(list.substring(start, at).strip());
        start = at + 1;
      }
    }
    parts.add(list.substring(start).strip());
    return parts;
  }

  @Override
  public List<Omission> ofSinglePartitions(TableName table) {
    return session.query(
        OF_SINGLE_PARTITIONS,
        row -> new Omission(row.getString(1), row.getString(2)),
        table.schema(),
        table.name());
  }

  @Override
  public List<TableName> parents(TableName table) {
    return related("inhrelid", "inhparent", table);
  }

  List<TableName> children(TableName table) {
    return related("inhparent", "inhrelid", table);
  }

  private List<TableName> related(String from, String to, TableName table) {
    return session.query(
        """
        SELECT nspname, relname FROM pg_inherits JOIN pg_class r ON r.oid = %s JOIN pg_namespace n ON n.oid = relnamespace
        WHERE %s = (%s) AND relkind <> 'p' AND NOT relispartition ORDER BY inhseqno"""
            .formatted(to, from, PostgresCatalog.RELATION),
        row -> new TableName(row.getString(1), row.getString(2)),
        table.schema(),
        table.name());
  }
}
