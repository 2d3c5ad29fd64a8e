package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.SqlInventory;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Lists the schemas, tables and ledgers that a PostgreSQL target already has. */
final class PostgresInventory extends SqlInventory {
  /** Matches a default that is a constant: a literal as the server prints it, with its casts. */
  private static final Pattern CONSTANT =
      Pattern.compile(
          "\\(*+(?:(?:B?'[^']*+')++|[\\d.]++|true|false|NULL|ARRAY\\[\\])(?:\\)|::[\\w .\"\\[\\]]++(?:\\([\\d,]++\\)[a-z \\[\\]]*+)?)*+");

  private static final Queries QUERIES =
      new Queries(
          "SELECT nspname FROM pg_namespace",
          """
        SELECT c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE n.nspname = ?::text AND c.relkind IN ('r', 'p')""",
          """
        SELECT n.nspname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = 'table_plan'
        WHERE c.relname = 'copies' AND c.relkind = 'r'
          AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')""",
          "SELECT 1 FROM %s LIMIT 1");

  PostgresInventory(PostgresTarget target) {
    super(target, QUERIES);
  }

  Session session() {
    return session;
  }

  @Override
  protected String comparable(Column column, String prefix) {
    return PostgresUserTypes.comparable(column, super.comparable(column, prefix));
  }

  @Override
  public boolean reserves(String schema) {
    return schema.startsWith("pg_") || schema.equals("information_schema");
  }

  @Override
  protected Map<String, Optional<String>> defaults(TableName table) {
    record Default(String column, String type, String expression) {}
    Map<String, Optional<String>> defaults = new HashMap<>();
    for (Default found :
        session.query(
            """
            SELECT a.attname, format_type(a.atttypid, a.atttypmod),
              coalesce(pg_get_expr(d.adbin, d.adrelid), pg_get_expr(t.typdefaultbin, 0), '')
            FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
            LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
            WHERE a.attrelid = (%s) AND (a.atthasdef OR a.attidentity <> '' OR t.typdefaultbin IS NOT NULL)"""
                .formatted(PostgresCatalog.RELATION),
            row -> new Default(row.getString(1), row.getString(2), row.getString(3)),
            table.schema(),
            table.name())) {
      // The value and the default are compared as text, because some types have no = operator.
      defaults.put(
          found.column(),
          Optional.of(found.expression())
              .filter(CONSTANT.asMatchPredicate())
              .map(
                  constant ->
                      "%1$s::text IS NOT NULL AND %1$s::text IS DISTINCT FROM CAST(%2$s AS %3$s)::text"
                          .formatted(dialect.quote(found.column()), constant, found.type())));
    }
    return defaults;
  }
}
