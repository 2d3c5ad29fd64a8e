package io.tableferry.worker.spi;

import io.tableferry.contract.Step;
import io.tableferry.worker.model.RunLog;
import java.util.Optional;
import java.util.Set;

/** The ledger's record of work that must happen only once. */
public interface RunOnceLog {
  /**
   * One piece of work that runs only once. The scope and the ID are at most 32 characters each.
   *
   * @param scope groups the entries of one copy, plan or migration
   * @param description for a person who reads the ledger
   */
  record Entry(String scope, String id, String description) {}

  /** The IDs of a scope's entries that are done. */
  Set<String> done(String scope);

  /** Marks an entry as done, without running anything. It is safe to repeat. */
  void record(Entry entry);

  /** The runId values with which a migration has been planned so far. */
  default RunLog runLog(String owner) {
    return RunLog.parse(done(RunLog.keyOf(owner)));
  }

  default void logRun(String owner, String runId, RunLog.Entry entry) {
    record(
        new Entry(
            RunLog.keyOf(owner), entry.id(), "a plan of %s, runId \"%s\"".formatted(owner, runId)));
  }

  /** Empty if the target runs no SQL. Planning then allows no foreign keys, preSql or postSql. */
  default Optional<SqlRunner> sql() {
    return Optional.empty();
  }

  /** Runs statements in the target, and records each as an entry of the log. */
  interface SqlRunner {
    /**
     * Runs the work and records its entry in one transaction, unless the entry is done already. A
     * Synapse pool cannot do this, because it allows no DDL in a transaction.
     */
    void once(Entry entry, Runnable work);

    /**
     * Runs a user's SQL unless its entry is done. Throws if the outcome of an earlier attempt is
     * unknown. {@code fence} throws if this worker is no longer allowed to run the statement.
     */
    void runOnce(Entry entry, String sql, Runnable fence);

    /**
     * Records that a unit's tables are published. Returns true if it is the plan's last unit to
     * finish, also on a retry. The last unit adds the foreign keys and runs postSql.
     */
    boolean finishesLast(Step step);
  }
}
