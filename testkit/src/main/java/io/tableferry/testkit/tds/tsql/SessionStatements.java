package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.values.SqlError;

/** SET and KILL. */
final class SessionStatements {
  private SessionStatements() {}

  static long set(Tokens tokens, Session session) {
    Settings settings = session.settings();
    switch (tokens.expect(
        "IMPLICIT_TRANSACTIONS",
        "XACT_ABORT",
        "NOCOUNT",
        "FMTONLY",
        "LOCK_TIMEOUT",
        "DEADLOCK_PRIORITY",
        "CONTEXT_INFO",
        "IDENTITY_INSERT",
        "TRANSACTION ISOLATION LEVEL")) {
      case "IMPLICIT_TRANSACTIONS" -> settings.implicitTransactions = on(tokens);
      case "XACT_ABORT" -> settings.abortOnError = on(tokens);
      case "NOCOUNT" -> tokens.expect("OFF");
      case "FMTONLY" -> settings.formatOnly = on(tokens);
      case "LOCK_TIMEOUT" -> settings.lockTimeoutMillis = tokens.integer();
      case "DEADLOCK_PRIORITY" -> tokens.expect("LOW", "NORMAL", "HIGH");
      case "CONTEXT_INFO" ->
          settings.contextInfo =
              session.evaluate(
                  new Expressions(tokens, session, new Scope())
                      .value()
                      .assignTo(Peers.CONTEXT_INFO));
      case "IDENTITY_INSERT" -> {
        Table table = session.catalog().table(tokens.objectName());
        boolean on = on(tokens);
        if (table.columns().stream().noneMatch(column -> column.is(Column.Trait.IDENTITY))) {
          throw new SqlError(
              8106, "Table '" + table.name() + "' does not have the identity property.");
        } else if (on && settings.identityInsert != 0 && settings.identityInsert != table.id()) {
          throw new SqlError(8107, "IDENTITY_INSERT is already ON for another table.");
        }
        settings.identityInsert = on ? table.id() : 0;
      }
      default -> settings.snapshot = tokens.expect("READ COMMITTED", "SNAPSHOT").equals("SNAPSHOT");
    }
    return Handler.NO_COUNT;
  }

  private static boolean on(Tokens tokens) {
    return tokens.expect("ON", "OFF").equals("ON");
  }

  static long kill(Tokens tokens, Session session) {
    int id = tokens.integer();
    if (session.inTransaction()) {
      throw new SqlError(6115, "KILL command cannot be used inside user transactions.");
    } else if (id == session.id()) {
      throw new SqlError(6104, "Cannot use KILL to kill your own process.");
    }
    session.peers().kill(id);
    return Handler.NO_COUNT;
  }
}
