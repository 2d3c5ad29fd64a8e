package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.values.SqlError;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A warehouse's CREATE TABLE AS SELECT. The query decides the columns' names and types. */
public final class CreateAs {
  private CreateAs() {}

  /**
   * Runs CREATE TABLE, with or without AS SELECT. The {@link Personality} reads the table options,
   * and the caller reads any OPTION (LABEL).
   */
  public static long orPlain(Tokens tokens, Session session) {
    int start = tokens.position();
    ObjectName name = tokens.objectName();
    if (tokens.at("(")) {
      tokens.moveTo(start);
      return TableDefinition.create(tokens, session);
    }
    int options = tokens.position();
    while (!tokens.accept("AS")) {
      tokens.skip();
    }
    Query query =
        tokens.accept("WITH") ? Queries.afterWith(tokens, session) : Query.parse(tokens, session);
    int end = tokens.position();
    List<Column> columns = new ArrayList<>();
    for (Query.Output output : query.outputs()) {
      if (output.name().isEmpty()) {
        throw new SqlError(1038, "An object or column name is missing or empty.");
      }
      columns.add(
          new Column(
              output.name(),
              output.value().type(),
              "c" + (columns.size() + 1),
              output.traits().contains(Column.Trait.NOT_NULL)
                  ? Set.of(Column.Trait.NOT_NULL)
                  : Set.of()));
    }
    Table table = TableDefinition.create(session, name, columns);
    tokens.moveTo(options);
    session.personality().tableCreated(table, tokens, session);
    tokens.expect("AS");
    tokens.moveTo(end);
    return new Loader(session, table, table.columns(), true).addAll(query);
  }
}
