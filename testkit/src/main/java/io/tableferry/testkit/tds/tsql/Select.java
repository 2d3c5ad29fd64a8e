package io.tableferry.testkit.tds.tsql;

import static java.util.stream.Collectors.joining;

import io.tableferry.testkit.tds.tsql.Query.Output;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Parses one SELECT, and translates it to PostgreSQL's SQL. */
final class Select {
  private final Tokens tokens;
  private final Session session;
  private final @Nullable Scope outer;
  private final Scope scope;
  private final Expressions expressions;

  Select(Tokens tokens, Session session, @Nullable Scope outer) {
    this.tokens = tokens;
    this.session = session;
    this.outer = outer;
    this.scope = new Scope(outer);
    this.expressions = new Expressions(tokens, session, scope);
  }

  Query query() {
    tokens.expect("SELECT");
    String distinct = tokens.accept("DISTINCT") ? "DISTINCT " : "";
    String limit =
        !tokens.accept("TOP")
            ? ""
            : " LIMIT "
                + (tokens.at("(")
                    ? tokens.inParentheses(expressions::value).sql()
                    : tokens.integer());

    // Parse FROM first, because the select list needs its table names.
    int list = tokens.position();
    while (!tokens.atStatementEnd() && !tokens.at("FROM") && !tokens.at(")")) {
      tokens.skip();
    }
    String from = tokens.accept("FROM") ? " FROM " + from() : "";
    int rest = tokens.position();
    tokens.moveTo(list);
    List<Output> outputs = tokens.list(this::outputs).stream().flatMap(List::stream).toList();
    if (!from.isEmpty()) {
      tokens.expect("FROM");
      tokens.moveTo(rest);
    }

    Expr where = tokens.accept("WHERE") ? expressions.or() : null;
    RangeSeeks.require(scope, where == null ? Set.of() : where.lowerBounds());
    String sql =
        "SELECT "
            + distinct
            + Query.selectList(outputs)
            + from
            + (where == null ? "" : " WHERE " + where.conditionSql())
            + (tokens.accept("GROUP BY")
                ? " GROUP BY " + String.join(", ", tokens.list(() -> expressions.value().sql()))
                : "")
            + (tokens.accept("HAVING") ? " HAVING " + expressions.condition() : "");
    String combine = tokens.acceptAny("UNION ALL", "UNION", "EXCEPT", "INTERSECT");
    if (combine != null) {
      return combined(
          new Query(sql + limit, outputs), combine, Query.parse(tokens, session, outer));
    } else if (tokens.accept("ORDER BY")) {
      sql +=
          " ORDER BY "
              + String.join(
                  ", ",
                  tokens.list(
                      () -> sortKey(outputs, !distinct.isEmpty()) + expressions.direction()));
    }
    return new Query(sql + limit, outputs);
  }

  private static Query combined(Query left, String operator, Query right) {
    List<SqlType> types = left.derived("").columns().stream().map(Column::type).toList();
    if (!types.equals(right.derived("").columns().stream().map(Column::type).toList())) {
      throw SqlError.unknown(operator + " of columns whose types differ");
    }
    // A column that is constant on the left side can have other values on the right side.
    List<Output> outputs =
        left.outputs().stream()
            .map(
                output ->
                    output.value().isConstant()
                        ? new Output(
                            output.name(),
                            Expr.of(output.value().sql(), output.value().type()),
                            output.traits())
                        : output)
            .toList();
    return new Query("(" + left.sql() + ") " + operator + " (" + right.sql() + ")", outputs);
  }

  private String sortKey(List<Output> outputs, boolean distinct) {
    int position = tokens.peek().type() == Tokens.Type.NUMBER ? tokens.integer() : 0;
    if (position == 0 && tokens.atName() && !tokens.peek(1).is(".") && !tokens.peek(1).is("(")) {
      position =
          1
              + IntStream.range(0, outputs.size())
                  .filter(i -> outputs.get(i).name().equalsIgnoreCase(tokens.peek().text()))
                  .findFirst()
                  .orElse(-1);
      tokens.moveTo(tokens.position() + Math.min(position, 1));
    }
    Expr key = position > 0 ? outputs.get(position - 1).value() : expressions.value();
    return distinct ? key.sql() : key.key();
  }

  private List<Output> outputs() {
    if (tokens.at("*") || (tokens.peek(1).is(".") && tokens.peek(2).is("*"))) {
      String alias = tokens.at("*") ? null : tokens.name();
      tokens.expect("*", ". *");
      return scope.sources().stream()
          .filter(source -> alias == null || source.alias().equalsIgnoreCase(alias))
          .flatMap(
              source ->
                  source.table().columns().stream()
                      .map(
                          column ->
                              new Output(column.name(), source.column(column), column.traits())))
          .toList();
    }
    int start = tokens.position();
    int afterIsNull = -1;
    if (tokens.accept("ISNULL")) {
      tokens.skip();
      afterIsNull = tokens.position();
      tokens.moveTo(start);
    }
    Expr value = expressions.value();
    Set<Column.Trait> traits =
        tokens.position() == afterIsNull ? Set.of(Column.Trait.NOT_NULL) : Set.of();
    if (value.type().kind() == Kind.CONDITION) {
      throw new SqlError(102, "Incorrect syntax: a condition is not a value.");
    }
    int length = tokens.position() - start;
    boolean column =
        tokens.peek(-1).type() != Tokens.Type.SYMBOL
            && !value.isConstant()
            && (length == 1 || (length == 3 && tokens.peek(-2).is(".")));
    String name = column ? tokens.peek(-1).text() : "";
    return List.of(new Output(alias(name), value, traits));
  }

  private String alias(String otherwise) {
    return tokens.accept("AS") || tokens.atName() ? tokens.name() : otherwise;
  }

  private String from() {
    StringBuilder sql = new StringBuilder(source());
    while (true) {
      String join =
          tokens.acceptAny(
              ",",
              "CROSS JOIN",
              "CROSS APPLY",
              "JOIN",
              "INNER JOIN",
              "LEFT JOIN",
              "LEFT OUTER JOIN");
      if (join == null) {
        return sql.toString();
      }
      sql.append(' ').append(join.replace("APPLY", "JOIN")).append(' ').append(source());
      if (!join.equals(",") && !join.startsWith("CROSS")) {
        sql.append(' ').append(tokens.expect("ON")).append(' ').append(expressions.condition());
      }
    }
  }

  private String source() {
    Table table;
    if (tokens.at("(")) {
      table = tokens.inParentheses(() -> Query.parse(tokens, session, outer)).derived("");
      Queries.requireNames(table, tokens.peek(tokens.at("AS") ? 1 : 0).text());
    } else if (!tokens.peek(1).is(".") && scope.defined(tokens.peek().text()).isPresent()) {
      table = scope.defined(tokens.name()).orElseThrow();
    } else if (tokens.accept("GENERATE_SERIES")) {
      List<Expr> bounds = tokens.listInParentheses(expressions::value);
      String series =
          bounds.stream()
              .map(Expr::sql)
              .collect(joining(", ", "(SELECT generate_series(", ") AS c1)"));
      table =
          new Table(
              0,
              "",
              List.of(new Column("value", Operators.common(bounds), "c1", Set.of())),
              series,
              false);
    } else {
      ObjectName name = tokens.objectName();
      table =
          ManagementViews.find(name, session.account())
              .orElseGet(() -> session.catalog().table(name));
      if (name.name().equals("dm_os_volume_stats")) {
        tokens.listInParentheses(expressions::value); // all files are on one volume
      }
    }
    String alias = scope.add(alias(table.name()), table);
    String rest = sample(table) + lock(tokens, session, table);
    return (rest.isEmpty() ? table.stored() : "(SELECT * FROM " + table.stored() + rest + ")")
        + " AS "
        + alias;
  }

  private String sample(Table table) {
    if (!tokens.accept("TABLESAMPLE SYSTEM (")) {
      return "";
    } else if (!table.stored().equals("t" + table.id())) {
      throw new SqlError(494, "The TABLESAMPLE clause can only be used with local tables.");
    }
    String percent = tokens.next(Tokens.Type.NUMBER);
    tokens.expect("PERCENT ) REPEATABLE");
    return " TABLESAMPLE SYSTEM ("
        + percent
        + ") REPEATABLE ("
        + tokens.inParentheses(tokens::integer)
        + ")";
  }

  /**
   * Reads table hints. Takes any table lock that they ask for, and returns PostgreSQL's clause for
   * any row lock.
   */
  static String lock(Tokens tokens, Session session, Table table) {
    if (!tokens.accept("WITH")) {
      return "";
    }
    List<String> hints =
        tokens.listInParentheses(
            () ->
                tokens.expect(
                    "TABLOCKX",
                    "TABLOCK",
                    "HOLDLOCK",
                    "UPDLOCK",
                    "REPEATABLEREAD",
                    "ROWLOCK",
                    "READCOMMITTEDLOCK"));
    if (hints.contains("TABLOCKX") || hints.contains("TABLOCK")) {
      String mode =
          hints.contains("TABLOCKX")
              ? "EXCLUSIVE"
              : hints.contains("HOLDLOCK") ? "SHARE" : "ROW EXCLUSIVE";
      session.backend().execute("LOCK TABLE " + table.stored() + " IN " + mode + " MODE");
      return "";
    }
    return hints.contains("UPDLOCK")
        ? " FOR UPDATE"
        : hints.contains("HOLDLOCK") || hints.contains("REPEATABLEREAD") ? " FOR SHARE" : "";
  }
}
