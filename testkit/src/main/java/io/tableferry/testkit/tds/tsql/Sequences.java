package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;

/** Sequence objects of the integer types. Each is PostgreSQL's sequence {@code s<object ID>}. */
final class Sequences {
  private Sequences() {}

  /** Unlike in PostgreSQL, the default range is the whole type, including negative numbers. */
  static long create(Tokens tokens, Session session) {
    int id = session.catalog().add(tokens.objectName(), "SO", 0);
    Kind type = tokens.accept("AS") ? TypeNames.parse(tokens).kind() : Kind.BIGINT;
    long max =
        switch (type) {
          case TINYINT -> 255;
          case SMALLINT -> Short.MAX_VALUE;
          case INT -> Integer.MAX_VALUE;
          case BIGINT -> Long.MAX_VALUE;
          default -> throw SqlError.unknown("a sequence of this type");
        };
    long min = type == Kind.TINYINT ? 0 : -max - 1;
    StringBuilder options = new StringBuilder();
    while (!tokens.atStatementEnd()) {
      String option =
          tokens.expect(
              "START WITH",
              "INCREMENT BY",
              "MINVALUE",
              "MAXVALUE",
              "CYCLE",
              "NO CYCLE",
              "NO CACHE");
      switch (option) {
        case "MINVALUE" -> min = number(tokens);
        case "MAXVALUE" -> max = number(tokens);
        case "START WITH", "INCREMENT BY" -> options.append(" " + option + " " + number(tokens));
        case "CYCLE" -> options.append(" CYCLE");
        default -> {}
      }
    }
    session
        .backend()
        .execute("CREATE SEQUENCE s%d MINVALUE %d MAXVALUE %d%s".formatted(id, min, max, options));
    return Handler.NO_COUNT;
  }

  /** RESTART WITH also changes the start value. */
  static long alter(Tokens tokens, Session session) {
    String change =
        "ALTER SEQUENCE "
            + stored(tokens, session)
            + (tokens.expect("RESTART WITH", "INCREMENT BY").equals("RESTART WITH")
                ? " START %1$d RESTART %1$d"
                : " INCREMENT %d");
    session.backend().execute(change.formatted(number(tokens)));
    return Handler.NO_COUNT;
  }

  /** Parses what follows NEXT VALUE FOR. */
  static Expr nextValue(Tokens tokens, Session session) {
    return Expr.of("nextval('" + stored(tokens, session) + "')", SqlType.BIGINT);
  }

  private static String stored(Tokens tokens, Session session) {
    return "s"
        + session
            .catalog()
            .objectId(tokens.objectName(), "SO")
            .orElseThrow(() -> new SqlError(208, "Invalid object name."));
  }

  private static long number(Tokens tokens) {
    return Long.parseLong((tokens.accept("-") ? "-" : "") + tokens.next(Tokens.Type.NUMBER));
  }
}
