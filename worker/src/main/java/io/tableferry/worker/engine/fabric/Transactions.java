package io.tableferry.worker.engine.fabric;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.ledger.LedgerDialect;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends each transaction as one request, so that none ever waits for a worker who may be frozen.
 */
final class Transactions {
  private static final RetryPolicy<Object> CONFLICTS =
      RetryPolicy.builder()
          .handleIf(FabricDialect::isConflict)
          .withMaxAttempts(20)
          .withBackoff(Duration.ofMillis(100), Duration.ofSeconds(30))
          .withJitter(0.5)
          .build();

  /**
   * A warehouse has no row locks and enforces no keys. Every change also updates the table {@code
   * ledger}, so of two changes that overlap only the first commits, and the second checks its
   * conditions again.
   */
  static final LedgerDialect LEDGER =
      new LedgerDialect() {
        @Override
        public long change(
            Session session, String lock, String sql, @Nullable Object... parameters) {
          return retryingConflicts(() -> send(session, List.of(lock, sql), parameters))
              .get(1); // the first count is the lock's
        }

        /** An insert conflicts with nothing, however long the publish takes. */
        @Override
        public boolean recordsPublishes() {
          return true;
        }
      };

  private Transactions() {}

  /** Returns how many rows each statement that has a count changed. */
  static List<Long> send(Session session, List<String> statements, @Nullable Object... parameters) {
    try {
      // Without TRY, the statements after a failed one might run, and commit by themselves.
      return session.executeAll(
          "BEGIN TRY BEGIN TRANSACTION; "
              + String.join("; ", statements)
              + "; COMMIT; END TRY BEGIN CATCH IF @@TRANCOUNT > 0 ROLLBACK; THROW; END CATCH",
          parameters);
    } catch (MigrationException e) {
      session
          .close(); // CATCH misses errors of name resolution, which can leave the transaction open
      throw e;
    }
  }

  /**
   * A conflict rolls a transaction back whole, so the work is one transaction and what it rests on.
   */
  static <R> R retryingConflicts(Supplier<R> work) {
    return Failsafe.with(CONFLICTS).get(work::get);
  }
}
