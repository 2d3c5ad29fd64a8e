package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.jdbc.Session;
import java.util.Collection;
import java.util.List;

/**
 * Finds the tables that a relation or function reads, through views, materialized views,
 * partitions, inheritance, operators and functions. The catalog does not record what a function's
 * body reads, so the body is searched for names.
 */
final class PostgresDependencies {
  private static final String REACHED =
      """
      WITH RECURSIVE reached (class, id) AS (
        SELECT 'pg_class'::regclass::oid, unnest(?::text[]::oid[])
        UNION
        SELECT 'pg_proc'::regclass::oid, oid FROM pg_proc
        WHERE proname = ANY (?::name[]) AND pronamespace <> 'pg_catalog'::regnamespace
        UNION
        SELECT next.class, next.id FROM reached r, LATERAL (
          SELECT r.class, inhrelid FROM pg_inherits WHERE r.class = 'pg_class'::regclass AND inhparent = r.id
          UNION ALL
          SELECT d.refclassid, d.refobjid FROM pg_rewrite w
          JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid
          WHERE r.class = 'pg_class'::regclass AND w.ev_class = r.id AND w.ev_type = '1'
          UNION ALL
          SELECT refclassid, refobjid FROM pg_depend
          WHERE r.class IN ('pg_proc'::regclass, 'pg_operator'::regclass) AND classid = r.class AND objid = r.id
          UNION ALL
          SELECT named.class, named.id FROM pg_proc p
          JOIN pg_language l ON l.oid = p.prolang AND l.lanname NOT IN ('c', 'internal'),
          regexp_matches(p.prosrc, ?, 'gi') m,
          LATERAL (SELECT coalesce(m[2], lower(m[3])) AS schema, coalesce(m[4], lower(m[5])) AS name) written,
          LATERAL (
            SELECT 'pg_class'::regclass::oid AS class, oid AS id, relnamespace AS schema, pg_table_is_visible(oid) AS visible
            FROM pg_class WHERE m[1] IS NOT NULL AND relname = written.name::name
            UNION ALL
            SELECT 'pg_proc'::regclass::oid, oid, pronamespace, pg_function_is_visible(oid)
            FROM pg_proc WHERE m[6] IS NOT NULL AND proname = written.name::name) named
          JOIN pg_namespace n ON n.oid = named.schema AND n.nspname <> 'pg_catalog'
          WHERE r.class = 'pg_proc'::regclass AND p.oid = r.id
            AND coalesce(n.nspname = written.schema, named.visible OR strpos(p.proconfig::text, n.nspname) > 0)
        ) next (class, id))
      SELECT r.id, coalesce(n.nspname, ''), coalesce(c.relname, ''), coalesce(c.relkind::text, '')
      FROM reached r
      LEFT JOIN pg_class c ON r.class = 'pg_class'::regclass AND c.oid = r.id
      LEFT JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE r.class IN ('pg_class'::regclass, 'pg_proc'::regclass)""";

  /**
   * Matches a name in a function's body. Group 1 is a keyword or comma that can precede a table, 2
   * or 3 is the schema, 4 or 5 is the name (quoted or not), and 6 is the parenthesis of a call.
   */
  private static final String NAME =
      "(\\m(?:from|join|table|only)\\M[\\s(]*|,\\s*)?(?:(?:\"([^\"]+)\"|(\\w+))\\s*\\.\\s*)?(?:\"([^\"]+)\"|(\\w+))(\\s*\\()?";

  private PostgresDependencies() {}

  /** A relation and its relkind, or a function, whose kind is empty. */
  record Reached(String oid, TableName name, String kind) {
    boolean isFunction() {
      return kind.isEmpty();
    }

    boolean isForeignTable() {
      return kind.equals("f");
    }
  }

  /** Returns these relations and functions, and everything that they read. */
  static List<Reached> reachedFrom(
      Session session, Collection<String> relationOids, Collection<String> functionNames) {
    return session.query(
        REACHED,
        row ->
            new Reached(
                row.getString(1),
                new TableName(row.getString(2), row.getString(3)),
                row.getString(4)),
        relationOids.toArray(String[]::new),
        functionNames.toArray(String[]::new),
        NAME);
  }

  /** Returns these tables and all their ancestors, since a parent shows its partitions' rows. */
  static List<TableName> withParents(Session session, Collection<String> relationOids) {
    return session.query(
        """
        WITH RECURSIVE above (id) AS (
          SELECT unnest(?::text[]::oid[])
          UNION SELECT inhparent FROM pg_inherits JOIN above ON inhrelid = id)
        SELECT n.nspname, c.relname FROM above
        JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = c.relnamespace""",
        row -> new TableName(row.getString(1), row.getString(2)),
        (Object) relationOids.toArray(String[]::new));
  }
}
