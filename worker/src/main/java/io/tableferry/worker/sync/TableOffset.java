package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.worker.model.LogPosition;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * How far a table's changes have been applied.
 *
 * @param epoch the epoch of the copy to which they were applied
 * @param caughtUp whether a batch was applied. Until then, the rows are newer than the position.
 * @param stalledSince an ISO instant, if the table has stalled and has not been current since
 * @param capture if set, a newer value for the plan's {@code StartOffset.capture}
 */
record TableOffset(
    long epoch,
    LogPosition position,
    boolean caughtUp,
    @Nullable String stalledSince,
    @Nullable String capture) {

  /** How long the source keeps its log for a stalled table. Later, the table needs a reload. */
  private static final Duration HOLD = Duration.ofHours(6);

  boolean holdsLog() {
    return stalledSince == null || Instant.parse(stalledSince).plus(HOLD).isAfter(Instant.now());
  }

  static TableOffset first(long epoch, LogPosition position) {
    return new TableOffset(epoch, position, false, null, null);
  }

  TableOffset withCapture(String renewed) {
    return new TableOffset(epoch, position, caughtUp, stalledSince, renewed);
  }

  /** The offset after a batch. A stall is cleared only when a batch reaches the log's end. */
  TableOffset after(LogPosition reached, boolean atHead) {
    return new TableOffset(
        epoch,
        position.isBefore(reached) ? reached : position,
        true,
        atHead ? null : stalledSince,
        capture);
  }

  TableOffset stalled(Instant now) {
    return new TableOffset(
        epoch, position, caughtUp, requireNonNullElse(stalledSince, now.toString()), capture);
  }
}
