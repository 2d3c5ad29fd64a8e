package io.tableferry.testkit.tds.tsql;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Sets;
import io.tableferry.testkit.tds.tsql.Tokens.Token;
import io.tableferry.testkit.tds.values.Collation;
import io.tableferry.testkit.tds.values.Conversions;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import io.tableferry.testkit.tds.values.Storage;
import io.tableferry.testkit.tds.values.StoredConversions;
import io.tableferry.testkit.tds.values.Temporals;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;

/** Reads expressions and conditions. */
public final class Expressions {
  private final Tokens tokens;
  private final Session session;
  private final Scope scope;

  public Expressions(Tokens tokens, Session session, Scope scope) {
    this.tokens = tokens;
    this.session = session;
    this.scope = scope;
  }

  /** PostgreSQL's SQL for a condition. */
  public String condition() {
    return or().conditionSql();
  }

  /** The WHERE clause, or nothing if there is none. */
  public String where() {
    return tokens.accept("WHERE") ? " WHERE " + condition() : "";
  }

  Expr or() {
    Expr left = and();
    while (tokens.accept("OR")) {
      left = Expr.condition(left.conditionSql() + " OR " + and().conditionSql());
    }
    return left;
  }

  private Expr and() {
    Expr left = predicate();
    while (tokens.accept("AND")) {
      Expr right = predicate();
      left =
          Expr.condition(
              left.conditionSql() + " AND " + right.conditionSql(),
              Sets.union(left.lowerBounds(), right.lowerBounds()));
    }
    return left;
  }

  private Expr predicate() {
    if (tokens.accept("NOT")) {
      return Expr.condition("NOT " + predicate().conditionSql());
    } else if (tokens.accept("EXISTS")) {
      return Expr.condition("EXISTS (" + subquery().sql() + ")");
    }
    Expr left = value();
    String operator = tokens.acceptAny("=", "<>", "!=", "<=", ">=", "<", ">");
    if (operator != null) {
      return Operators.compare(left, operator, value());
    }
    String test = tokens.acceptAny("IS NULL", "IS NOT NULL");
    if (test != null) {
      return Expr.condition(left.sql() + " " + test);
    }
    String not =
        tokens.at("NOT IN") || tokens.at("NOT LIKE") || tokens.at("NOT BETWEEN")
            ? tokens.expect("NOT") + " "
            : "";
    if (tokens.accept("BETWEEN")) {
      String low = Operators.compare(left, ">=", value()).conditionSql();
      tokens.expect("AND");
      return Expr.condition(
          not + "(" + low + " AND " + Operators.compare(left, "<=", value()).conditionSql() + ")");
    } else if (tokens.accept("LIKE")) {
      return Expr.condition(not + like(left, value().text()));
    } else if (tokens.at("IN ( SELECT")) {
      tokens.expect("IN");
      return Expr.condition(not + left.sql() + " IN (" + subquery().derived("").stored() + ")");
    } else if (tokens.accept("IN")) {
      return Expr.condition(
          not
              + tokens
                  .listInParentheses(() -> Operators.compare(left, "=", value()).conditionSql())
                  .stream()
                  .collect(joining(" OR ", "(", ")")));
    }
    return left;
  }

  private static String like(Expr left, String pattern) {
    if (pattern.contains("[")) {
      throw SqlError.unknown("character classes in LIKE");
    }
    String operator = left.type().collation().ignoresCase() ? " ILIKE " : " LIKE ";
    return "("
        + left.sql()
        + ") COLLATE sys.cs"
        + operator
        + Catalog.literal(pattern)
        + " ESCAPE ''";
  }

  private Query subquery() {
    return tokens.inParentheses(() -> Query.parse(tokens, session, scope));
  }

  public Expr value() {
    Expr left = product();
    for (String operator; (operator = tokens.acceptAny("+", "-")) != null; ) {
      left = Operators.arithmetic(left, operator, product());
    }
    return left;
  }

  private Expr product() {
    Expr left = signed();
    for (String operator; (operator = tokens.acceptAny("*", "/", "%")) != null; ) {
      left = Operators.arithmetic(left, operator, signed());
    }
    return left;
  }

  private Expr signed() {
    if (tokens.accept("-")) {
      return Operators.negate(signed());
    }
    Expr operand = primary();
    return tokens.accept("COLLATE")
        ? operand.cast(
            operand
                .type()
                .collate(
                    tokens.accept("DATABASE_DEFAULT")
                        ? Collation.DEFAULT
                        : Collation.named(tokens.name())),
            Conversions.NO_STYLE)
        : operand;
  }

  private Expr primary() {
    if (tokens.at("( SELECT")) {
      Table table = subquery().derived("");
      return Expr.of(table.stored(), table.columns().get(0).type());
    } else if (tokens.at("(")) {
      return tokens.inParentheses(this::or);
    } else if (tokens.accept("NULL")) {
      return Expr.constant(null, SqlType.INT);
    } else if (tokens.accept("NEXT VALUE FOR")) {
      return Sequences.nextValue(tokens, session);
    } else if (tokens.accept("CASE")) {
      return searchedCase();
    } else if (tokens.accept("SYS . FN_CDC_GET_MIN_LSN")) {
      return Functions.cdcMinLsn(tokens.inParentheses(this::value), session);
    } else if (tokens.peek().type() == Tokens.Type.WORD && tokens.peek(1).is("(")) {
      String function = tokens.next().upper();
      Expr call = tokens.inParentheses(() -> call(function));
      return tokens.accept("OVER")
          ? Expr.of(call.sql() + tokens.inParentheses(this::window), call.type())
          : call;
    } else if (tokens.atName()) {
      String first = tokens.name();
      return tokens.accept(".") ? scope.column(first, tokens.name()) : scope.column(null, first);
    }
    SqlError unexpected = tokens.unexpected();
    Token token = tokens.next();
    String text = token.text();
    return switch (token.type()) {
      case VARIABLE -> session.variable(text);
      case UNICODE_STRING -> Expr.constant(text, sized(Kind.NVARCHAR, text.length()));
      // Without the prefix N, a literal is in the database's code page.
      case STRING ->
          Expr.constant(
              Collation.DEFAULT.decode(Collation.DEFAULT.encode(text)),
              sized(Kind.VARCHAR, text.length()));
      case BINARY ->
          Expr.constant(
              HexFormat.of().parseHex("0".repeat(text.length() % 2) + text.substring(2)),
              sized(Kind.VARBINARY, text.length() / 2));
      case NUMBER -> number(text);
      default -> throw unexpected;
    };
  }

  private static SqlType sized(Kind kind, int length) {
    return SqlType.of(kind, length > 4000 ? SqlType.MAX : Math.max(1, length), 0);
  }

  private static Expr number(String text) {
    BigDecimal number = new BigDecimal(text);
    int precision = Math.max(number.precision(), number.scale());
    if (text.contains("e") || text.contains("E")) {
      return Expr.constant(number, SqlType.of(Kind.DECIMAL)).assignTo(SqlType.of(Kind.FLOAT));
    } else if (!text.contains(".") && number.unscaledValue().bitLength() < 32) {
      return Expr.constant(number.longValue(), SqlType.INT);
    } else if (precision > 38) {
      throw new SqlError(
          1007,
          "The number is out of the range for numeric representation (maximum precision 38).");
    }
    return Expr.constant(number, SqlType.of(Kind.NUMERIC, precision, number.scale()));
  }

  private Expr searchedCase() {
    List<String> conditions = new ArrayList<>();
    List<Expr> results = new ArrayList<>();
    while (tokens.accept("WHEN")) {
      conditions.add(condition());
      tokens.expect("THEN");
      results.add(value());
    }
    conditions.add("true");
    results.add(tokens.accept("ELSE") ? value() : Expr.constant(null, SqlType.INT));
    tokens.expect("END");
    SqlType type = Operators.common(results);
    return Expr.of(
        IntStream.range(0, results.size())
            .mapToObj(
                i -> " WHEN " + conditions.get(i) + " THEN " + results.get(i).assignTo(type).sql())
            .collect(joining("", "CASE", " END")),
        type);
  }

  private Expr call(String function) {
    switch (function) {
      case "CAST" -> {
        Expr operand = value();
        tokens.expect("AS");
        return operand.cast(castType(operand, TypeNames.parse(tokens, 30)), Conversions.NO_STYLE);
      }
      case "CONVERT" -> {
        SqlType type = TypeNames.parse(tokens, 30);
        tokens.expect(",");
        Expr operand = value();
        return operand.cast(
            castType(operand, type), tokens.accept(",") ? tokens.integer() : Conversions.NO_STYLE);
      }
      case "COUNT", "COUNT_BIG" -> {
        String counted =
            tokens.accept("*")
                ? "*"
                : tokens.accept("DISTINCT") ? "DISTINCT " + value().key() : value().sql();
        return Expr.of(
            "count(" + counted + ")", function.equals("COUNT") ? SqlType.INT : SqlType.BIGINT);
      }
      case "DATEPART" -> {
        boolean nanoseconds = tokens.expect("TZOFFSET", "NANOSECOND").equals("NANOSECOND");
        tokens.expect(",");
        Expr time = value();
        if (nanoseconds && time.type().family() == Kind.Family.TEMPORAL) {
          return Expr.of(StoredConversions.nanoseconds(time.sql()), SqlType.INT);
        } else if (time.type().kind() != Kind.DATETIMEOFFSET) {
          throw SqlError.unknown("DATEPART of this type");
        }
        return Expr.of(Storage.offsetMinutes(time.sql()), SqlType.INT);
      }
      case "DATEDIFF" -> {
        tokens.expect("SECOND ,");
        List<Expr> times = tokens.list(this::value);
        return Expr.of(
            "(%2$s / %3$d - %1$s / %3$d)::int4"
                .formatted(times.get(0).sql(), times.get(1).sql(), Temporals.SECOND),
            SqlType.INT);
      }
      case "DATEADD" -> {
        String unit = tokens.expect("DAY", "MINUTE", "SECOND");
        tokens.expect(",");
        long ticks =
            unit.equals("DAY")
                ? Temporals.DAY
                : unit.equals("MINUTE") ? Temporals.MINUTE : Temporals.SECOND;
        String count = value().sql();
        tokens.expect(",");
        Expr start = value();
        start =
            start.type().family() == Kind.Family.TEMPORAL
                ? start
                : start.assignTo(SqlType.of(Kind.DATETIME));
        return Expr.of("(" + start.sql() + " + " + count + " * " + ticks + "::int8)", start.type());
      }
      default -> {
        return Functions.call(
            function, tokens.at(")") ? List.of() : tokens.list(this::value), session);
      }
    }
  }

  /** Text keeps its collation through a cast. */
  private static SqlType castType(Expr operand, SqlType type) {
    return type.family() == Kind.Family.TEXT ? type.collate(operand.type().collation()) : type;
  }

  private String window() {
    tokens.expect("ORDER BY");
    return " OVER (ORDER BY "
        + String.join(", ", tokens.list(() -> value().key() + direction()))
        + ")";
  }

  /** Reads ASC or DESC. NULL sorts as the lowest value, as on SQL Server. */
  String direction() {
    return "DESC".equals(tokens.acceptAny("ASC", "DESC")) ? " DESC NULLS LAST" : " NULLS FIRST";
  }
}
