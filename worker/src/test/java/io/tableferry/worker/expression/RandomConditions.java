package io.tableferry.worker.expression;

import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

/** Seeded conditions and rows for the columns s, i, d, v, c, f and t. */
public final class RandomConditions {
  private static final List<String> TEXTS =
      List.of("''", "' '", "'a'", "'A'", "'a '", "' a'", "'ab'", "'Ab '", "'b'", "'a.'", "'it''s'");
  private static final List<String> DATES = List.of("'20200102'", "'20200201'", "'19991231'");

  private final Random random;
  private final boolean tSql;

  public RandomConditions(long seed, SqlLanguage language) {
    this.random = new Random(seed);
    this.tSql = language == SqlLanguage.TSQL;
  }

  public String row() {
    return String.join(
        ", ",
        orNull(String.valueOf(random.nextInt(9) - 4)),
        orNull(String.valueOf(random.nextInt(15) - 7)),
        orNull(pick("0", "1.5", "-1.55", "2.05", "3")),
        orNull(pick(TEXTS)),
        orNull(pick(TEXTS)),
        orNull(pick("'0'", "'1'")),
        orNull(pick(DATES)));
  }

  public String condition(int depth) {
    Supplier<String> inner = () -> "(" + condition(depth - 1) + ")";
    String comparison = pick(" = ", " <> ", " < ", " >= ");
    return switch (random.nextInt(depth == 0 ? 9 : 13)) {
      case 0, 1 -> number(depth) + comparison + number(depth);
      case 2 -> number(depth) + pick(" ", " NOT ") + pick("IN (0, 2, -3)", "BETWEEN -1 AND 2.5");
      case 3 -> text(depth) + pick(" = ", " <> ") + pick(TEXTS);
      case 4 -> text(depth) + pick(" IN (", " NOT IN (") + pick(TEXTS) + ", " + pick(TEXTS) + ")";
      case 5 -> text(depth) + pick(" LIKE ", " NOT LIKE ") + pick("'a%'", "'%B%'", "'%a'", "'a'");
      case 6 -> pick("s", "v", "t", "f") + pick(" IS NULL", " IS NOT NULL");
      case 7 ->
          tSql ? pick("f = 1", "f <> 1", "f = 0") : pick("f", "f IS NOT FALSE", "f = (s > 0)");
      case 8 -> "t" + comparison + pick(DATES);
      case 9 -> "NOT " + inner.get();
      case 10 -> condition(depth - 1) + " AND " + condition(depth - 1);
      default -> inner.get() + pick(" AND ", " OR ") + inner.get();
    };
  }

  private String number(int depth) {
    return switch (random.nextInt(depth == 0 ? 3 : 9)) {
      case 0, 1 -> pick("s", "i", "d");
      case 2 -> pick("0", "1", "-2", "1.5");
      case 3, 4 -> "(" + number(depth - 1) + pick(" + ", " - ", " * ") + number(depth - 1) + ")";
      case 5 -> pick("i", "s", "(i - s)", "d") + pick(" / 2", " % 3");
      case 6 -> (tSql ? "len(" : "length(") + text(depth - 1) + ")";
      case 7 ->
          pick("coalesce(", tSql ? "isnull(" : "coalesce(") + number(0) + ", " + number(0) + ")";
      default -> "CASE WHEN " + condition(0) + " THEN " + number(0) + " ELSE " + number(0) + " END";
    };
  }

  private String text(int depth) {
    return switch (random.nextInt(depth == 0 ? 1 : 6)) {
      case 0, 1, 2 -> pick("v", "c");
      case 3 -> pick("upper(", "lower(", "rtrim(", "ltrim(") + text(depth - 1) + ")";
      case 4 -> "(" + text(depth - 1) + (tSql ? " + " : " || ") + pick("v", "'b'", "' '") + ")";
      default -> "coalesce(" + text(depth - 1) + ", " + pick(TEXTS) + ")";
    };
  }

  private String orNull(String value) {
    return random.nextInt(8) == 0 ? "NULL" : value;
  }

  private String pick(String... choices) {
    return pick(List.of(choices));
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
