package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.worker.model.LogPosition;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * How far a table's changes have been applied.
 *
 * @param epoch of the copy that they were applied to
 * @param caughtUp whether it has had a batch. Until then its rows are of some later time than the
 *     position.
 * @param stalledSince an ISO instant, if it has stalled and has not been current since
 * @param capture takes the place of its bookmark's, once the source has renewed that
 */
record TableOffset(
    long epoch,
    LogPosition position,
    boolean caughtUp,
    @Nullable String stalledSince,
    @Nullable String capture) {

  /** Of a copy that has had no batch. */
  static TableOffset first(long epoch, LogPosition position) {
    return new TableOffset(epoch, position, false, null, null);
  }

  TableOffset withCapture(String renewed) {
    return new TableOffset(epoch, position, caughtUp, stalledSince, renewed);
  }

  /**
   * After a batch that ran up to the other position. One that was stalled is behind the others
   * until it comes to a head.
   */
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
