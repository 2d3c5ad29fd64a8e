package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.TypeMapping;
import io.tableferry.worker.spi.TypeMapping.Sizes;
import io.tableferry.worker.spi.TypeText;
import java.util.List;
import java.util.Optional;
import java.util.function.IntSupplier;
import java.util.stream.Stream;

/** Parses the declaration of a built-in type, and rewrites it as format_type would print it. */
public final class PostgresDeclarations {
  private static final int MAX_DIGITS = 1000;
  private static final int MAX_REAL_BITS = 24;
  private static final int MAX_DOUBLE_BITS = 53;
  private static final List<String> INTERVALS =
      Stream.of(
              "year",
              "month",
              "day",
              "hour",
              "minute",
              "second",
              "year to month",
              "day to hour",
              "day to minute",
              "day to second",
              "hour to minute",
              "hour to second",
              "minute to second")
          .map(fields -> "interval " + fields)
          .toList();

  private PostgresDeclarations() {}

  /**
   * Returns empty unless the text is one built-in type that can be written to, with valid sizes.
   */
  public static Optional<Column> parse(
      String name, String declaration, boolean nullable, IntSupplier moneyScale) {
    return TypeText.parse(declaration)
        .map(PostgresDeclarations::withoutFloatBits)
        .flatMap(
            text ->
                PostgresTypes.TABLE
                    .named(INTERVALS.contains(text.name()) ? "interval" : text.name())
                    .filter(
                        mapping -> PostgresTypes.writable(mapping) && acceptsSizes(mapping, text))
                    .map(mapping -> column(name, nullable, mapping, text, moneyScale)));
  }

  private static TypeText withoutFloatBits(TypeText text) {
    int bits = text.size(0, 0);
    return text.name().equals("float")
            && text.sizes().size() == 1
            && within(bits, 1, MAX_DOUBLE_BITS)
        ? new TypeText(bits <= MAX_REAL_BITS ? "float4" : "float8", List.of(), text.array())
        : text;
  }

  private static boolean acceptsSizes(TypeMapping mapping, TypeText text) {
    int count = text.sizes().size();
    if (count == 0) {
      return !text.name().equals("bpchar"); // bare bpchar has any length, unlike character(1)
    }
    int first = text.size(0, 0);
    return switch (mapping.sizes()) {
      case NONE -> false;
      case LENGTH -> count == 1 && within(first, 1, PostgresTypes.MAX_VARCHAR);
      case DIGITS ->
          within(first, 1, MAX_DIGITS) && within(text.size(1, 0), -MAX_DIGITS, MAX_DIGITS);
      case FRACTION ->
          count == 1
              && within(first, 0, PostgresTypes.MAX_FRACTION_DIGITS)
              && (!INTERVALS.contains(text.name()) || text.name().endsWith("second"));
    };
  }

  private static boolean within(int value, int least, int most) {
    return value >= least && value <= most;
  }

  private static Column column(
      String name, boolean nullable, TypeMapping mapping, TypeText text, IntSupplier moneyScale) {
    boolean padded = mapping.name().equals("character") || mapping.name().equals("bit");
    int length = text.size(0, padded ? 1 : ColumnType.UNBOUNDED);
    int scale =
        mapping.sizes() == Sizes.FRACTION
            ? text.size(0, PostgresTypes.MAX_FRACTION_DIGITS)
            : text.size(1, 0);
    String sizes =
        text.sizes().isEmpty() && !padded
            ? ""
            : "(" + length + (mapping.sizes() == Sizes.DIGITS ? "," + scale : "") + ")";
    String typeName =
        INTERVALS.stream().filter(text.name()::equals).findFirst().orElse(mapping.name());
    String declaration = typeName.replaceFirst("( with.*)?$", sizes + "$1");
    if (text.array()) {
      String array = declaration + "[]";
      return new Column(name, ColumnType.of(ColumnType.Kind.VARCHAR).own(array), nullable, array);
    }
    ColumnType type =
        declaration.equals(PostgresTypes.MONEY)
            ? PostgresTypes.money(moneyScale.getAsInt())
            : declaration.equals("character varying")
                ? ColumnType.of(ColumnType.Kind.VARCHAR)
                : mapping.type(length, scale).orElseThrow();
    return PostgresTypes.column(name, type, nullable, declaration);
  }
}
