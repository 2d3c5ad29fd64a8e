package io.tableferry.testkit.tds.tsql;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A query that reads no user table, with parameters in place of its constants. Clients send the
 * same few catalog queries for every table, and planning one costs far more than running it.
 */
record CatalogQuery(String sql, List<String> values) {
  private static final int MAX_LENGTH = 20_000;

  /**
   * Grouping and DISTINCT must see that two constants are equal, and a series may be too long to
   * fetch at once.
   */
  private static final List<String> UNSUITABLE =
      List.of(" GROUP BY ", "DISTINCT ", "generate_series(");

  /** Null if the query must run as it is. */
  static @Nullable CatalogQuery of(String sql) {
    if (sql.length() > MAX_LENGTH
        || namesUserTable(sql)
        || UNSUITABLE.stream().anyMatch(sql::contains)) {
      return null;
    }
    StringBuilder shape = new StringBuilder();
    List<String> values = new ArrayList<>();
    int copied = 0;
    for (int open = sql.indexOf('\''); open >= 0; ) {
      int close = sql.indexOf('\'', open + 1);
      while (sql.startsWith("''", close)) {
        close = sql.indexOf('\'', close + 2);
      }
      if (close < 0) {
        return null;
      } else if (sql.startsWith("'::int", close) || sql.startsWith("'::text", close)) {
        shape.append(sql, copied, open).append('?');
        values.add(sql.substring(open + 1, close).replace("''", "'"));
        copied = close + 1;
      }
      open = sql.indexOf('\'', close + 1);
    }
    return new CatalogQuery(shape.append(sql, copied, sql.length()).toString(), values);
  }

  /** A user table is stored as {@code t<object ID>}. */
  private static boolean namesUserTable(String sql) {
    for (int at = sql.indexOf(" t"); at >= 0; at = sql.indexOf(" t", at + 2)) {
      if (at + 2 < sql.length() && Character.isDigit(sql.charAt(at + 2))) {
        return true;
      }
    }
    return false;
  }
}
