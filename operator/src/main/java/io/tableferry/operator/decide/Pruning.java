package io.tableferry.operator.decide;

import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobCondition;
import io.tableferry.operator.children.Jobs;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.Phase;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Deletes a migration's old runs and Jobs. The ledger keeps all that a later run needs. */
final class Pruning {
  static final int RUNS_KEPT = 3;
  static final int REPEATED_RUNS_KEPT = 10;

  /** How long ended Jobs are kept: long enough to read their logs on the next day. */
  static final Duration JOBS_KEPT = Duration.ofDays(1);

  private Pruning() {}

  static List<Action> of(Observed seen) {
    List<Action> actions = new ArrayList<>();
    List<MigrationRun> runs = seen.newestRunsFirst();
    for (int age = 0; age < runs.size(); age++) {
      MigrationRun run = runs.get(age);
      Phase phase = run.getStatus().phase();
      // The latest run keeps its Jobs, and so its logs, for as long as it is stalled.
      if (run.isMarkedForDeletion()
          || phase == null
          || !phase.ended()
          || (age == 0 && phase == Phase.Stalled)) {
        continue;
      }
      // Keep the run that set up the sync, because slot checks use its connection.
      boolean leadsToSlot =
          Routes.inUse(seen) != null && Routes.lastPlanned(seen).equals(Optional.of(run));
      if (!leadsToSlot && !isHistory(runs, age, seen.migration().getSpec().repeats())) {
        actions.add(new Action.Delete(run));
        continue;
      }
      seen.jobsOf(run).stream()
          .filter(job -> !job.isMarkedForDeletion() && expired(job, seen.now()))
          .forEach(job -> actions.add(new Action.Delete(job)));
    }
    return actions;
  }

  private static boolean isHistory(List<MigrationRun> newestFirst, int age, boolean repeats) {
    if (!repeats) {
      return age < RUNS_KEPT;
    }
    Phase phase = newestFirst.get(age).getStatus().phase();
    boolean lastOfItsKind =
        newestFirst.stream().limit(age).noneMatch(newer -> newer.getStatus().phase() == phase);
    return age < REPEATED_RUNS_KEPT
        || (lastOfItsKind && (phase == Phase.Succeeded || phase == Phase.Stalled));
  }

  private static boolean expired(Job job, Instant now) {
    return endOf(job).filter(end -> !end.plus(JOBS_KEPT).isAfter(now)).isPresent();
  }

  static Optional<Instant> endOf(Job job) {
    return Jobs.condition(job, "Complete")
        .or(() -> Jobs.condition(job, "Failed"))
        .map(JobCondition::getLastTransitionTime)
        .map(Instant::parse);
  }
}
