package io.tableferry.worker.cli;

import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Kind;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.EnumSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds a type that holds every value of a text column unchanged. In doubt, the type is text. */
final class ProposedType {
  static final ColumnType TEXT = ColumnType.of(Kind.VARCHAR);

  /** No leading zero, plus or minus zero. Twelve digits or more are a code, such as a barcode. */
  private static final Pattern NUMBER =
      Pattern.compile("(?!-0(?:\\.0*)?$)-?(0|[1-9]\\d{0,10})(?:\\.(\\d{1,18}))?");

  /** In much of Europe, 1.000 is a thousand. */
  private static final Pattern MAY_BE_THOUSANDS = Pattern.compile("-?[1-9]\\d{0,2}\\.\\d{3}");

  private static final String DAY = "(?!0000)\\d{4}-\\d\\d-\\d\\d";
  private static final Pattern DATE = Pattern.compile(DAY);
  private static final Pattern TIMESTAMP =
      Pattern.compile(DAY + "[T ]\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?");

  private final Set<Kind> kinds = EnumSet.noneOf(Kind.class);
  private int digits;
  private int minScale = Integer.MAX_VALUE;
  private int maxScale;
  private boolean padded;
  private boolean surelyFraction;

  void add(String value) {
    if (!kinds.contains(Kind.VARCHAR)) {
      kinds.add(kindOf(value));
    }
  }

  private Kind kindOf(String value) {
    Matcher number = NUMBER.matcher(value);
    if (number.matches()) {
      int scale = number.group(2) == null ? 0 : number.group(2).length();
      digits = Math.max(digits, number.group(1).length());
      minScale = Math.min(minScale, scale);
      maxScale = Math.max(maxScale, scale);
      padded |= scale > 1 && value.endsWith("0");
      surelyFraction |= scale > 0 && !MAY_BE_THOUSANDS.matcher(value).matches();
      return Kind.DECIMAL;
    }
    try {
      if (DATE.matcher(value).matches()) {
        LocalDate unused = LocalDate.parse(value);
        return Kind.DATE;
      } else if (TIMESTAMP.matcher(value).matches()) {
        LocalDateTime unused = LocalDateTime.parse(value.replace(' ', 'T'));
        return Kind.TIMESTAMP;
      }
    } catch (DateTimeException e) {
      return Kind.VARCHAR;
    }
    return value.equalsIgnoreCase("true") || value.equalsIgnoreCase("false")
        ? Kind.BOOLEAN
        : Kind.VARCHAR;
  }

  ColumnType type() {
    Kind kind = kinds.size() == 1 ? kinds.iterator().next() : Kind.VARCHAR;
    return switch (kind) {
      case DECIMAL -> number();
      case TIMESTAMP -> ColumnType.temporal(kind, 6);
      default -> ColumnType.of(kind);
    };
  }

  private ColumnType number() {
    if (maxScale == 0) {
      return ColumnType.of(digits <= 9 ? Kind.INTEGER : Kind.BIGINT);
    }
    // The versions 1.1 and 1.10 would become one number.
    return !surelyFraction || (padded && minScale != maxScale)
        ? TEXT
        : ColumnType.decimal(Math.max(18, digits + maxScale), maxScale);
  }
}
