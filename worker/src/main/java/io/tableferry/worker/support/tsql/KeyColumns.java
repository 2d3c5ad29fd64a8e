package io.tableferry.worker.support.tsql;

import com.google.common.base.Ascii;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Adapts the collation and the length of columns so that they can be part of an index key. */
public final class KeyColumns {
  /** A binary collation. It ignores only trailing spaces, as every collation does. */
  public static final String EXACT = "Latin1_General_100_BIN2";

  /** The size limit of a clustered index key. */
  public static final int CLUSTERED_BYTES = 900;

  private static final Pattern COLLATION = Pattern.compile(" COLLATE (\\w+)");

  private KeyColumns() {}

  /** The collation in the column's declaration, if there is one. */
  public static Optional<String> collation(Column column) {
    Matcher named = COLLATION.matcher(column.declaration());
    return named.find() ? Optional.of(named.group(1)) : Optional.empty();
  }

  /** Whether the column's collation ignores letter case. Empty if its declaration has none. */
  public static Optional<Boolean> ignoresCase(Column column) {
    return collation(column).map(KeyColumns::ignoresCase);
  }

  static boolean ignoresCase(String collation) {
    return Ascii.toUpperCase(collation).contains("_CI_");
  }

  /**
   * Gives an nchar or nvarchar column that has no collation {@code collation}, or else {@link
   * #EXACT}. Other text columns are left alone, because a new collation would change their code
   * page.
   */
  public static Column collated(Column column, Optional<String> collation) {
    boolean open =
        Set.of("nchar", "nvarchar").contains(TSqlTypes.typeName(column))
            && collation(column).isEmpty();
    return open
        ? new Column(
            column.name(),
            column.type(),
            column.nullable(),
            column.declaration() + " COLLATE " + collation.orElse(EXACT))
        : column;
  }

  /** Shortens a (max) column, which cannot be an index key, to the longest length that can. */
  public static Column narrowed(Column column) {
    String type = TSqlTypes.typeName(column);
    if (column.type().bounded() || !Set.of("nvarchar", "varbinary").contains(type)) {
      return column;
    }
    int length = type.equals("nvarchar") ? CLUSTERED_BYTES / 2 : CLUSTERED_BYTES;
    return new Column(
        column.name(),
        ColumnType.sized(column.type().kind(), length),
        column.nullable(),
        column.declaration().replace("(max)", "(" + length + ")"));
  }

  /** An upper bound for a value's size in bytes. Empty if the column cannot be an index key. */
  public static OptionalInt bytes(Column column) {
    ColumnType type = column.type();
    ColumnType.Family family = type.family();
    if (family == ColumnType.Family.TEXT || family == ColumnType.Family.BYTES) {
      return type.bounded()
          ? OptionalInt.of(type.length() * (TSqlTypes.typeName(column).startsWith("n") ? 2 : 1))
          : OptionalInt.empty();
    }
    return OptionalInt.of(
        family == ColumnType.Family.DECIMAL || family == ColumnType.Family.UUID ? 17 : 10);
  }
}
