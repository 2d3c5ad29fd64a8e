package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** The queries of pg_catalog that both source and target need. */
final class PostgresCatalog {
  static final int MAX_NAME_BYTES = 63;

  /**
   * Finds a relation's OID by schema and name. The parameters are text, because a cast to the type
   * name would truncate them to 63 bytes. With a join in place of the subquery, the server may scan
   * a catalog.
   */
  static final String RELATION =
      """
      SELECT c.oid FROM pg_class c
      WHERE c.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = ?::text) AND c.relname = ?::text""";

  /** Selects the OIDs of a table and its partitions. The parameter is its quoted name. */
  static final String WITH_PARTITIONS =
      "SELECT coalesce(relid, root)::oid FROM (SELECT ?::regclass) r (root) LEFT JOIN pg_partition_tree(root) ON true";

  // OFFSET 0 makes the server look up each type, and not scan pg_type, which has two rows per
  // table.
  private static final String COLUMNS =
      """
      WITH RECURSIVE attributes AS (%s), layers AS (
        SELECT attnum, atttypid AS typid, atttypmod AS typmod FROM attributes
        UNION ALL
        SELECT l.attnum, t.typbasetype, t.typtypmod FROM layers l,
          LATERAL (SELECT * FROM pg_type WHERE oid = l.typid AND typtype = 'd' OFFSET 0) t)
      SELECT a.attname, a.attnotnull, a.attgenerated <> '', a.atthasdef OR a.attidentity <> '',
        format_type(a.atttypid, a.atttypmod),
        CASE WHEN t.typtype = 'e' THEN 'anyenum' WHEN t.typname = 'citext' THEN 'text'
          WHEN t.typnamespace = 'pg_catalog'::regnamespace THEN t.typname ELSE '' END,
        CASE WHEN t.oid = 'money'::regtype THEN scale(0::money::numeric) ELSE l.typmod END,
        format_type(l.typid, l.typmod)
      FROM layers l
      CROSS JOIN LATERAL (SELECT * FROM pg_type WHERE oid = l.typid AND typtype <> 'd' OFFSET 0) t
      JOIN attributes a ON a.attnum = l.attnum
      ORDER BY l.attnum""";

  private static final String OF_TABLE =
      "SELECT * FROM pg_attribute WHERE attrelid = (%s) AND attnum > 0 AND NOT attisdropped"
          .formatted(RELATION);

  private PostgresCatalog() {}

  static long version(Session session) {
    return session.number("SELECT current_setting('server_version_num')::int");
  }

  static Optional<String> oid(Session session, TableName table) {
    return session.strings(RELATION, table.schema(), table.name()).stream().findFirst();
  }

  /** Reads a column of type text[]. */
  static List<String> texts(ResultSet row, int column) throws SQLException {
    return List.of((String[]) row.getArray(column).getArray());
  }

  /**
   * A column as the catalog describes it.
   *
   * @param declared the column's declared type, which may be a domain
   * @param column the column with the domain's base type; empty if that type is not supported. An
   *     enum is copied as the text of its labels.
   */
  record Attribute(
      String name, String declared, boolean generated, boolean required, Optional<Column> column) {}

  static List<Attribute> attributes(Session session, TableName table) {
    return session.query(
        COLUMNS.formatted(OF_TABLE), PostgresCatalog::attribute, table.schema(), table.name());
  }

  /** Describes columns that are given as a JSON array of rows in the shape of pg_attribute. */
  static List<Attribute> attributesOf(Session session, String rows) {
    return session.query(
        COLUMNS.formatted("SELECT * FROM json_populate_recordset(NULL::pg_attribute, ?::json)"),
        PostgresCatalog::attribute,
        rows);
  }

  private static Attribute attribute(ResultSet row) throws SQLException {
    String name = row.getString(1);
    boolean nullable = !row.getBoolean(2);

    return new Attribute(
        name,
        row.getString(5),
        row.getBoolean(3),
        !nullable && !row.getBoolean(4),
        PostgresTypes.read(name, nullable, row.getString(6), row.getInt(7), row.getString(8)));
  }

  static String instance(Session session) {
    return session.string(
        "SELECT 'PostgreSQL ' || extract(epoch FROM pg_postmaster_start_time()) || ' ' || current_database()");
  }

  static boolean isPartitioned(Session session, TableName table) {
    return session.exists(RELATION + " AND c.relkind = 'p'", table.schema(), table.name());
  }

  /** Whether other tables inherit from the table. Partitions do not count. */
  static boolean isInherited(Session session, TableName table) {
    return session.exists(
        "SELECT 1 FROM pg_inherits JOIN pg_class child ON child.oid = inhrelid WHERE inhparent = (%s) AND NOT child.relispartition LIMIT 1"
            .formatted(RELATION),
        table.schema(),
        table.name());
  }

  /** How many decimal places the money type has. The setting lc_monetary decides that. */
  static int moneyScale(Session session) {
    return (int) session.number("SELECT scale(0::money::numeric)");
  }

  /** The decimal separator of the money type, which depends on lc_monetary. */
  static String moneyPoint(Session session) {
    return session.string("SELECT coalesce(substring(0::money::text FROM '0([^0]+)0'), '.')");
  }

  /**
   * The size in bytes of the text and binary values in the table's largest row. It is 0 if the
   * table has no TOASTed value, because then no row is large.
   */
  static long largestRow(Session session, String quotedTable, List<Column> columns) {
    StringBuilder bytes = new StringBuilder();
    for (Column column : columns) {
      boolean text = column.type().family() == ColumnType.Family.TEXT;
      if (text || column.type().family() == ColumnType.Family.BYTES) {
        // For text and bytea, octet_length does not have to read the value.
        String value = session.dialect().quote(column.name()) + (text ? "::text" : "");
        bytes.append(" + coalesce(octet_length(%s), 0)".formatted(value));
      }
    }
    boolean outOfLine =
        session.number(
                "SELECT max(pg_relation_size(reltoastrelid)) FROM pg_class WHERE oid = ANY (ARRAY("
                    + WITH_PARTITIONS
                    + "))",
                quotedTable)
            > 0;
    return outOfLine ? session.number("SELECT max(0::int8" + bytes + ") FROM " + quotedTable) : 0;
  }

  /** The size of the server's lock table: how many objects all sessions together can lock. */
  static long lockBudget(Session session) {
    return session.number(
        "SELECT current_setting('max_locks_per_transaction')::bigint * (current_setting('max_connections')::int + current_setting('max_prepared_transactions')::int)");
  }
}
