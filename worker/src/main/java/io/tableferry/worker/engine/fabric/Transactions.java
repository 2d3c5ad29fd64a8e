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

/** Sends each transaction as one request, so that a frozen worker never keeps one open. */
final class Transactions {
  private static final RetryPolicy<Object> CONFLICTS =
      RetryPolicy.builder()
          .handleIf(FabricDialect::isConflict)
          .withMaxAttempts(20)
          .withBackoff(Duration.ofMillis(100), Duration.ofSeconds(30))
          .withJitter(0.5)
          .build();

  /**
   * Fabric has no row locks and enforces no keys. So every ledger change also updates the table
   * {@code ledger}: of two concurrent changes only the first commits, and the second is retried and
   * checks its conditions again.
   */
  static final LedgerDialect LEDGER =
      new LedgerDialect() {
        @Override
        public long change(
            Session session, String lock, String sql, @Nullable Object... parameters) {
          return retryingConflicts(() -> send(session, List.of(lock, sql), parameters))
              .get(1); // the first row count is that of the lock statement
        }

        /** A publish uses the ledger table {@code publishes}, since an INSERT never conflicts. */
        @Override
        public boolean recordsPublishes() {
          return true;
        }
      };

  private Transactions() {}

  /**
   * Runs the statements in one transaction, and returns the row counts of those that report one.
   */
  static List<Long> send(Session session, List<String> statements, @Nullable Object... parameters) {
    try {
      // Without TRY, the statements after a failed one might run, and commit by themselves.
      return session.executeAll(
          "BEGIN TRY BEGIN TRANSACTION; "
              + String.join("; ", statements)
              + "; COMMIT; END TRY BEGIN CATCH IF @@TRANCOUNT > 0 ROLLBACK; THROW; END CATCH",
          parameters);
    } catch (MigrationException e) {
      // CATCH misses name resolution errors, so close the session to end any open transaction.
      session.close();
      throw e;
    }
  }

  /**
   * Retries the work after a write conflict. A conflict rolls back the whole transaction, so the
   * work must contain one transaction and the reads that it depends on.
   */
  static <R> R retryingConflicts(Supplier<R> work) {
    return Failsafe.with(CONFLICTS).get(work::get);
  }
}
