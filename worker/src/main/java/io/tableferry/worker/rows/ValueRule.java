package io.tableferry.worker.rows;

import com.google.common.math.IntMath;
import io.tableferry.api.Loss;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;

/**
 * A limit of a target column. The target would refuse a value that breaks it or, worse, silently
 * change the value.
 *
 * @param badValue a noun phrase for messages, such as "a value that is NaN or infinite"
 * @param repairs for each loss that can make such a value fit, the change that does it
 */
public record ValueRule(String badValue, Test test, Map<Loss, Change> repairs) {
  private static final int NANOS_PER_SECOND = 1_000_000_000;

  /** Checks one value, which is not NULL. */
  public interface Test {
    boolean passes(ColumnVector values, int row);
  }

  /** Sets a changed copy of a value in {@code into}, which may be the same vector. */
  public interface Change {
    void apply(ColumnVector values, int row, ColumnVector into);
  }

  public ValueRule(String badValue, Test test) {
    this(badValue, test, Map.of());
  }

  public static ValueRule between(long min, long max) {
    return new ValueRule(
        "a value that is outside " + min + " to " + max,
        (values, row) -> values.longAt(row) >= min && values.longAt(row) <= max);
  }

  /** A decimal's precision and scale. NaN and the infinities pass; see {@link #finiteDecimal}. */
  public static ValueRule digits(int precision, int scale) {
    return new ValueRule(
        "a value that has more than %s digits before the point or %s after it"
            .formatted(Math.max(0, precision - scale), Math.max(0, scale)),
        (values, row) -> {
          if (!values.isFiniteDecimal(row)) {
            return true;
          }
          if (scale >= 0 && scale <= precision) {
            return values.hasDigits(row, precision - scale, scale);
          }
          BigDecimal value = values.decimalAt(row).stripTrailingZeros();
          return value.signum() == 0
              || (value.scale() <= scale && value.precision() - value.scale() <= precision - scale);
        },
        Map.of(
            Loss.Round,
                (values, row, into) ->
                    into.setDecimal(values.decimalAt(row).setScale(scale, RoundingMode.HALF_UP)),
            Loss.Truncate,
                (values, row, into) ->
                    into.setDecimal(values.decimalAt(row).setScale(scale, RoundingMode.DOWN))));
  }

  public static ValueRule finiteDecimal() {
    return new ValueRule("a value that is NaN or infinite", ColumnVector::isFiniteDecimal);
  }

  /** The limits of a money type, which stores a decimal as a whole number of its smallest unit. */
  public static List<ValueRule> money(ColumnType type, long leastUnits, long mostUnits) {
    BigDecimal least = BigDecimal.valueOf(leastUnits, type.scale());
    BigDecimal most = BigDecimal.valueOf(mostUnits, type.scale());
    return List.of(
        finiteDecimal(),
        digits(type.length(), type.scale()),
        new ValueRule(
            "a value that is outside " + least + " to " + most,
            (values, row) ->
                values.decimalAt(row).compareTo(least) >= 0
                    && values.decimalAt(row).compareTo(most) <= 0));
  }

  public static ValueRule finiteFloat() {
    return new ValueRule(
        "a value that is NaN or infinite", (values, row) -> Double.isFinite(values.doubleAt(row)));
  }

  public static ValueRule singlePrecision() {
    return new ValueRule(
        "a value that needs more than single precision",
        (values, row) -> Double.compare((float) values.doubleAt(row), values.doubleAt(row)) == 0,
        // A value that is too large for a float is left unchanged, so it is refused, not made
        // infinite.
        Map.of(
            Loss.Round,
            (values, row, into) -> {
              double value = values.doubleAt(row);
              into.setDouble(Float.isInfinite((float) value) ? value : (float) value);
            }));
  }

  public static ValueRule maxLength(int length, ColumnType.LengthUnit unit) {
    int perFourBytes = unit == ColumnType.LengthUnit.UTF16_UNITS ? 2 : 1;
    return new ValueRule(
        "a value that is longer than " + length + " characters",
        (values, row) ->
            values.length(row) <= length
                || bytesOfFirst(length, perFourBytes, values, row) == values.length(row),
        Map.of(
            Loss.Truncate,
            (values, row, into) ->
                into.setBytes(
                    values.bytes(),
                    values.start(row),
                    bytesOfFirst(length, perFourBytes, values, row))));
  }

  public static ValueRule maxBytes(int length) {
    return new ValueRule(
        "a value that is longer than " + length + " bytes",
        (values, row) -> values.length(row) <= length,
        cutTo(length));
  }

  /** For binary columns of a fixed length, which pad shorter values with zeros. */
  public static ValueRule exactBytes(int length) {
    return new ValueRule(
        "a value that is not exactly " + length + " bytes long",
        (values, row) -> values.length(row) == length,
        cutTo(length));
  }

  private static Map<Loss, Change> cutTo(int length) {
    return Map.of(
        Loss.Truncate,
        (values, row, into) ->
            into.setBytes(values.bytes(), values.start(row), Math.min(length, values.length(row))));
  }

  public static ValueRule noNulCharacter() {
    return new ValueRule(
        "a value that holds the character U+0000",
        (values, row) -> {
          byte[] bytes = values.bytes();
          for (int at = values.start(row), end = at + values.length(row); at < end; at++) {
            if (bytes[at] == 0) {
              return false;
            }
          }
          return true;
        });
  }

  /** For text that goes into a CHAR column, which pads values with spaces. */
  static ValueRule noTrailingSpace() {
    return new ValueRule(
        "a value that ends in a space, which could not be told from padding",
        (values, row) -> values.unpaddedLength(row) == values.length(row),
        Map.of(
            Loss.Truncate,
            (values, row, into) ->
                into.setBytes(values.bytes(), values.start(row), values.unpaddedLength(row))));
  }

  public static ValueRule fractionDigits(int digits) {
    return multipleOf(
        IntMath.pow(10, 9 - digits),
        "a value that has more than " + digits + " fractional digits of a second");
  }

  /** A time or timestamp must be a multiple of {@code tickNanos}, a divisor of a minute. */
  public static ValueRule multipleOf(long tickNanos, String badValue) {
    return new ValueRule(
        badValue,
        (values, row) -> values.isInfinite(row) || nanoOfMinute(values, row) % tickNanos == 0,
        Map.of(
            Loss.Round,
                (values, row, into) ->
                    setNanoOfMinute(
                        values,
                        row,
                        (nanoOfMinute(values, row) + tickNanos / 2) / tickNanos * tickNanos,
                        into),
            Loss.Truncate,
                (values, row, into) ->
                    setNanoOfMinute(
                        values, row, nanoOfMinute(values, row) / tickNanos * tickNanos, into)));
  }

  public static long nanoOfMinute(ColumnVector values, int row) {
    return Math.floorMod(values.longAt(row), 60L) * NANOS_PER_SECOND + values.nanosAt(row);
  }

  public static void setNanoOfMinute(ColumnVector values, int row, long nanos, ColumnVector into) {
    long minute = Math.floorDiv(values.longAt(row), 60) * 60;
    into.setTime(
        minute + nanos / NANOS_PER_SECOND,
        (int) (nanos % NANOS_PER_SECOND),
        values.offsetMinutesAt(row));
  }

  /** Both the first and the last day are allowed. */
  public static ValueRule dateBetween(LocalDate first, LocalDate last) {
    return new ValueRule(
        "a value that is outside " + first + " to " + last,
        between(first.toEpochDay(), last.toEpochDay()).test);
  }

  /** Any time on the first or the last day is allowed. */
  public static ValueRule timestampBetween(LocalDate first, LocalDate last) {
    return new ValueRule(
        "a value that is outside " + first + " to " + last,
        between(first.toEpochDay() * 86_400, last.toEpochDay() * 86_400 + 86_399).test);
  }

  public static ValueRule beforeHour24() {
    return new ValueRule("a value that is 24:00", between(0, 86_399).test);
  }

  /** For a column that keeps an instant and forgets its offset. */
  public static ValueRule inUtc() {
    return new ValueRule(
        "a value that has an offset from UTC, which would be lost",
        (values, row) -> values.offsetMinutesAt(row) == 0,
        Map.of(
            Loss.DropOffset,
            (values, row, into) -> into.setTime(values.longAt(row), values.nanosAt(row), 0)));
  }

  /**
   * How many bytes the first characters of a UTF-8 text take. A four-byte character counts as
   * {@code perFourBytes} characters.
   */
  private static int bytesOfFirst(int characters, int perFourBytes, ColumnVector values, int row) {
    byte[] bytes = values.bytes();
    int start = values.start(row);
    int count = 0;
    for (int at = 0; at < values.length(row); at++) {
      int lead = bytes[start + at];
      count += (lead & 0xF8) == 0xF0 ? perFourBytes : (lead & 0xC0) == 0x80 ? 0 : 1;
      if (count > characters) {
        return at;
      }
    }
    return values.length(row);
  }
}
