package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ValueRule;
import java.time.LocalDate;
import java.util.List;
import java.util.UUID;

/** The rules that a value must satisfy to fit each of PostgreSQL's types. */
public final class PostgresLimits {
  private static final long MAX_OID = 0xFFFF_FFFFL;

  /** The first second after PostgreSQL's timestamp range. A date, or rounding up, can reach it. */
  private static final long END_OF_TIMESTAMPS = LocalDate.of(294_277, 1, 1).toEpochDay() * 86_400;

  private static final ValueRule IN_TIMESTAMP_RANGE =
      new ValueRule(
          "a value that is after the year 294276",
          (values, row) -> values.longAt(row) < END_OF_TIMESTAMPS || values.isInfinite(row));

  private static final ValueRule NOT_INFINITE =
      new ValueRule(
          "a value that is infinite",
          (values, row) -> values.isFiniteDecimal(row) || values.textAt(row).equals("NaN"));

  private PostgresLimits() {}

  public static List<ValueRule> of(ColumnType type) {
    return switch (type.kind()) {
      case SMALLINT -> List.of(ValueRule.between(Short.MIN_VALUE, Short.MAX_VALUE));
      case INTEGER -> List.of(ValueRule.between(Integer.MIN_VALUE, Integer.MAX_VALUE));
      case BIGINT -> type.plain() ? List.of() : List.of(ValueRule.between(0, MAX_OID));
      case DECIMAL ->
          !type.plain()
              ? ValueRule.money(type, Long.MIN_VALUE, Long.MAX_VALUE)
              : type.bounded()
                  ? List.of(NOT_INFINITE, ValueRule.digits(type.length(), type.scale()))
                  : List.of();
      case REAL -> List.of(ValueRule.singlePrecision());
      case CHAR, VARCHAR, JSON, XML ->
          type.bounded() && type.plain()
              ? List.of(
                  ValueRule.noNulCharacter(),
                  ValueRule.maxLength(type.length(), ColumnType.LengthUnit.CODE_POINTS))
              : List.of(ValueRule.noNulCharacter());
      case TIME -> List.of(ValueRule.fractionDigits(type.scale()));
      case TIMESTAMP -> List.of(IN_TIMESTAMP_RANGE, ValueRule.fractionDigits(type.scale()));
      case TIMESTAMP_TZ ->
          List.of(IN_TIMESTAMP_RANGE, ValueRule.fractionDigits(type.scale()), ValueRule.inUtc());
      case BOOLEAN, TINYINT, DOUBLE, BINARY, VARBINARY, UUID, DATE -> List.of();
    };
  }
}
