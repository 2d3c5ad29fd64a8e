package io.tableferry.worker.support.tsql;

import io.tableferry.api.Loss;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ValueRule;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;

/** What each of SQL Server's types can hold. */
public final class TSqlLimits {
  private static final LocalDate FIRST_DAY = LocalDate.of(1, 1, 1);
  private static final LocalDate LAST_DAY = LocalDate.of(9999, 12, 31);

  private TSqlLimits() {}

  /** The rules that a value must meet for the column to store it exactly. */
  public static List<ValueRule> of(Column column, CodePages codePages) {
    ColumnType type = column.type();
    ValueRule fraction =
        ValueRule.fractionDigits(Math.min(type.scale(), TSqlTypes.MAX_FRACTION_DIGITS));
    return switch (TSqlTypes.typeName(column)) {
      case "tinyint" -> List.of(ValueRule.between(0, 255));
      case "smallint" -> List.of(ValueRule.between(Short.MIN_VALUE, Short.MAX_VALUE));
      case "int" -> List.of(ValueRule.between(Integer.MIN_VALUE, Integer.MAX_VALUE));
      case "decimal", "numeric" ->
          List.of(ValueRule.finiteDecimal(), ValueRule.digits(type.length(), type.scale()));
      case "smallmoney" -> ValueRule.money(type, Integer.MIN_VALUE, Integer.MAX_VALUE);
      case "money" -> ValueRule.money(type, Long.MIN_VALUE, Long.MAX_VALUE);
      case "real" ->
          List.of(
              ValueRule.finiteFloat(),
              ValueRule.singlePrecision(),
              notNearerToZeroThan(Float.MIN_NORMAL));
      case "float" -> List.of(ValueRule.finiteFloat(), notNearerToZeroThan(Double.MIN_NORMAL));
      case "char", "varchar", "text" -> codePages.limits(column);
      case "nchar", "nvarchar" ->
          type.bounded()
              ? List.of(ValueRule.maxLength(type.length(), ColumnType.LengthUnit.UTF16_UNITS))
              : List.of();
      case "binary" -> List.of(ValueRule.exactBytes(type.length()));
      case "varbinary" -> type.bounded() ? List.of(ValueRule.maxBytes(type.length())) : List.of();
      case "date" -> List.of(ValueRule.dateBetween(FIRST_DAY, LAST_DAY));
      case "time" -> List.of(ValueRule.beforeHour24(), fraction);
      case "smalldatetime" ->
          List.of(
              ValueRule.timestampBetween(LocalDate.of(1900, 1, 1), LocalDate.of(2079, 6, 6)),
              ValueRule.multipleOf(60_000_000_000L, "a value that is not a whole minute"));
      case "datetime" ->
          List.of(
              ValueRule.timestampBetween(LocalDate.of(1753, 1, 1), LAST_DAY),
              new ValueRule(
                  "a value that has milliseconds that do not end in 0, 3 or 7, or finer digits",
                  (values, row) -> isDatetimeTick(values.nanosAt(row)),
                  Map.of(Loss.Round, toDatetimeTick(true), Loss.Truncate, toDatetimeTick(false))));
      case "datetime2", "datetimeoffset" ->
          List.of(ValueRule.timestampBetween(FIRST_DAY, LAST_DAY), fraction);
      default -> List.of();
    };
  }

  /** Whether datetime can store this fraction. It has ticks of 1/300 s: .000, .003 and .007. */
  public static boolean isDatetimeTick(int nanos) {
    int rest = nanos % 10_000_000;
    return rest == 0 || rest == 3_000_000 || rest == 7_000_000;
  }

  /** Rounds to the nearest datetime tick, or else down to the previous one. */
  private static ValueRule.Change toDatetimeTick(boolean nearest) {
    return (values, row, into) -> {
      long nanos = ValueRule.nanoOfMinute(values, row);
      long rest = nanos % 10_000_000;
      long below = rest >= 7_000_000 ? 7_000_000 : rest >= 3_000_000 ? 3_000_000 : 0;
      long above = below + (below == 3_000_000 ? 4_000_000 : 3_000_000);
      long tick = nearest && above - rest <= rest - below ? above : below;
      ValueRule.setNanoOfMinute(values, row, nanos - rest + tick, into);
    };
  }

  private static ValueRule notNearerToZeroThan(double least) {
    return new ValueRule(
        "a value that is too near to zero (subnormal)",
        (values, row) -> values.doubleAt(row) == 0 || Math.abs(values.doubleAt(row)) >= least);
  }
}
