package io.tableferry.testkit.tds.values;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Strings;
import com.google.common.math.LongMath;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Dates and times on the proleptic Gregorian calendar, counted in ticks of 100 nanoseconds. */
public final class Temporals {
  public static final long SECOND = 10_000_000L;
  public static final long MINUTE = 60 * SECOND;
  public static final long DAY = 1440 * MINUTE;
  public static final long YEAR_1900 = 693_595 * DAY;

  private static final long SECONDS_BEFORE_1970 = 62_135_596_800L;
  private static final long YEAR_10000 = 3_652_059 * DAY;
  private static final Pattern TEXT =
      Pattern.compile(
          "(?:(\\d{4})-?(\\d\\d)-?(\\d\\d))?[ T]?"
              + "(?:(\\d\\d?):(\\d\\d)(?::(\\d\\d)(?:\\.(\\d{1,9}))?)?)? ?(Z|[+-]\\d\\d:\\d\\d)?");

  private Temporals() {}

  /** The smallest step, in ticks, of a time with {@code scale} digits after the decimal point. */
  public static long unit(int scale) {
    return LongMath.pow(10, 7 - scale);
  }

  /** Ticks since the start of year 1, in UTC. */
  public static long ticks(OffsetDateTime value) {
    return (value.toEpochSecond() + SECONDS_BEFORE_1970) * SECOND + value.getNano() / 100;
  }

  public static int offsetMinutes(OffsetDateTime value) {
    return value.getOffset().getTotalSeconds() / 60;
  }

  public static OffsetDateTime of(long ticks, int offsetMinutes) {
    ZoneOffset offset =
        offsetMinutes == 0 ? ZoneOffset.UTC : ZoneOffset.ofTotalSeconds(60 * offsetMinutes);
    long seconds = Math.floorDiv(ticks, SECOND) - SECONDS_BEFORE_1970;
    int nanos = (int) Math.floorMod(ticks, SECOND) * 100;
    return LocalDateTime.ofEpochSecond(seconds, nanos, offset).atOffset(offset);
  }

  /** The time of day in datetime's own unit, a three-hundredth of a second. */
  public static long toThreeHundredths(long ticksOfDay) {
    return (ticksOfDay * 3 + 50_000) / 100_000;
  }

  public static long fromThreeHundredths(long count) {
    return (count * 100_000 + 1) / 3;
  }

  /** Rounds as the server does, and refuses what is outside the type's range. */
  static OffsetDateTime fit(OffsetDateTime value, SqlType type) {
    int offset = offsetMinutes(value);
    long local = ticks(value) + offset * MINUTE;
    long time = Math.floorMod(local, DAY);
    long fitted =
        switch (type.kind()) {
          case DATE -> local - time;
          case TIME -> YEAR_1900 + round(time, unit(type.scale())) % DAY;
          case SMALLDATETIME -> round(local, MINUTE);
          case DATETIME -> local - time + fromThreeHundredths(toThreeHundredths(time));
          default -> round(local, unit(type.scale()));
        };
    int kept = type.kind() == Kind.DATETIMEOFFSET ? offset : 0;
    long utc = fitted - kept * MINUTE;
    boolean small = type.kind() == Kind.SMALLDATETIME;
    long first = small ? YEAR_1900 : type.kind() == Kind.DATETIME ? YEAR_1900 - 53_690 * DAY : 0;
    long end = small ? YEAR_1900 + 65_536 * DAY : YEAR_10000;
    if (Math.min(fitted, utc) < first || Math.max(fitted, utc) >= end || Math.abs(kept) > 840) {
      throw new SqlError(
          242,
          "The conversion to a "
              + type.kind().sqlName()
              + " data type resulted in an out-of-range value.");
    }
    return fitted == local && kept == offset ? value : of(utc, kept);
  }

  private static long round(long ticks, long unit) {
    return Math.floorDiv(ticks + unit / 2, unit) * unit;
  }

  /** Reads the ISO forms only. */
  static OffsetDateTime parse(String text, SqlType type) {
    Matcher parts = TEXT.matcher(text.strip());
    boolean old = type.kind() == Kind.DATETIME || type.kind() == Kind.SMALLDATETIME;
    try {
      if (!parts.matches()) {
        throw new DateTimeException("no ISO form");
      }
      String fraction = requireNonNullElse(parts.group(7), "");
      if (old && (fraction.length() > 3 || parts.group(8) != null)) {
        throw new DateTimeException("more than datetime reads");
      }
      return OffsetDateTime.of(
          part(parts, 1, 1900),
          part(parts, 2, 1),
          part(parts, 3, 1),
          part(parts, 4, 0),
          part(parts, 5, 0),
          part(parts, 6, 0),
          Integer.parseInt(Strings.padEnd(fraction, 9, '0')),
          parts.group(8) == null ? ZoneOffset.UTC : ZoneOffset.of(parts.group(8)));
    } catch (DateTimeException e) {
      throw new SqlError(
          241, "Conversion failed when converting date and/or time from character string.");
    }
  }

  private static int part(Matcher parts, int group, int absent) {
    String digits = parts.group(group);
    return digits == null ? absent : Integer.parseInt(digits);
  }

  /** Style 121 is also the default for the newer types. Style 120 has no fraction of a second. */
  static String format(OffsetDateTime value, SqlType type, int style) {
    boolean old = type.kind() == Kind.DATETIME || type.kind() == Kind.SMALLDATETIME;
    if (style == 126 && old) {
      // ISO 8601, which leaves out a fraction that is zero.
      return format(value, type, 121).replace(' ', 'T').replace(".000", "");
    } else if (style != 120 && style != 121 && (old || style != Conversions.NO_STYLE)) {
      throw SqlError.unknown("this style of " + type.kind().sqlName() + " as text; use 121");
    }
    int digits = style == 120 ? 0 : old ? 3 : type.scale();
    String fraction =
        BigDecimal.valueOf(value.getNano(), 9)
            .setScale(digits, old && digits > 0 ? RoundingMode.HALF_UP : RoundingMode.DOWN)
            .toPlainString()
            .substring(1);
    String date = value.toLocalDate().toString();
    String time = DateTimeFormatter.ISO_LOCAL_TIME.format(value.withNano(0)) + fraction;
    return switch (type.kind()) {
      case DATE -> date;
      case TIME -> time;
      case DATETIMEOFFSET ->
          date + " " + time + " " + value.getOffset().getId().replace("Z", "+00:00");
      default -> date + " " + time;
    };
  }
}
