package io.tableferry.worker.rows;

import com.google.common.math.IntMath;
import io.tableferry.worker.rows.ColumnType.Family;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;

/** An extreme value of a type. Planning converts these, to warn of what a target would refuse. */
public enum Extreme {
  /** A decimal that uses all the digits of its type. */
  ALL_DIGITS,
  /** A time that uses the last fractional digit of its type. */
  FINEST_FRACTION,
  OFFSET,
  NAN,
  /** An infinite date. It also stands for the years before 1 and after 9999. */
  INFINITE_DATE,
  HOUR_24,
  NUL_CHARACTER;

  /** More digits than any engine allows in a decimal with a declared precision. */
  private static final int MANY_DIGITS = 1001;

  /** The extreme values that a type can hold because of its precision and scale. */
  public static List<Extreme> impliedBy(ColumnType type) {
    return switch (type.family()) {
      case DECIMAL -> List.of(ALL_DIGITS);
      case TIME, TIMESTAMP, TIMESTAMP_TZ -> type.scale() > 0 ? List.of(FINEST_FRACTION) : List.of();
      default -> List.of();
    };
  }

  /** Whether ordinary data often has such values. */
  public boolean common() {
    return this == ALL_DIGITS || this == FINEST_FRACTION || this == OFFSET;
  }

  void set(ColumnType type, ColumnVector into) {
    switch (this) {
      case ALL_DIGITS ->
          into.setDecimal(
              type.bounded()
                  ? new BigDecimal(new BigInteger("1".repeat(type.length())), type.scale())
                  : new BigDecimal(new BigInteger("1".repeat(2 * MANY_DIGITS)), MANY_DIGITS));
      // Use 7 as the last digit: SQL Server's datetime can end only in 0, 3 or 7.
      case FINEST_FRACTION -> {
        into.setTime(0, 7 * IntMath.pow(10, Math.max(0, 9 - type.scale())), 0);
        if (type.scale() > 9) {
          into.markCut();
        }
      }
      case OFFSET -> into.setTime(0, 0, 60);
      case NAN -> {
        if (type.family() == Family.FLOAT) {
          into.setDouble(Double.NaN);
        } else {
          into.setText("NaN");
        }
      }
      case INFINITE_DATE -> into.setTime(ColumnVector.INFINITY, 0, 0);
      case HOUR_24 -> into.setTime(86_400, 0, 0);
      case NUL_CHARACTER -> into.setText("\0");
    }
  }
}
