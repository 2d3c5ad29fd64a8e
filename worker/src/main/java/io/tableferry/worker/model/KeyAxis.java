package io.tableferry.worker.model;

import com.google.common.collect.Comparators;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.Locale;
import java.util.Optional;

/** Maps a partition column's values to numbers (positions): dates to days, times to seconds. */
public enum KeyAxis {
  WHOLE_NUMBER,
  NUMBER,
  DATE,
  TIMESTAMP,
  /** Seconds in UTC. */
  INSTANT;

  private static final int MAX_DIGITS = 31; // the longest decimal literal that Db2 accepts
  private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
  private static final DateTimeFormatter DATE_AND_TIME =
      new DateTimeFormatterBuilder()
          .append(DateTimeFormatter.ISO_LOCAL_DATE)
          .optionalStart()
          .appendLiteral('T')
          .append(DateTimeFormatter.ISO_LOCAL_TIME)
          .optionalStart()
          .appendOffsetId()
          .optionalEnd()
          .optionalEnd()
          .parseDefaulting(ChronoField.HOUR_OF_DAY, 0)
          .parseDefaulting(ChronoField.OFFSET_SECONDS, 0)
          .toFormatter(Locale.ROOT)
          .withResolverStyle(ResolverStyle.STRICT);

  /** Empty if a column of this type cannot be split into ranges. */
  public static Optional<KeyAxis> of(ColumnType type) {
    if (!type.plain()) {
      return Optional.empty();
    }
    return Optional.ofNullable(
        switch (type.family()) {
          case INTEGER -> WHOLE_NUMBER;
          case DECIMAL -> type.bounded() && type.scale() <= 0 ? WHOLE_NUMBER : NUMBER;
          case FLOAT -> NUMBER;
          case DATE -> DATE;
          case TIMESTAMP -> TIMESTAMP;
          case TIMESTAMP_TZ -> INSTANT;
          default -> null;
        });
  }

  /** A spec's partition bound as a number. Empty unless it has the form of {@link #example}. */
  public Optional<BigDecimal> parse(String bound) {
    String text = bound.strip();
    try {
      return switch (this) {
        case WHOLE_NUMBER, NUMBER ->
            Optional.of(new BigDecimal(text)).filter(KeyAxis::fitsALiteral);
        case DATE -> Optional.of(BigDecimal.valueOf(LocalDate.parse(text).toEpochDay()));
        case TIMESTAMP, INSTANT -> {
          OffsetDateTime time = OffsetDateTime.parse(text.replaceFirst(" ", "T"), DATE_AND_TIME);
          yield this == TIMESTAMP && !time.getOffset().equals(ZoneOffset.UTC)
              ? Optional.empty()
              : Optional.of(
                  BigDecimal.valueOf(time.toEpochSecond())
                      .add(BigDecimal.valueOf(time.getNano(), 9)));
        }
      };
    } catch (NumberFormatException | DateTimeException e) {
      return Optional.empty();
    }
  }

  public String example() {
    return switch (this) {
      case WHOLE_NUMBER -> "1000";
      case NUMBER -> "\"99.5\"";
      case DATE -> "\"2024-01-31\"";
      case TIMESTAMP -> "\"2024-01-31 18:00:00\"";
      case INSTANT -> "\"2024-01-31 18:00:00+01:00\"";
    };
  }

  /** A value as a number, rounded down to fit a SQL literal. Empty for NULL and NaN. */
  public Optional<BigDecimal> position(ColumnType type, ColumnVector values, int row) {
    if (values.isNull(row)) {
      return Optional.empty();
    }
    Optional<BigDecimal> position =
        switch (type.family()) {
          case DECIMAL ->
              values.isFiniteDecimal(row) ? Optional.of(values.decimalAt(row)) : Optional.empty();
          case FLOAT ->
              Optional.of(values.doubleAt(row)).filter(Double::isFinite).map(BigDecimal::valueOf);
          case DATE -> Optional.of(clamp(values.longAt(row), 1));
          case TIMESTAMP, TIMESTAMP_TZ -> Optional.of(clamp(values.longAt(row), 86_400));
          default -> Optional.of(BigDecimal.valueOf(values.longAt(row)));
        };
    return position
        .map(value -> value.setScale(cutScale(), RoundingMode.FLOOR))
        .filter(KeyAxis::fitsALiteral);
  }

  /** A position as the text of a SQL literal: a number, a date, or a date and time. */
  public String format(BigDecimal position) {
    return switch (this) {
      case WHOLE_NUMBER, NUMBER -> position.stripTrailingZeros().toPlainString();
      case DATE -> LocalDate.ofEpochDay(position.longValueExact()).toString();
      case TIMESTAMP, INSTANT -> {
        BigDecimal seconds = position.setScale(0, RoundingMode.FLOOR);
        int nanos = position.subtract(seconds).movePointRight(9).intValue();
        yield DateTimeFormatter.ISO_LOCAL_DATE_TIME
            .format(LocalDateTime.ofEpochSecond(seconds.longValueExact(), nanos, ZoneOffset.UTC))
            .replace('T', ' ');
      }
    };
  }

  /** Whether every engine accepts the literal that {@link #format} makes of this position. */
  public boolean holds(BigDecimal position) {
    return switch (this) {
      case WHOLE_NUMBER, NUMBER -> fitsALiteral(position);
      case DATE -> clamp(position.longValue(), 1).longValue() == position.longValue();
      case TIMESTAMP, INSTANT ->
          position.compareTo(BigDecimal.valueOf(FIRST_DAY * 86_400)) > 0
              && position.longValue() < (LAST_DAY + 1) * 86_400;
    };
  }

  /** The number of decimal places in a partition boundary. */
  int cutScale() {
    return this == NUMBER ? 6 : 0;
  }

  private static BigDecimal clamp(long value, int perDay) {
    return BigDecimal.valueOf(
        Comparators.max(FIRST_DAY * perDay, Comparators.min(value, LAST_DAY * perDay)));
  }

  private static boolean fitsALiteral(BigDecimal value) {
    return (long) value.precision() - value.scale() + Math.max(0, value.scale()) <= MAX_DIGITS;
  }
}
