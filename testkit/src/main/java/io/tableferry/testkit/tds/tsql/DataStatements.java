package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.tsql.Column.Trait;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.SqlError;
import java.io.IOException;
import java.util.List;

/** The statements that read and change rows. */
final class DataStatements {
  private DataStatements() {}

  static long select(Tokens tokens, Session session) throws IOException {
    tokens.moveTo(tokens.position() - 1);
    Query query = Query.parse(tokens, session);
    tokens.expectStatementEnd();
    return session.send(query);
  }

  static long insert(Tokens tokens, Session session) {
    tokens.accept("INTO");
    Table table = session.catalog().writableTable(tokens.objectName());
    Select.lock(tokens, session, table);
    List<Column> columns =
        tokens.at("(")
            ? tokens.listInParentheses(() -> table.column(tokens.name()))
            : table.columns().stream()
                .filter(column -> !column.isGenerated() && !column.is(Trait.IDENTITY))
                .toList();
    boolean givesIdentity = columns.stream().anyMatch(column -> column.is(Trait.IDENTITY));
    if (givesIdentity != (session.settings().identityInsert == table.id())) {
      throw givesIdentity
          ? new SqlError(
              544,
              "Cannot insert explicit value for identity column when IDENTITY_INSERT is set to OFF.")
          : new SqlError(
              545,
              "Explicit value must be specified for identity column when IDENTITY_INSERT is set to ON.");
    }
    Loader loader = new Loader(session, table, columns, true);
    if (!tokens.accept("VALUES")) {
      return loader.addAll(Query.parse(tokens, session));
    }
    Expressions expressions = new Expressions(tokens, session, new Scope());
    List<List<Expr>> rows = tokens.list(() -> tokens.listInParentheses(expressions::value));
    if (rows.size() > 1000) {
      throw new SqlError(
          10738,
          "The number of row value expressions exceeds the maximum allowed number of 1000 row values.");
    }
    for (List<Expr> row : rows) {
      if (row.size() != columns.size()) {
        throw new SqlError(
            213, "Column name or number of supplied values does not match table definition.");
      }
      loader.add(
          row.stream().map(value -> session.evaluate(value).value()).toArray(),
          row.stream().map(Expr::type).toList());
    }
    return loader.finish();
  }

  /** Announces a bulk load, whose rows come in the next message. */
  static long insertBulk(Tokens tokens, Session session) {
    Table table = session.catalog().writableTable(tokens.objectName());
    List<Column> columns =
        tokens.listInParentheses(
            () -> {
              Column column = table.column(tokens.name());
              TypeNames.parse(tokens);
              if (tokens.accept("COLLATE")) {
                tokens.name();
              }
              return column;
            });
    List<String> options =
        tokens.accept("WITH")
            ? tokens.listInParentheses(
                () ->
                    tokens.accept("ROWS_PER_BATCH =")
                        ? tokens.next().text()
                        : tokens.expect("KEEP_NULLS", "TABLOCK", "CHECK_CONSTRAINTS"))
            : List.of();
    session.expectBulk(new Loader(session, table, columns, options.contains("KEEP_NULLS")));
    return Handler.NO_COUNT;
  }

  /** UPDATE of one table, or UPDATE alias SET … FROM table alias JOIN table alias ON …. */
  static long update(Tokens tokens, Session session) {
    int start = tokens.position();
    while (!tokens.accept("SET")) {
      tokens.skip();
    }
    int assignments = tokens.position();
    while (!tokens.atStatementEnd() && !tokens.at("FROM")) {
      tokens.skip();
    }
    boolean joined = tokens.accept("FROM");
    if (!joined) {
      tokens.moveTo(start);
    }
    Table table = session.catalog().writableTable(tokens.objectName());
    String name = joined ? tokens.name() : table.name();
    Select.lock(tokens, session, table);
    Scope scope = new Scope();
    String alias = scope.add(name, table);
    Expressions expressions = new Expressions(tokens, session, scope);
    if (!joined) {
      tokens.expect("SET");
      String changes = changes(tokens, table, expressions);
      return session
          .backend()
          .execute(
              "UPDATE "
                  + table.stored()
                  + " AS "
                  + alias
                  + " SET "
                  + changes
                  + expressions.where());
    }
    tokens.expect("JOIN");
    Table other = session.catalog().table(tokens.objectName());
    String from = " FROM " + other.stored() + " AS " + scope.add(tokens.name(), other);
    tokens.expect("ON");
    String condition = expressions.condition();
    tokens.accept("OPTION ( RECOMPILE )");
    int end = tokens.position();
    tokens.moveTo(start);
    if (!tokens.name().equalsIgnoreCase(name)) {
      throw SqlError.unknown("an UPDATE of any table but the first in its FROM");
    }
    tokens.moveTo(assignments);
    String changes = changes(tokens, table, expressions);
    tokens.expect("FROM");
    tokens.moveTo(end);
    return session
        .backend()
        .execute(
            "UPDATE "
                + table.stored()
                + " AS "
                + alias
                + " SET "
                + changes
                + from
                + " WHERE "
                + condition);
  }

  private static String changes(Tokens tokens, Table table, Expressions expressions) {
    List<String> changes =
        tokens.list(
            () -> {
              Column column = table.column(tokens.name());
              if (column.isGenerated() || column.is(Trait.IDENTITY)) {
                throw new SqlError(8102, "Cannot update column '" + column.name() + "'.");
              }
              tokens.expect("=");
              return column.stored() + " = " + expressions.value().assignTo(column.type()).sql();
            });
    table.columns().stream()
        .filter(column -> column.type().kind() == Kind.TIMESTAMP)
        .forEach(column -> changes.add(column.stored() + " = DEFAULT"));
    return String.join(", ", changes);
  }

  /** DELETE from one table, or DELETE alias FROM table alias JOIN table alias ON …. */
  static long delete(Tokens tokens, Session session) {
    if (tokens.peek(1).is("FROM")) {
      return deleteJoined(tokens, session);
    }
    tokens.accept("FROM");
    Table table = session.catalog().writableTable(tokens.objectName());
    Select.lock(tokens, session, table);
    Scope scope = new Scope();
    String alias = scope.add(table.name(), table);
    return session
        .backend()
        .execute(
            "DELETE FROM "
                + table.stored()
                + " AS "
                + alias
                + new Expressions(tokens, session, scope).where());
  }

  private static long deleteJoined(Tokens tokens, Session session) {
    String name = tokens.name();
    tokens.expect("FROM");
    Table table = session.catalog().writableTable(tokens.objectName());
    if (!tokens.name().equalsIgnoreCase(name)) {
      throw SqlError.unknown("a DELETE from any table but the first in its FROM");
    }
    Scope scope = new Scope();
    String sql = "DELETE FROM " + table.stored() + " AS " + scope.add(name, table);
    tokens.expect("JOIN");
    Table other = session.catalog().table(tokens.objectName());
    sql += " USING " + other.stored() + " AS " + scope.add(tokens.name(), other);
    tokens.expect("ON");
    sql += " WHERE " + new Expressions(tokens, session, scope).condition();
    tokens.accept("OPTION ( RECOMPILE )");
    return session.backend().execute(sql);
  }

  static long truncate(Tokens tokens, Session session) {
    Table table = session.catalog().writableTable(tokens.objectName());
    if (session
        .backend()
        .first(
            "SELECT 1 FROM sys.foreign_keys WHERE parent_object_id <> referenced_object_id AND referenced_object_id = "
                + table.id())
        .isPresent()) {
      throw new SqlError(
          4712,
          "Cannot truncate table because it is being referenced by a FOREIGN KEY constraint.");
    }
    session.backend().execute("TRUNCATE " + table.stored() + " RESTART IDENTITY");
    return Handler.NO_COUNT;
  }
}
