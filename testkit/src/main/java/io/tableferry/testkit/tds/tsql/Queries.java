package io.tableferry.testkit.tds.tsql;

import static java.util.stream.Collectors.joining;

import io.tableferry.testkit.tds.values.Collation;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Queries with a WITH clause, and the description of a query's result. */
final class Queries {
  private Queries() {}

  static long with(Tokens tokens, Session session) throws IOException {
    Query query = afterWith(tokens, session);
    tokens.expectStatementEnd();
    return session.send(query);
  }

  /**
   * Parses what follows WITH. Only a whole statement can start with WITH, and recursion is not
   * supported.
   */
  static Query afterWith(Tokens tokens, Session session) {
    Scope scope = new Scope();
    do {
      String name = tokens.name();
      tokens.expect("AS");
      Table table = tokens.inParentheses(() -> Query.parse(tokens, session, scope)).derived(name);
      requireNames(table, name);
      scope.define(table);
    } while (tokens.accept(","));
    return Query.parse(tokens, session, scope);
  }

  static void requireNames(Table derived, String alias) {
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (Column column : derived.columns()) {
      if (column.name().isEmpty()) {
        throw new SqlError(
            8155,
            "No column name was specified for column %d of '%s'."
                .formatted(names.size() + 1, alias));
      } else if (!names.add(column.name())) {
        throw new SqlError(
            8156,
            "The column '%s' was specified multiple times for '%s'."
                .formatted(column.name(), alias));
      }
    }
  }

  /** Runs sp_describe_first_result_set. The result has only some of the real columns. */
  static long describe(Tokens tokens, Session session) throws IOException {
    Tokens batch = new Tokens(new Expressions(tokens, session, new Scope()).value().text());
    Query query = batch.accept("WITH") ? afterWith(batch, session) : Query.parse(batch, session);
    batch.expectStatementEnd();
    // EXPLAIN makes PostgreSQL report errors such as an aggregate in a condition.
    session.backend().first("EXPLAIN " + query.sql());
    List<Query.Output> outputs = new ArrayList<>();
    for (String name : List.of("name", "system_type_name", "user_type_name", "collation_name")) {
      outputs.add(new Query.Output(name, Expr.of("", SqlType.NAME), Set.of()));
    }
    for (String name : List.of("max_length", "precision", "scale")) {
      outputs.add(new Query.Output(name, Expr.of("", SqlType.INT), Set.of()));
    }
    return session.send(
        new Query(
            query.columns().stream()
                .map(column -> row(column, session.personality().collation()))
                .collect(joining(", ", "VALUES ", "")),
            outputs));
  }

  private static String row(Column column, Collation ofDatabase) {
    SqlType type = column.type();
    Collation collation =
        type.collation().equals(Collation.DEFAULT) ? ofDatabase : type.collation();
    Kind kind = type.kind();
    boolean clr = kind.family == Kind.Family.OPAQUE && kind != Kind.SQL_VARIANT;
    boolean exact = kind.family == Kind.Family.EXACT;
    boolean pointer = kind == Kind.TEXT || kind == Kind.NTEXT || kind == Kind.IMAGE;
    String arguments =
        switch (kind) {
          case DECIMAL, NUMERIC -> "(" + type.size() + "," + type.scale() + ")";
          case TIME, DATETIME2, DATETIMEOFFSET -> "(" + type.scale() + ")";
          case CHAR, VARCHAR, NCHAR, NVARCHAR, BINARY, VARBINARY ->
              type.size() == SqlType.MAX ? "(max)" : "(" + type.size() + ")";
          default -> "";
        };
    String name = Catalog.literal(kind.sqlName() + arguments);
    return "(%s, %s, %s, %s, %d, %d, %d)"
        .formatted(
            column.name().isEmpty() ? "NULL" : Catalog.literal(column.name()),
            clr ? "NULL" : name,
            clr ? name : "NULL",
            kind.family == Kind.Family.TEXT && kind != Kind.XML
                ? Catalog.literal(collation.name())
                : "NULL",
            pointer ? 16 : exact ? 17 : type.maxBytes(),
            exact ? type.size() : 0,
            type.scale());
  }
}
