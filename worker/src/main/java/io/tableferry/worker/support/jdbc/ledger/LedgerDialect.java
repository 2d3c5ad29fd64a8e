package io.tableferry.worker.support.jdbc.ledger;

import io.tableferry.worker.support.jdbc.Session;
import org.jspecify.annotations.Nullable;

/** How an engine makes a conditional statement on the ledger atomic. */
public interface LedgerDialect {
  /** For engines whose row locks and enforced keys make each statement atomic as it is. */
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
   * Whether other statements can commit together with a change of the ledger. In a warehouse they
   * cannot: no transaction there may wait for its client, which could be frozen.
   */
  default boolean sharesTransactions() {
    return false;
  }

  /** Whether the ledger has the table {@code publishes}, in which a publish records itself. */
  default boolean recordsPublishes() {
    return false;
  }
}
