package io.tableferry.worker.runtime;

import io.tableferry.contract.Failure;
import io.tableferry.contract.SyncReport;
import io.tableferry.contract.Tally;
import java.time.Duration;

/** Receives a task's progress and notes. Calls come from the task's thread. */
public interface StepListener {

  /**
   * What the task has done so far, including the current partition. It starts from zero after a
   * retry.
   */
  void progress(Tally soFar);

  /** A line for the log. */
  default void note(String line) {}

  /**
   * A line with the keys of the rows that a failure is about. Keys are rows' values, so only the
   * user's own terminal may show the line, and nothing may keep it.
   */
  default void rowKeys(String line) {}

  /** A server is unavailable or a lock is held, and the task tries again after about this pause. */
  default void waiting(Failure why, Duration pause) {
    note(why.message());
  }

  /** A sync's state, reported after every batch and every few seconds. */
  default void syncing(SyncReport report) {}

  /** Whether a task that is waiting should stop, because its run no longer needs it. */
  default boolean noLongerNeeded() {
    return false;
  }
}
