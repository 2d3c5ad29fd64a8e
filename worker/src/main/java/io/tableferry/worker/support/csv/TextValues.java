package io.tableferry.worker.support.csv;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.primitives.Longs;
import io.tableferry.api.Loss;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Parses a field strictly as its column's type. A field that does not parse exactly is marked as
 * unparsed or altered. The spec's allowed losses decide later what happens to it.
 */
public final class TextValues {
  /** A longer number, date or UUID would be slow to parse, and would fit no column. */
  private static final int MAX_SCALAR_CHARS = 2000;

  private static final Pattern UUID_TEXT =
      Pattern.compile("\\{?(\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12})}?");
  private static final Pattern HEX_PREFIX = Pattern.compile("^(0[xX]|\\\\x)");
  private static final Map<String, Double> NOT_FINITE =
      Map.of(
          "nan",
          Double.NaN,
          "inf",
          Double.POSITIVE_INFINITY,
          "infinity",
          Double.POSITIVE_INFINITY,
          "-inf",
          Double.NEGATIVE_INFINITY,
          "-infinity",
          Double.NEGATIVE_INFINITY);
  private static final String NO_NUMBER =
      "a value that is not a number (see files.decimalSeparator, thousandsSeparator and nullText)";

  private static final List<ChronoField> TIME_FIELDS =
      Stream.of(ChronoField.values()).filter(ChronoField::isTimeBased).toList();

  private final TextOptions options;

  public TextValues(TextOptions options) {
    this.options = options;
  }

  /** The field must not be NULL. Unless its type is text, it must have no spaces around it. */
  public void set(ColumnType type, String field, ColumnVector into) {
    if (field.length() > MAX_SCALAR_CHARS
        && type.family() != ColumnType.Family.TEXT
        && type.family() != ColumnType.Family.BYTES) {
      into.setUnparsed(field, "a value that is far too long for its type");
      return;
    }
    switch (type.family()) {
      case TEXT -> into.setText(field);
      case BOOLEAN -> bool(field, into);
      case INTEGER -> integer(field, into);
      case DECIMAL -> decimal(field, into);
      case FLOAT -> floating(field, type.kind() == ColumnType.Kind.REAL, into);
      case BYTES -> bytes(field, into);
      case UUID -> uuid(field, into);
      case TIME -> time(field, into);
      case DATE, TIMESTAMP, TIMESTAMP_TZ -> dated(field, type.family(), into);
    }
  }

  private static void bool(String field, ColumnVector into) {
    switch (Ascii.toLowerCase(field)) {
      case "true", "t", "yes", "y", "1" -> into.setLong(1);
      case "false", "f", "no", "n", "0" -> into.setLong(0);
      default -> into.setUnparsed(field, "a value that is neither true nor false");
    }
  }

  private void integer(String field, ColumnVector into) {
    Long plain = Longs.tryParse(field);
    if (plain != null) {
      into.setLong(plain);
      return;
    }
    BigDecimal number = options.numbers.parse(field);
    // Accept 1.0, which pandas writes for the integer 1. Without a decimalSeparator, refuse three
    // decimals: 1.000 is a thousand in much of Europe.
    if (number == null || (number.scale() == 3 && options.spec.decimalSeparator() == null)) {
      into.setUnparsed(
          field,
          "a value that is not a whole number (see files.decimalSeparator, thousandsSeparator and nullText)");
      return;
    }
    BigInteger whole = number.toBigInteger();
    if (whole.bitLength() >= Long.SIZE) {
      into.setUnparsed(field, "a value that is beyond 64 bits");
      return;
    }
    into.setLong(whole.longValue());
    if (new BigDecimal(whole).compareTo(number) != 0) {
      into.markAltered(field, "a value that has a fraction", Loss.Truncate);
    }
  }

  private void decimal(String field, ColumnVector into) {
    BigDecimal number = options.numbers.parse(field);
    if (number == null) {
      into.setUnparsed(field, NO_NUMBER);
    } else {
      into.setDecimal(number);
    }
  }

  /** The nearest float counts as exact if it agrees with every digit in the text. */
  private void floating(String field, boolean real, ColumnVector into) {
    BigDecimal number = options.numbers.parse(field);
    if (number == null) {
      Double special = NOT_FINITE.get(Ascii.toLowerCase(field));
      if (special == null) {
        into.setUnparsed(field, NO_NUMBER);
      } else {
        into.setDouble(special);
      }
      return;
    }
    double value =
        real ? Float.parseFloat(number.toString()) : Double.parseDouble(number.toString());
    if (Double.isInfinite(value)) {
      into.setUnparsed(field, "a value that is too large");
      return;
    }
    into.setDouble(number.signum() == 0 && field.startsWith("-") ? -0.0 : value);
    boolean surely = number.precision() <= (real ? 6 : 15) && Math.abs(value) >= Float.MIN_NORMAL;
    if (!surely && !hasDigitsOf(value, number.stripTrailingZeros())) {
      into.markAltered(field, "a value that has more digits than a float", Loss.Round);
    }
  }

  /** The last digit may be off by less than one, because programs round it differently. */
  private static boolean hasDigitsOf(double value, BigDecimal number) {
    return number.signum() == 0
        || new BigDecimal(value).subtract(number).abs().compareTo(number.ulp()) < 0;
  }

  private static void bytes(String field, ColumnVector into) {
    try {
      into.setBytes(HexFormat.of().parseHex(HEX_PREFIX.matcher(field).replaceFirst("")));
    } catch (IllegalArgumentException e) {
      into.setUnparsed(field, "a value that is not pairs of hex digits");
    }
  }

  private static void uuid(String field, ColumnVector into) {
    Matcher uuid = UUID_TEXT.matcher(field);
    if (uuid.matches()) {
      into.setBytes(HexFormat.of().parseHex(uuid.group(1).replace("-", "")));
    } else {
      into.setUnparsed(field, "a value that is not a UUID");
    }
  }

  private void time(String field, ColumnVector into) {
    try {
      LocalTime time = LocalTime.parse(field, options.times);
      into.setTime(time.toSecondOfDay(), time.get(ChronoField.NANO_OF_SECOND), 0);
    } catch (DateTimeException e) {
      into.setUnparsed(field, "a value that is not a time such as 23:59:59");
    }
  }

  private void dated(String field, ColumnType.Family family, ColumnVector into) {
    boolean dateOnly = family == ColumnType.Family.DATE;
    TemporalAccessor parsed =
        parse(
            field,
            dateOnly && options.spec.timestampFormat() != null
                ? options.dates
                : options.timestamps);
    LocalDate date = parsed == null ? null : parsed.query(TemporalQueries.localDate());
    if (parsed == null || date == null) {
      into.setUnparsed(
          field,
          dateOnly
              ? "a value that is not a date as files.dateFormat has it, by default 2024-12-31"
              : "a value that is not a timestamp as files.dateFormat or timestampFormat has it, by default 2024-12-31 23:59:59");
      return;
    }
    LocalTime clock = parsed.query(TemporalQueries.localTime());
    // Refuse an incomplete time, as from the pattern HH:mm:SS. It would otherwise become midnight.
    if (clock == null && TIME_FIELDS.stream().anyMatch(parsed::isSupported)) {
      into.setUnparsed(
          field,
          "a value that has a time that its format in files does not read in full (hours are HH, minutes mm, seconds ss and their fraction SSS)");
      return;
    }
    LocalTime time = requireNonNullElse(clock, LocalTime.MIN);
    ZoneOffset offset = parsed.query(TemporalQueries.offset());
    if (dateOnly) {
      into.setLong(date.toEpochDay());
      if (!time.equals(LocalTime.MIN)) {
        into.markAltered(field, "a value that has a time of day", Loss.Truncate);
      }
    } else if (family == ColumnType.Family.TIMESTAMP) {
      ZoneOffset shift = requireNonNullElse(offset, ZoneOffset.UTC);
      into.setTime(date.toEpochSecond(time, shift), time.get(ChronoField.NANO_OF_SECOND), 0);
      if (!shift.equals(ZoneOffset.UTC)) {
        into.markAltered(
            field, "a value that has an offset from UTC, which would be lost", Loss.DropOffset);
      }
    } else if (offset == null || offset.getTotalSeconds() % 60 != 0) {
      into.setUnparsed(
          field, "a value that has no offset from UTC in hours and minutes, such as Z or +01:00");
    } else {
      into.setTime(
          date.toEpochSecond(time, offset),
          time.get(ChronoField.NANO_OF_SECOND),
          offset.getTotalSeconds() / 60);
    }
  }

  private static @Nullable TemporalAccessor parse(String field, DateTimeFormatter format) {
    try {
      return format.parse(field);
    } catch (DateTimeException e) {
      return null;
    }
  }
}
