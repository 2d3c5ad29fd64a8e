package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.support.jdbc.Session;
import java.util.List;

/**
 * Checks rows against foreign keys, as the server does when a key is added. Unlike the server's
 * check, this one blocks no writer, and does not require owning the tables.
 */
final class PostgresKeyCheck {
  // Builds one query per foreign key. It skips NOT VALID keys, which the rows need not satisfy, and
  // the copies of a key on partitions, which the parent key's query covers.
  private static final String KEYS =
      """
      WITH root AS (SELECT unnest(?::int8[])::oid::regclass AS id),
        related AS (TABLE root UNION SELECT relid FROM root, pg_partition_tree(id) UNION SELECT relid FROM root, pg_partition_ancestors(id))
      SELECT conname, conrelid::regclass::text, confrelid::regclass::text,
        format('SELECT EXISTS (SELECT FROM %s %s c WHERE num_nonnulls(%s) >= %s AND NOT EXISTS (SELECT FROM %s %s p WHERE %s))::int',
          CASE c.relkind WHEN 'r' THEN 'ONLY' END, conrelid::regclass, pairs.referring,
          CASE confmatchtype WHEN 'f' THEN 1 ELSE cardinality(conkey) END,
          CASE p.relkind WHEN 'r' THEN 'ONLY' END, confrelid::regclass, pairs.equal)
      FROM pg_constraint JOIN pg_class c ON c.oid = conrelid JOIN pg_class p ON p.oid = confrelid,
        LATERAL (
          SELECT string_agg(format('c.%I', ca.attname), ', ') AS referring,
            string_agg(format('p.%I%s OPERATOR(%s.%s) c.%I%s%s', pa.attname,
              (SELECT '::' || format_type(oid, -1) FROM pg_type WHERE oid = oprleft AND typtype <> 'p'),
              oprnamespace::regnamespace, oprname, ca.attname,
              (SELECT '::' || format_type(oid, -1) FROM pg_type WHERE oid = oprright AND typtype <> 'p'),
              ' COLLATE ' || nullif(pa.attcollation, 0)::regcollation), ' AND ') AS equal
          FROM unnest(conkey, confkey, conpfeqop) pair (child, parent, operator)
          JOIN pg_attribute ca ON ca.attrelid = conrelid AND ca.attnum = child
          JOIN pg_attribute pa ON pa.attrelid = confrelid AND pa.attnum = parent
          JOIN pg_operator o ON o.oid = pair.operator) pairs
      WHERE contype = 'f' AND conparentid = 0 AND convalidated AND (conrelid IN (TABLE related) OR confrelid IN (TABLE related))
      ORDER BY 2, 1""";

  private record Key(String name, String child, String parent, String query) {}

  private PostgresKeyCheck() {}

  /** Returns a message for each foreign key from or to these tables that some row violates. */
  static List<String> broken(Session session, long[] tables) {
    return session
        .query(
            KEYS,
            row -> new Key(row.getString(1), row.getString(2), row.getString(3), row.getString(4)),
            (Object) tables)
        .stream()
        .filter(key -> isBroken(session, key))
        .map(
            key ->
                "foreign key %s is broken: %s has rows with no parent in %s. Fix them, in the source if their table is synced, or drop the key. Then retry."
                    .formatted(key.name(), key.child(), key.parent()))
        .toList();
  }

  private static boolean isBroken(Session session, Key key) {
    return session.inTransaction(
        () -> {
          session.execute("SET LOCAL row_security = off"); // fail rather than skip hidden rows
          return session.number(key.query()) == 1;
        });
  }
}
