package io.tableferry.worker.support.csv;

import java.math.BigDecimal;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses numbers that use exactly the given decimal and thousands separators. */
final class NumberText {
  private final char point;
  private final String thousands;
  private final Pattern number;

  NumberText(char point, String thousands) {
    this.point = point;
    this.thousands = thousands;
    String whole =
        thousands.isEmpty()
            ? "\\d+"
            : "(?:[1-9]\\d{0,2}(?:%s\\d{3})++|\\d+)".formatted(Pattern.quote(thousands));
    number =
        Pattern.compile(
            "[-+]?(?:%1$s(?:%2$s\\d*)?|%2$s\\d+)(?:[eE][-+]?\\d{1,3})?"
                .formatted(whole, Pattern.quote(String.valueOf(point))));
  }

  /** Returns null if the text is not a number. */
  @Nullable BigDecimal parse(String text) {
    if (!number.matcher(text).matches()) {
      return null;
    }
    return new BigDecimal(
        (thousands.isEmpty() ? text : text.replace(thousands, "")).replace(point, '.'));
  }
}
