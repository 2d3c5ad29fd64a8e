package io.tableferry.worker.support.tsql;

import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What T-SQL needs of a column that is part of a key. */
public final class KeyColumns {
  /** It ignores nothing but trailing spaces, which every collation does. */
  public static final String EXACT = "Latin1_General_100_BIN2";

  /** The most that a clustered index takes. */
  public static final int CLUSTERED_BYTES = 900;

  private static final Pattern COLLATION = Pattern.compile(" COLLATE (\\w+)");

  private KeyColumns() {}

  /** The collation of a column of SQL Server, if it has one. */
  public static Optional<String> collation(Column column) {
    Matcher named = COLLATION.matcher(column.declaration());
    return named.find() ? Optional.of(named.group(1)) : Optional.empty();
  }

  /**
   * Unicode text that names no collation gets this one, or else the exact one. In other text, that
   * would change the code page.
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

  /** No index takes a (max) column. */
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

  /** The most bytes that a value takes, or a little more; empty if no index takes the column. */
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
