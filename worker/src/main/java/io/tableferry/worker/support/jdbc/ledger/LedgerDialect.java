package io.tableferry.worker.support.jdbc.ledger;

import io.tableferry.worker.support.jdbc.Session;
import org.jspecify.annotations.Nullable;

/** How an engine runs a conditional statement on the ledger atomically. */
public interface LedgerDialect {
  /** For engines in which row locks and enforced keys make a single statement atomic. */
  LedgerDialect DIRECT =
      new LedgerDialect() {
        @Override
        public long change(
            Session session, String lock, String sql, @Nullable Object... parameters) {
          return session.execute(sql, parameters);
        }

        @Override
        public boolean sharesTransactions() {
          return true;
        }
      };

  /**
   * Sends one conditional statement, and returns how many rows it changed.
   *
   * @param lock the statement that takes the ledger's lock
   */
  long change(Session session, String lock, String sql, @Nullable Object... parameters);

  /**
   * Whether other statements can share a transaction with a change of the ledger. A warehouse sends
   * each transaction as one request, so that a frozen worker cannot keep one open.
   */
  default boolean sharesTransactions() {
    return false;
  }

  /** Whether the ledger has the table {@code publishes}, which shows that a publish committed. */
  default boolean recordsPublishes() {
    return false;
  }
}
