package io.tableferry.worker.model;

import io.tableferry.contract.Migration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Whether a table is copied, given the earlier copies in the ledger. */
public sealed interface RerunDecision {
  /** The same copy was already published, and no later publish has overwritten it. */
  record AlreadyPublished(TableCopy copy) implements RerunDecision {}

  /**
   * A copy would overwrite or repeat a publish, and the spec does not ask for that.
   *
   * @param why a sentence about that publish
   * @param reloadWillDo whether a new reload value would also allow the copy
   */
  record NewRunIdNeeded(String why, boolean reloadWillDo) implements RerunDecision {}

  /** No earlier publish forbids the copy, so the table is copied. */
  record Open() implements RerunDecision {}

  /** The table is copied again, over this migration's own publish. */
  record Again(TableCopy previous) implements RerunDecision {}

  /** The spec changed after the table was published. It applies at the next scheduled time. */
  record ChangeAwaitsSchedule(TableCopy copy) implements RerunDecision {}

  /**
   * What the spec and the source say about a table now.
   *
   * @param definition the hash of the table's settings, from {@link LedgerKeys#ofCopy}
   * @param shape the hash of the source's columns
   */
  record Asked(String definition, @Nullable String reload, String shape) {}

  default boolean copies() {
    return this instanceof Open || this instanceof Again;
  }

  /** The history must be sorted by epoch. */
  static RerunDecision of(
      List<TableCopy> history, RunLog runs, boolean tableExists, Migration migration, Asked asked) {
    return tableExists ? new CopyHistory(history, runs, migration).decide(asked) : new Open();
  }
}
