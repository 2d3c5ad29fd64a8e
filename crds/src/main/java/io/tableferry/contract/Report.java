package io.tableferry.contract;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/**
 * How a task ended.
 *
 * @param tally for a copy task, its partitions, whoever copied them; for a publish task, the unit's
 *     published tables with their partitions and verified rows
 * @param plan the outcome of a plan task that succeeded
 * @param sync how a sync task that ended well left things
 * @param slot what a check of a replication slot found, if there is one
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Report(
    Tally tally,
    @Nullable RunPlan plan,
    @Nullable Failure failure,
    @Nullable SyncReport sync,
    @Nullable SlotReport slot) {
  public static final int EXIT_PASSING_FAILURE = 1;
  public static final int EXIT_LASTING_FAILURE = 3;

  public static Report done(Tally tally) {
    return new Report(tally, null, null, null, null);
  }

  /** The tally is what a cut-over compared, and otherwise nothing. */
  public static Report synced(Tally compared, SyncReport sync) {
    return new Report(compared, null, null, sync, null);
  }

  public static Report planned(RunPlan plan) {
    return new Report(Tally.NONE, plan, null, null, null);
  }

  public static Report failed(Failure failure) {
    return new Report(Tally.NONE, null, failure, null, null);
  }

  public static Report checked(@Nullable SlotReport slot) {
    return new Report(Tally.NONE, null, null, null, slot);
  }

  public int exitCode() {
    if (failure == null) {
      return 0;
    }
    return failure.reason().isTransient() ? EXIT_PASSING_FAILURE : EXIT_LASTING_FAILURE;
  }
}
