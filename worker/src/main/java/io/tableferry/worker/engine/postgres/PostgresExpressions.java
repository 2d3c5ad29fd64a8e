package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.expression.ExpressionTranslator;

/**
 * Reads expressions from the catalog. Their text does not show whether {@code lower} or {@code =}
 * is the built-in one or a user's overload, but the stored tree has the OID.
 */
final class PostgresExpressions {
  /** Built-in objects have OIDs below 16384. Two extensions' random UUIDs count as built in. */
  private static final String TEXT_IF_BUILT_IN =
      """
      CASE WHEN EXISTS (SELECT FROM regexp_matches(%s::text, ':(?:funcid|opno) ([0-9]{5,})', 'g') called (id)
        WHERE called.id[1]::bigint >= 16384 AND NOT EXISTS (SELECT FROM pg_proc uuids WHERE uuids.oid = called.id[1]::oid
          AND (uuids.probin, uuids.prosrc) IN (('$libdir/uuid-ossp', 'uuid_generate_v4'), ('$libdir/pgcrypto', 'pg_random_uuid'))))
        THEN '%s' ELSE %s END""";

  private PostgresExpressions() {}

  /**
   * SQL for an expression's text, as {@link ExpressionTranslator} takes it. NULL if the tree is.
   *
   * @param tree a pg_node_tree column, such as {@code conbin}
   * @param table SQL for the OID of its table, or 0
   */
  static String text(String tree, String table) {
    return ifBuiltIn(tree, "pg_get_expr(" + tree + ", " + table + ")");
  }

  /** The same for text that another function prints from the tree, such as pg_get_indexdef. */
  static String ifBuiltIn(String tree, String text) {
    return TEXT_IF_BUILT_IN.formatted(tree, ExpressionTranslator.NOT_BUILT_IN, text);
  }
}
