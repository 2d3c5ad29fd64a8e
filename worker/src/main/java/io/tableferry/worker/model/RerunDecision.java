package io.tableferry.worker.model;

import io.tableferry.contract.Migration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a target table's history means for a copy that is about to be planned. */
public sealed interface RerunDecision {
  /** This very copy was published, and no later publish has undone it. */
  record AlreadyPublished(TableCopy copy) implements RerunDecision {}

  /**
   * Copying would overwrite or repeat a publish, and the spec does not ask for that.
   *
   * @param why completes "the table …"
   * @param reloadWillDo whether a new reload value asks for it too
   */
  record NewRunIdNeeded(String why, boolean reloadWillDo) implements RerunDecision {}

  /** The table is to be copied. */
  record Open() implements RerunDecision {}

  /** The table is to be copied over this migration's own publish. */
  record Again(TableCopy previous) implements RerunDecision {}

  /** This occurrence is published, under an earlier definition. The next one takes the new. */
  record ChangeAwaitsSchedule(TableCopy copy) implements RerunDecision {}

  /**
   * What the spec and the source say of a table now.
   *
   * @param definition the copy's identity, less the scheduled time
   * @param shape the hash of the source's columns
   */
  record Asked(String definition, @Nullable String reload, String shape) {}

  /** Whether the table is to be copied. */
  default boolean copies() {
    return this instanceof Open || this instanceof Again;
  }

  /** The history is in the order of epochs. */
  static RerunDecision of(
      List<TableCopy> history, RunLog runs, boolean tableExists, Migration migration, Asked asked) {
    return tableExists ? new CopyHistory(history, runs, migration).standing(asked) : new Open();
  }
}
