package io.tableferry.contract;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a task ended.
 *
 * @param tally for a Copy task, its partitions, including those that an earlier attempt copied; for
 *     a Publish task, the unit's published tables with their partitions and verified rows
 * @param plan the result of a successful Plan task
 * @param sync the state of the sync when a Sync task ended successfully
 * @param slot the result of a check of the replication slot, if the slot exists
 * @param causes set if {@code failure} is the summary of several failures
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Report(
    Tally tally,
    @Nullable RunPlan plan,
    @Nullable Failure failure,
    @Nullable SyncReport sync,
    @Nullable SlotReport slot,
    @Nullable List<Failure> causes) {
  public static final int EXIT_TRANSIENT_FAILURE = 1;
  public static final int EXIT_PERMANENT_FAILURE = 3;

  public static Report done(Tally tally) {
    return new Report(tally, null, null, null, null, null);
  }

  /** The report of a Sync task. The tally is what the cut-over compared, or else empty. */
  public static Report synced(Tally compared, SyncReport sync) {
    return new Report(compared, null, null, sync, null, null);
  }

  public static Report planned(RunPlan plan) {
    return new Report(Tally.NONE, plan, null, null, null, null);
  }

  public static Report failed(Failure failure) {
    return new Report(Tally.NONE, null, failure, null, null, null);
  }

  /** The report of a task or run that has published some tables, or none, and failed for others. */
  public static Report failed(Tally published, List<Failure> failures) {
    return new Report(
        published, null, Failure.summary(failures), null, null, List.copyOf(failures));
  }

  public static Report checked(@Nullable SlotReport slot) {
    return new Report(Tally.NONE, null, null, null, slot, null);
  }

  /** Each failure, in full. */
  public List<Failure> failures() {
    return causes != null ? causes : Stream.ofNullable(failure).toList();
  }

  public int exitCode() {
    if (failure == null) {
      return 0;
    }
    return failures().stream().allMatch(each -> each.reason().isTransient())
        ? EXIT_TRANSIENT_FAILURE
        : EXIT_PERMANENT_FAILURE;
  }
}
