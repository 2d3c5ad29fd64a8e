package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.values.SqlError;
import java.util.function.IntPredicate;

/** IF EXISTS … THROW, for the Synapse and Fabric stand-ins. */
public final class Throw {
  private static final int FIRST_OWN_NUMBER = 50_000;

  private Throw() {}

  /** Parses and runs what follows IF EXISTS: (query) THROW number, message, state. */
  public static long ifExists(Tokens tokens, Session session, IntPredicate allowed) {
    Query query = tokens.inParentheses(() -> Query.parse(tokens, session));
    tokens.expect("THROW");
    int number = tokens.integer();
    tokens.expect(",");
    String message = tokens.string();
    tokens.expect(",");
    tokens.integer();
    if (number < FIRST_OWN_NUMBER || !allowed.test(number)) {
      throw new SqlError(
          35100, "Error number " + number + " in the THROW statement is outside the valid range.");
    }
    if (session.backend().first("SELECT 1 WHERE EXISTS (" + query.sql() + ")").isPresent()) {
      throw new SqlError(number, message.replace("%%", "%"));
    }
    return Handler.NO_COUNT;
  }
}
