package io.tableferry.worker.engine.postgres;

import java.util.HashSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a column's values have the labels of enums. Domains make no difference. */
enum EnumLabels {
  NONE,
  /** The value is one. */
  PLAIN,
  ARRAY,
  /**
   * In a composite, a range or an array of arrays. They are not picked out, so any new label is a
   * gap.
   */
  DEEP;

  /** The server quotes an element that is empty, spelt NULL, or has any of these signs. */
  private static final Pattern ELEMENT = Pattern.compile("\"((?:[^\"\\\\]|\\\\.)*+)\"|[^{},]+");

  private static final Pattern ESCAPE = Pattern.compile("\\\\(.)");

  Set<String> in(String value) {
    return switch (this) {
      case NONE, DEEP -> Set.of();
      case PLAIN -> Set.of(value);
      case ARRAY -> elements(value);
    };
  }

  private static Set<String> elements(String array) {
    Set<String> labels = new HashSet<>();
    // Bounds may come first.
    Matcher element = ELEMENT.matcher(array).region(array.indexOf('{'), array.length());
    while (element.find()) {
      if (element.group(1) != null) {
        labels.add(ESCAPE.matcher(element.group(1)).replaceAll("$1"));
      } else if (!element.group().equals("NULL")) {
        labels.add(element.group());
      }
    }
    return labels;
  }
}
