package io.tableferry.worker.expression;

import com.google.common.base.CharMatcher;
import io.tableferry.worker.rows.Column;

/** Quotes names and text for a target, and takes declarations apart. */
final class Sql {
  private static final String COLLATE = " COLLATE ";

  private Sql() {}

  static String name(SqlLanguage language, String name) {
    return language == SqlLanguage.TSQL
        ? "[" + name.replace("]", "]]") + "]"
        : '"' + name.replace("\"", "\"\"") + '"';
  }

  /** Every PostgreSQL session of ours has standard_conforming_strings on. */
  static String text(String value) {
    return "'" + value.replace("'", "''") + "'";
  }

  static boolean continuesLine(String value) {
    return value.contains("\\\n") || value.contains("\\\r");
  }

  static boolean isAscii(String value) {
    return CharMatcher.ascii().matchesAllOf(value);
  }

  /** The column's declaration without its collation. */
  static String type(Column column) {
    int end = column.declaration().indexOf(COLLATE);
    return end < 0 ? column.declaration() : column.declaration().substring(0, end);
  }

  /** Empty if the column's declaration names no collation. */
  static String collation(Column column) {
    int start = column.declaration().indexOf(COLLATE);
    return start < 0 ? "" : column.declaration().substring(start + COLLATE.length());
  }
}
