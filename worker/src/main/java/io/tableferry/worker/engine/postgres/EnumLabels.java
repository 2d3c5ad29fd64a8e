package io.tableferry.worker.engine.postgres;

import java.util.HashSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where enum labels occur in a column's values. A domain counts as its base type. */
enum EnumLabels {
  NONE,
  /** The whole value is a label. */
  PLAIN,
  /** The value is an array of labels. */
  ARRAY,
  /**
   * Labels are nested in a composite, a range or an array of arrays. Such values are not parsed, so
   * any new label of the enum counts as a gap.
   */
  DEEP;

  /**
   * One element of an array's text. The server quotes an element that is empty, reads NULL, or has
   * braces, commas, quotes, backslashes or white space.
   */
  private static final Pattern ELEMENT = Pattern.compile("\"((?:[^\"\\\\]|\\\\.)*+)\"|[^{},]+");

  private static final Pattern ESCAPE = Pattern.compile("\\\\(.)");

  /** The labels that a value uses. */
  Set<String> in(String value) {
    return switch (this) {
      case NONE, DEEP -> Set.of();
      case PLAIN -> Set.of(value);
      case ARRAY -> elements(value);
    };
  }

  private static Set<String> elements(String array) {
    Set<String> labels = new HashSet<>();
    // The text may start with the array's bounds, as in [0:1]={a,b}.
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
