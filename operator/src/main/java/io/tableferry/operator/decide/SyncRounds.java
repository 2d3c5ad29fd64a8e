package io.tableferry.operator.decide;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.tableferry.api.SyncSpec;
import io.tableferry.contract.Failure;
import io.tableferry.contract.RunLifecycle;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.SyncReport;
import io.tableferry.contract.SyncRound;
import io.tableferry.contract.Tally;
import io.tableferry.operator.children.Gates;
import io.tableferry.operator.children.Jobs;
import io.tableferry.operator.children.ResourceRequest;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.MigrationRunStatus;
import io.tableferry.resource.TableMigration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The Jobs of a run's Sync step. Each Job is one round: one pod that applies a batch, or syncs
 * until it ends. The operator starts the next round itself. A Job's own retries would add up
 * failures and evictions over weeks, and wait longer after each.
 */
final class SyncRounds {
  /** How many ended Jobs are kept, so that their logs can be read. */
  static final int JOBS_KEPT = 3;

  private final MigrationRun run;
  private final Observed seen;
  private final TreeMap<Integer, Job> jobs = new TreeMap<>();
  private final @Nullable SyncRound lastRound;
  private final int reported;

  SyncRounds(MigrationRun run, Observed seen) {
    this.run = run;
    this.seen = seen;
    for (Job job : seen.jobsOf(run)) {
      Jobs.stepOf(job)
          .filter(step -> step.kind() == Step.Kind.Sync)
          .ifPresent(step -> jobs.put(step.unit(), job));
    }
    lastRound = run.getStatus().sync();
    reported = lastRound == null ? -1 : lastRound.round();
  }

  /**
   * Whether an unfinished run must be replaced by a new run, which plans again. This happens if the
   * user retries a stalled table, or if the sync found changed source tables.
   */
  static boolean callsForNewRun(MigrationRun run, Observed seen) {
    MigrationRunStatus status = run.getStatus();
    if (status.phase() == null || status.phase().ended()) {
      return false;
    }
    String retry = seen.migration().getMetadata().getAnnotations().get(TableMigration.RETRY);
    boolean retried =
        retry != null
            && !retry.equals(run.getSpec().retry())
            && !retry.equals(seen.migration().getStatus().lastHandledRetry());
    SyncRounds rounds = new SyncRounds(run, seen);
    return (retried
            && PhaseAndReason.recorded(status.phase(), status.conditions())
                .filter(PhaseAndReason::stalled)
                .isPresent())
        || (rounds.needsPlan() && !rounds.planDue().isAfter(seen.now()));
  }

  List<Job> jobs() {
    return List.copyOf(jobs.values());
  }

  Optional<SyncReport> report() {
    return Optional.ofNullable(lastRound).map(SyncRound::report);
  }

  /** Whether the pod that made the latest report is still running. */
  boolean reporterRuns() {
    Job job = jobs.get(reported);
    return job != null
        && !Jobs.ended(job)
        && Jobs.failure(job).isEmpty()
        && !job.isMarkedForDeletion();
  }

  /** The totals that the cut-over compared. Empty until the cut-over's Job has ended. */
  Optional<Tally> finished() {
    return endState() == SyncReport.State.Finished
        ? Optional.ofNullable(lastRound).map(SyncRound::compared)
        : Optional.empty();
  }

  boolean needsPlan() {
    return endState() == SyncReport.State.NeedsPlan;
  }

  Optional<Failure> permanentFailure() {
    return Optional.ofNullable(jobs.lastEntry())
        .map(Map.Entry::getValue)
        .filter(Jobs::failedPermanently)
        .map(seen.diagnosis()::causeOfFailure);
  }

  /** The failure of the latest failed round, unless a later round has reported since. */
  Optional<Failure> transientFailure() {
    return jobs.tailMap(reported, true).descendingMap().values().stream()
        .flatMap(job -> seen.diagnosis().lastFailure(job).stream())
        .findFirst();
  }

  /** Starts a round if one is due, and removes old ones. */
  List<Action> advance(RunPlan plan, Jobs builder) {
    List<Action> actions = new ArrayList<>();
    if (nextDue().filter(due -> !due.isAfter(seen.now())).isPresent()) {
      Step step = plan.syncRound(Math.max(reported, jobs.isEmpty() ? -1 : jobs.lastKey()) + 1);
      actions.add(
          new Action.Create(
              Gates.gated(
                  builder.build(run, step, 1, 1),
                  ResourceRequest.ofSync(
                      seen.migration().getMetadata().getUid(), run.getSpec().migration()))));
    }
    jobs.descendingMap().values().stream()
        .skip(JOBS_KEPT)
        .filter(job -> !job.isMarkedForDeletion())
        .forEach(job -> actions.add(new Action.Delete(job)));
    return actions;
  }

  /** When a round or a new run is next due. */
  Optional<Instant> alarm() {
    return needsPlan() ? Optional.of(planDue()) : nextDue();
  }

  private Optional<Instant> nextDue() {
    if (!idle() || needsPlan()) {
      return Optional.empty();
    }
    Map.Entry<Integer, Job> last = jobs.lastEntry();
    if (last == null || last.getKey() < reported) {
      return Optional.of(seen.now());
    }
    Instant began = Instant.parse(last.getValue().getMetadata().getCreationTimestamp());
    SyncSpec spec = requireNonNull(run.getSpec().migration().spec().sync());
    if (RunLifecycle.waitsForNextBatch(spec, endState())) {
      return Optional.of(publishedSince(began) ? seen.now() : began.plus(spec.batchInterval()));
    }
    // The back-off grows only with rounds that failed before they could report.
    return Optional.of(began.plus(RunLifecycle.backOff(last.getKey() - reported - 1)));
  }

  private boolean publishedSince(Instant time) {
    return seen.jobsOf(run).stream()
        .filter(
            job -> Jobs.stepOf(job).filter(step -> step.kind() == Step.Kind.Publish).isPresent())
        .flatMap(job -> Pruning.endOf(job).stream())
        .anyMatch(time::isBefore);
  }

  private Instant planDue() {
    return Instant.parse(run.getMetadata().getCreationTimestamp()).plus(RunLifecycle.BETWEEN_PLANS);
  }

  /** The state in which the last round ended; null if it still runs, or left no report. */
  private SyncReport.@Nullable State endState() {
    return lastRound != null && idle() && jobs.higherKey(reported) == null
        ? lastRound.report().state()
        : null;
  }

  private boolean idle() {
    return jobs.values().stream().allMatch(Jobs::ended);
  }
}
