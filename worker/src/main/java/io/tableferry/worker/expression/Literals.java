package io.tableferry.worker.expression;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import io.tableferry.worker.model.ColumnMapping.Pair;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType.Family;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Rewrites dates, times and UUIDs in the forms that no setting of a session can misread. */
final class Literals {
  private static final Pattern MOMENT =
      Pattern.compile(
          "(?:(?<year>\\d{4})(?<dash>-?)(?<month>\\d\\d)\\k<dash>(?<day>\\d\\d))?(?<gap>[ T-])?"
              + "(?:(?<hour>\\d\\d)[:.](?<minute>\\d\\d)(?:[:.](?<second>\\d\\d)(?:\\.(?<fraction>\\d{1,12}))?)?)?"
              + "(?: ?(?<offset>Z|[-+]\\d\\d(?::\\d\\d)?))?");
  private static final Pattern UUID =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){4}\\p{XDigit}{8}");

  private Literals() {}

  /** SQL Server's old types, which round to 1/300 of a second or to a minute. */
  static boolean isCoarse(Column column) {
    return column.declaration().matches("(small)?datetime");
  }

  /** The constant as a value of this column's type. */
  static String of(Scope scope, String text, Pair column) {
    Family family = column.source().type().family();
    if (family == Family.UUID) {
      Refusal.unless(UUID.matcher(text).matches(), "this UUID");
      return Sql.text(Ascii.toLowerCase(text));
    }
    Matcher parts = MOMENT.matcher(text);
    // SQL Server takes no conversion from text to a date in a formula that is stored.
    Refusal.unless(
        family != Family.BYTES
            && parts.matches()
            && (parts.group("year") == null) == (family == Family.TIME)
            && (parts.group("hour") != null
                || (parts.group("gap") == null && family != Family.TIME))
            && (parts.group("offset") != null) == (family == Family.TIMESTAMP_TZ)
            && !(scope.toTSql() && scope.use == Scope.Use.FORMULA),
        "this date or time");
    try {
      return Sql.text(moment(parts, family, column));
    } catch (DateTimeException e) {
      throw Refusal.differs("this date or time");
    }
  }

  private static String moment(Matcher parts, Family family, Pair column) {
    String fraction = Strings.nullToEmpty(parts.group("fraction")).replaceFirst("0+$", "");
    LocalTime time =
        LocalTime.of(number(parts, "hour"), number(parts, "minute"), number(parts, "second"));
    for (Column side : List.of(column.source(), column.target())) {
      Refusal.unless(
          fraction.length() <= (isCoarse(side) ? 0 : side.type().scale())
              && (time.getSecond() == 0 || !side.declaration().equals("smalldatetime"))
              && (family != Family.DATE || time.equals(LocalTime.MIDNIGHT)),
          "a time that the column rounds");
    }
    String clock =
        DateTimeFormatter.ISO_LOCAL_TIME.format(time) + (fraction.isEmpty() ? "" : "." + fraction);
    if (family == Family.TIME) {
      return clock;
    }
    LocalDate date =
        LocalDate.of(number(parts, "year"), number(parts, "month"), number(parts, "day"));
    Refusal.unless(
        date.getYear() >= 1
            && (!isCoarse(column.target()) || (date.getYear() >= 1900 && date.getYear() < 2079)),
        "a date in this year");
    // In most European languages, SQL Server reads 2020-01-02 as a datetime of February 1.
    Refusal.unless(
        !isCoarse(column.source())
            || parts.group("dash").isEmpty()
            || "T".equals(parts.group("gap"))
            || date.getDayOfMonth() > 12
            || date.getDayOfMonth() == date.getMonthValue(),
        "a date that depends on the session's language");
    if (family == Family.DATE) {
      return date.toString();
    }
    String offset = parts.group("offset");
    return date + "T" + clock + (offset == null ? "" : ZoneOffset.of(offset).getId());
  }

  private static int number(Matcher parts, String group) {
    return parts.group(group) == null ? 0 : Integer.parseInt(parts.group(group));
  }
}
