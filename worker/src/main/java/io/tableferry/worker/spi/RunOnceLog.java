package io.tableferry.worker.spi;

import io.tableferry.contract.Step;
import java.util.Set;

/** The ledger's record of work that must happen once. See "Chores" in docs/architecture.md. */
public interface RunOnceLog {
  /**
   * One piece of such work. The scope and the ID are at most 32 characters each.
   *
   * @param description for a person who reads the ledger
   */
  record Entry(String scope, String id, String description) {}

  /** The IDs of a scope's chores that are done. */
  Set<String> done(String scope);

  /**
   * Commits the work with its record, unless it is done. Not for a pool, whose DDL takes no
   * transaction.
   */
  void once(Entry chore, Runnable work);

  /** Records a chore that has no work of its own. */
  void record(Entry chore);

  /**
   * Runs a user's SQL unless it is done. Throws if nobody can tell whether it is. The fence throws
   * if the statement must not take effect.
   */
  void runOnce(Entry chore, String sql, Runnable fence);

  /**
   * Records that a publish step has published its tables. True for just one unit of a plan, the
   * last, each time it asks.
   */
  boolean finishesLast(Step step);
}
