package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.values.Conversions;
import io.tableferry.testkit.tds.values.SqlError;
import java.util.HashMap;
import java.util.Map;

/** The arguments of {@code EXEC sp_executesql}: a batch, and its parameters by name. */
record ExecuteSql(String batch, Map<String, Expr> parameters) {

  static ExecuteSql parse(Tokens tokens, Session session) {
    String batch = argument(tokens, session).text();
    Map<String, Expr> parameters = new HashMap<>();
    Tokens declarations = new Tokens(tokens.accept(",") ? argument(tokens, session).text() : "");
    while (!declarations.atEnd()) {
      String name = declarations.next().upper();
      if (!tokens.accept(",")) {
        throw new SqlError(
            8178,
            "The parameterized query expects the parameter '"
                + name
                + "', which was not supplied.");
      }
      parameters.put(
          name,
          argument(tokens, session).cast(TypeNames.parse(declarations), Conversions.NO_STYLE));
      declarations.accept(",");
    }
    tokens.expectStatementEnd();
    return new ExecuteSql(batch, parameters);
  }

  private static Expr argument(Tokens tokens, Session session) {
    return new Expressions(tokens, session, new Scope()).value();
  }
}
