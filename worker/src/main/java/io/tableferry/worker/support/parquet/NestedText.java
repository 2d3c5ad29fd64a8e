package io.tableferry.worker.support.parquet;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Family;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Writes a nested value as JSON or as a PostgreSQL array. For an array, the text is the one that
 * the server gives back, since the checksum compares the two.
 */
final class NestedText {
  private static final Pattern NEEDS_QUOTES = Pattern.compile("[{},\"\\\\\\s]|\\A(?i:null)?\\z");
  private static final Pattern BEYOND_ARRAYS = Pattern.compile("^([+-]\\d|0000)|\\.\\d{7}");

  /** A value that is not nested and not NULL. */
  record Leaf(ColumnType type, String text) {
    boolean finite() {
      return Character.isDigit(text.charAt(text.length() - 1));
    }
  }

  /** A value cannot be written exactly. The message is a noun phrase, and quotes no value. */
  static final class Inexact extends RuntimeException {
    private static final long serialVersionUID = 1;

    Inexact(String badValue) {
      super(badValue, null, false, false);
    }
  }

  private NestedText() {}

  static String json(@Nullable Object value) {
    if (value instanceof List<?> list) {
      return list.stream().map(NestedText::json).collect(joining(",", "[", "]"));
    }
    if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(entry -> quoted(String.valueOf(entry.getKey())) + ":" + json(entry.getValue()))
          .collect(joining(",", "{", "}"));
    }
    if (!(value instanceof Leaf leaf)) {
      return "null";
    }
    return switch (leaf.type().family()) {
      case BOOLEAN, INTEGER, DECIMAL -> leaf.text();
      case FLOAT -> leaf.finite() ? leaf.text() : quoted(leaf.text());
      default -> quoted(leaf.text());
    };
  }

  private static String quoted(String text) {
    return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
  }

  /**
   * Whether PostgreSQL stores such elements in this array type unchanged, or else refuses them. It
   * would silently round or cut them in other types.
   */
  static boolean fits(Column element, String arrayType) {
    ColumnType type = element.type();
    String names =
        switch (type.family()) {
          case BOOLEAN -> "boolean";
          case INTEGER -> "smallint|integer|bigint|numeric(\\(\\d+,0\\))?";
          case DECIMAL -> "numeric(\\(\\d+," + type.scale() + "\\))?";
          case FLOAT -> type.kind() == ColumnType.Kind.REAL ? "real" : "double precision";
          case TEXT -> "text|character varying";
          case BYTES -> "bytea";
          case UUID -> "uuid";
          case DATE -> "date";
          case TIME -> "time(\\(6\\))? without time zone";
          case TIMESTAMP -> "timestamp(\\(6\\))? without time zone";
          case TIMESTAMP_TZ -> "timestamp(\\(6\\))? with time zone";
        };
    return element.declaration().equals(ParquetFile.NO_TYPE)
        || arrayType.matches("(" + names + ")\\[]");
  }

  static String array(Object list) {
    List<Integer> unused = dimensions(list);
    return element(list);
  }

  private static List<Integer> dimensions(@Nullable Object value) {
    List<Integer> sizes = new ArrayList<>();
    if (value instanceof List<?> list) {
      List<List<Integer>> inner = list.stream().map(NestedText::dimensions).distinct().toList();
      if (inner.size() > 1 || inner.stream().anyMatch(each -> each.contains(0))) {
        throw new Inexact("a list of lists that are empty or differ in length");
      }
      sizes.add(list.size());
      inner.forEach(sizes::addAll);
    }
    return sizes;
  }

  private static String element(@Nullable Object value) {
    if (value instanceof List<?> list) {
      return list.stream().map(NestedText::element).collect(joining(",", "{", "}"));
    }
    if (!(value instanceof Leaf leaf)) {
      return "NULL";
    }
    String text =
        switch (leaf.type().family()) {
          case BOOLEAN -> leaf.text().substring(0, 1);
          case FLOAT -> leaf.finite() ? floatElement(leaf) : leaf.text();
          case DATE, TIME, TIMESTAMP, TIMESTAMP_TZ -> timeElement(leaf);
          default -> leaf.text();
        };
    return NEEDS_QUOTES.matcher(text).find()
        ? '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"'
        : text;
  }

  private static String timeElement(Leaf leaf) {
    if (BEYOND_ARRAYS.matcher(leaf.text()).find()) {
      throw new Inexact(
          "an element that is finer than microseconds, or outside the years 1 to 9999");
    }
    String text = leaf.text().replace('T', ' ');
    return leaf.type().family() == Family.TIMESTAMP_TZ ? text.replace("Z", "+00") : text;
  }

  private static String floatElement(Leaf leaf) {
    BigDecimal number = new BigDecimal(leaf.text()).stripTrailingZeros();
    int exponent = number.precision() - number.scale() - 1;
    if (exponent >= -4 && exponent < (leaf.type().kind() == ColumnType.Kind.REAL ? 6 : 15)) {
      return leaf.text().equals("-0.0") ? "-0" : number.toPlainString();
    }
    return String.format(
        Locale.ROOT, "%se%+03d", number.scaleByPowerOfTen(-exponent).toPlainString(), exponent);
  }
}
