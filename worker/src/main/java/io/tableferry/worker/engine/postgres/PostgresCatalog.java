package io.tableferry.worker.engine.postgres;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** What source and target both ask of pg_catalog. */
final class PostgresCatalog {
  /** Finds a relation's OID by schema and name, without the truncation that a cast to name does. */
  static final String RELATION =
      """
      SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE n.nspname = ?::text AND c.relname = ?::text""";

  private static final String COLUMNS =
      """
      WITH RECURSIVE attributes AS (%s), layers AS (
        SELECT attnum, atttypid AS typid, atttypmod AS typmod FROM attributes
        UNION ALL
        SELECT l.attnum, t.typbasetype, t.typtypmod FROM layers l JOIN pg_type t ON t.oid = l.typid AND t.typtype = 'd')
      SELECT a.attname, a.attnotnull, a.attgenerated <> '', a.atthasdef OR a.attidentity <> '',
        format_type(a.atttypid, a.atttypmod),
        CASE WHEN t.typtype = 'e' THEN 'anyenum' WHEN t.typname = 'citext' THEN 'text'
          WHEN t.typnamespace = 'pg_catalog'::regnamespace THEN t.typname ELSE '' END,
        CASE WHEN t.oid = 'money'::regtype THEN scale(0::money::numeric) ELSE l.typmod END,
        format_type(l.typid, l.typmod)
      FROM layers l
      JOIN pg_type t ON t.oid = l.typid AND t.typtype <> 'd'
      JOIN attributes a ON a.attnum = l.attnum
      ORDER BY l.attnum""";

  private static final String OF_TABLE =
      "SELECT * FROM pg_attribute WHERE attrelid = (%s) AND attnum > 0 AND NOT attisdropped"
          .formatted(RELATION);

  private PostgresCatalog() {}

  /**
   * A column as the catalog has it.
   *
   * @param declared its own type, which may be a domain
   * @param column with the domain's base type; empty if that is not supported. An enum travels as
   *     its labels.
   */
  record Attribute(
      String name, String declared, boolean generated, boolean required, Optional<Column> column) {}

  static List<Attribute> attributes(Session session, TableName table) {
    return session.query(
        COLUMNS.formatted(OF_TABLE), PostgresCatalog::attribute, table.schema(), table.name());
  }

  /** From a JSON array of what would be the rows of pg_attribute. */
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
    return session
        .strings(
            "SELECT 'PostgreSQL ' || extract(epoch FROM pg_postmaster_start_time()) || ' ' || current_database()")
        .get(0);
  }

  /** Whether other tables inherit from it, other than as its partitions. */
  static boolean isInherited(Session session, TableName table) {
    return !session
        .strings(
            "SELECT 1 FROM pg_inherits JOIN pg_class child ON child.oid = inhrelid WHERE inhparent = (%s) AND NOT child.relispartition LIMIT 1"
                .formatted(RELATION),
            table.schema(),
            table.name())
        .isEmpty();
  }

  /** How many digits money has after its point, which lc_monetary decides. */
  static int moneyScale(Session session) {
    return (int) session.number("SELECT scale(0::money::numeric)");
  }

  /** What money has for a point, under lc_monetary. */
  static String moneyPoint(Session session) {
    return session
        .strings("SELECT coalesce(substring(0::money::text FROM '0([^0]+)0'), '.')")
        .get(0);
  }

  /**
   * The most bytes of text and binary values that a row of the table has, or 0 if none is large.
   */
  static long largestRow(Session session, String quotedTable, List<Column> columns) {
    String bytes =
        columns.stream()
            .filter(
                column ->
                    column.type().family() == ColumnType.Family.TEXT
                        || column.type().family() == ColumnType.Family.BYTES)
            // For text and bytea, this does not read the value.
            .map(
                column ->
                    " + coalesce(octet_length(%s%s), 0)"
                        .formatted(
                            session.dialect().quote(column.name()),
                            column.type().family() == ColumnType.Family.TEXT ? "::text" : ""))
            .collect(joining());
    boolean outOfLine =
        session.number(
                "SELECT pg_relation_size(reltoastrelid) FROM pg_class WHERE oid = ?::regclass",
                quotedTable)
            > 0;
    return outOfLine ? session.number("SELECT max(0::int8" + bytes + ") FROM " + quotedTable) : 0;
  }

  /** How many objects all sessions together can lock. */
  static long lockBudget(Session session) {
    return session.number(
        "SELECT current_setting('max_locks_per_transaction')::bigint * (current_setting('max_connections')::int + current_setting('max_prepared_transactions')::int)");
  }
}
