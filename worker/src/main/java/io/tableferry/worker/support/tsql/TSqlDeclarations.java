package io.tableferry.worker.support.tsql;

import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.TypeMapping;
import io.tableferry.worker.spi.TypeMapping.Sizes;
import io.tableferry.worker.spi.TypeText;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses a T-SQL type declaration, such as a targetType, into a column with standard spelling. */
public final class TSqlDeclarations {
  private static final Pattern COLLATE =
      Pattern.compile("(?i)\\s*\\bCOLLATE\\s+([a-z][a-z0-9_]*)\\s*$");
  private static final int DEFAULT_DIGITS = 18;
  private static final int MAX_REAL_BITS = 24;
  private static final int MAX_DOUBLE_BITS = 53;

  /** The facts about collations that must be looked up on the server. */
  public interface Collations {
    String ofDatabase();

    boolean exists(String name);
  }

  private TSqlDeclarations() {}

  /** Returns empty unless the declaration is one writable type with a valid length or precision. */
  public static Optional<Column> parse(
      String name, String declaration, boolean nullable, Collations collations) {
    Matcher collate = COLLATE.matcher(declaration);
    String chosen = collate.find() ? collate.group(1) : null;
    Optional<Column> column =
        TypeText.parse(collate.replaceFirst(""))
            .filter(text -> !text.array())
            .flatMap(text -> uncollated(name, nullable, withoutFloatBits(text)));
    if (chosen != null) {
      return column
          .filter(found -> TSqlTypes.hasCollation(found.type()) && collations.exists(chosen))
          .map(found -> collated(found, chosen));
    }
    // char and varchar get the database's collation, which decides the characters they can hold.
    return column.map(
        found ->
            TSqlTypes.hasCollation(found.type()) && !found.declaration().startsWith("n")
                ? collated(found, collations.ofDatabase())
                : found);
  }

  private static Column collated(Column column, String collation) {
    return TSqlTypes.column(
        column.name(), column.nullable(), TSqlTypes.typeName(column), column.type(), collation);
  }

  private static TypeText withoutFloatBits(TypeText text) {
    int bits = text.size(0, 0);
    return text.name().equals("float")
            && text.sizes().size() == 1
            && within(bits, 1, MAX_DOUBLE_BITS)
        ? new TypeText(bits <= MAX_REAL_BITS ? "real" : "float", List.of(), false)
        : text;
  }

  private static Optional<Column> uncollated(String name, boolean nullable, TypeText text) {
    if (text.name().equals(VectorText.TYPE)) {
      return text.sizes().size() == 1 && within(text.size(0, 0), 1, VectorText.MAX_DIMENSIONS)
          ? Optional.of(VectorText.column(name, nullable, text.size(0, 0)))
          : Optional.empty();
    }
    return TSqlTypes.TABLE
        .named(text.name())
        .filter(mapping -> !mapping.name().equals(TSqlTypes.ROWVERSION) && takes(mapping, text))
        .flatMap(
            mapping ->
                type(mapping, text)
                    .map(type -> TSqlTypes.column(name, nullable, mapping.name(), type, null)));
  }

  private static boolean takes(TypeMapping mapping, TypeText text) {
    int count = text.sizes().size();
    int first = text.size(0, 1);
    int longest = mapping.name().startsWith("n") ? TSqlTypes.MAX_UNITS : TSqlTypes.MAX_BYTES;
    return switch (mapping.sizes()) {
      case NONE -> count == 0;
      case LENGTH ->
          count <= 1
              && (first == TypeText.MAX
                  ? mapping.name().contains("var")
                  : within(first, 1, longest));
      case DIGITS -> within(first, 1, TSqlTypes.MAX_DIGITS) && within(text.size(1, 0), 0, first);
      case FRACTION -> count <= 1 && within(first, 0, TSqlTypes.MAX_FRACTION_DIGITS);
    };
  }

  private static Optional<ColumnType> type(TypeMapping mapping, TypeText text) {
    int length = text.size(0, mapping.sizes() == Sizes.DIGITS ? DEFAULT_DIGITS : 1);
    return mapping.type(
        length == TypeText.MAX ? ColumnType.UNBOUNDED : length,
        mapping.sizes() == Sizes.FRACTION
            ? text.size(0, TSqlTypes.MAX_FRACTION_DIGITS)
            : text.size(1, 0));
  }

  private static boolean within(int value, int least, int most) {
    return value >= least && value <= most;
  }
}
