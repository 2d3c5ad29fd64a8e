package io.tableferry.worker.spi;

import io.tableferry.contract.Step;
import io.tableferry.worker.model.RunLog;
import java.util.Optional;
import java.util.Set;

/** The ledger's record of work that must happen only once. */
public interface RunOnceLog {
  /**
   * One piece of such work. The scope and the ID are at most 32 characters each.
   *
   * @param description for a person who reads the ledger
   */
  record Entry(String scope, String id, String description) {}

  /** The IDs of a scope's entries that are done. */
  Set<String> done(String scope);

  /** Marks an entry as done, without running anything. It may be called again. */
  void record(Entry entry);

  /** The runIds with which a migration has been planned. */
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

  /** Runs statements in the target together with their entries. */
  interface SqlRunner {
    /**
     * Commits the work with its entry, unless the entry is done. A Synapse pool cannot do this,
     * because it allows no DDL in a transaction.
     */
    void once(Entry entry, Runnable work);

    /**
     * Runs a user's SQL unless its entry is done. Throws if the outcome of an earlier attempt is
     * unknown. The fence throws if the statement must not take effect.
     */
    void runOnce(Entry entry, String sql, Runnable fence);

    /**
     * Records that a publish step has published its tables. Returns true for the last unit of the
     * plan to finish, each time that unit asks. That unit adds the foreign keys and runs postSql.
     */
    boolean finishesLast(Step step);
  }
}
