package io.tableferry.worker.runtime;

import io.tableferry.contract.Failure;
import io.tableferry.contract.SyncReport;
import io.tableferry.contract.Tally;
import java.time.Duration;

/** Hears how a task is getting on. Calls come from the task's thread. */
public interface StepListener {

  /**
   * What the task has done so far, the partition in hand included. It starts again after a retry.
   */
  void progress(Tally soFar);

  /** Something worth a line in a log. */
  default void note(String line) {}

  /** A server is away, and the task tries again after about this pause. */
  default void waiting(Failure why, Duration pause) {
    note(why.message());
  }

  /** How a sync stands: after every batch, and every few seconds besides. */
  default void syncing(SyncReport report) {}

  /** Asked by a task that waits for another: whether it should give up. */
  default boolean noLongerNeeded() {
    return false;
  }
}
