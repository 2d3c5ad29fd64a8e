package io.tableferry.operator.decide;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Maps;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.contract.RunLifecycle;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.StepSequence.Started;
import io.tableferry.contract.Unit;
import io.tableferry.contract.UnitReport;
import io.tableferry.operator.children.Jobs;
import io.tableferry.operator.children.Pods;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.MigrationRunStatus;
import io.tableferry.resource.Phase;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A run's Jobs for planning and loading, and the state of their steps. */
final class LoadJobs {
  private final MigrationRunStatus status;
  private final Observed seen;
  private final PodDiagnosis diagnosis;
  private final Map<Step, Job> jobByStep = new LinkedHashMap<>();

  LoadJobs(MigrationRun run, Observed seen, PodDiagnosis diagnosis) {
    this.status = run.getStatus();
    this.seen = seen;
    this.diagnosis = diagnosis;
    seen.jobsOf(run)
        .forEach(
            job ->
                Jobs.stepOf(job)
                    .filter(step -> step.kind() != Step.Kind.Sync)
                    .ifPresent(step -> jobByStep.put(step, job)));
  }

  Map<Step, Job> byStep() {
    return jobByStep;
  }

  List<Job> all() {
    return List.copyOf(jobByStep.values());
  }

  List<Job> ofUnits(Map<Integer, Failure> units) {
    return List.copyOf(
        Maps.filterKeys(jobByStep, step -> RunLifecycle.isOfAny(step, units)).values());
  }

  /**
   * The first failure of each unit. A failed plan step is listed as unit 0, since there are no
   * units yet.
   */
  Map<Integer, Failure> failures() {
    Map<Integer, Failure> failures = new LinkedHashMap<>();
    for (Map.Entry<Step, Job> entry : jobByStep.entrySet()) {
      Step step = entry.getKey();
      Job job = entry.getValue();
      if (Jobs.failure(job).isPresent() && !outlivesItsCopy(step)) {
        failures.putIfAbsent(step.unit(), causeOfFailure(step, job));
      }
      boolean unreported =
          switch (step.kind()) {
            case Plan -> status.plan() == null;
            case Hold, Copy, Verify, Sync -> false;
            case Publish -> status.reportOf(step).published() == null;
          };
      if (unreported && Jobs.succeeded(job)) {
        failures.putIfAbsent(
            step.unit(),
            new Failure(
                Reason.InternalError,
                "Job %s ended well but left no report. Check that spec.worker.image is Tableferry's worker."
                    .formatted(job.getMetadata().getName())));
      }
    }
    return failures;
  }

  /**
   * The failure that the pod gives, or else, once the pod is gone, the one that it has reported.
   */
  private Failure causeOfFailure(Step step, Job job) {
    Failure cause = diagnosis.causeOfFailure(job);
    UnitReport.Failed reported = status.reportOf(step).failed();
    return reported != null && cause.reason() == Reason.WorkerLost ? reported.failure() : cause;
  }

  /**
   * Whether the step is a snapshot holder whose unit is already copied. Its failure then does no
   * harm, and the publish step removes its snapshot.
   */
  private boolean outlivesItsCopy(Step step) {
    Job copy = jobByStep.get(new Step(Step.Kind.Copy, step.planId(), step.unit()));
    return step.kind() == Step.Kind.Hold
        && ((copy != null && Jobs.succeeded(copy)) || status.reportOf(step).published() != null);
  }

  /** Whether no pod of this step runs or will run. */
  boolean settled(Step step) {
    Job job = jobByStep.get(step);
    return job == null || Jobs.succeeded(job);
  }

  Map<Step, Started> started(@Nullable RunPlan plan) {
    Map<Step, Started> started = new HashMap<>();
    jobByStep.forEach(
        (step, job) -> {
          // Until the Job says Complete, one index counts as unfinished.
          int unfinished =
              Jobs.succeeded(job)
                  ? 0
                  : Math.max(
                      1,
                      job.getSpec().getCompletions()
                          - requireNonNullElse(job.getStatus().getSucceeded(), 0));
          // A step that was suspended counts as not started, so that it is given workers again.
          int workers = job.getSpec().getParallelism();
          if (workers > 0
              || unfinished == 0
              || step.kind() == Step.Kind.Copy
              || step.kind() == Step.Kind.Verify) {
            started.put(step, new Started(unfinished, workers));
          }
        });
    if (plan != null) {
      for (Unit unit : plan.units()) {
        if (status.reportOf(plan.publish(unit)).published() != null) {
          started.putIfAbsent(plan.publish(unit), new Started(0, 1));
        }
      }
    }
    return started;
  }

  PhaseAndReason working(RunPlan plan, Map<Step, Started> started) {
    boolean copying =
        plan.units().stream()
            .filter(unit -> !started.containsKey(plan.publish(unit)))
            .map(unit -> started.get(plan.copy(unit)))
            .anyMatch(copy -> copy == null || copy.unfinished() > 0);
    if (!copying) {
      return PhaseAndReason.of(Phase.Publishing, "Verifying and publishing");
    }
    long active =
        jobByStep.entrySet().stream()
            .filter(entry -> entry.getKey().kind() != Step.Kind.Hold)
            .flatMap(entry -> seen.podsOf(entry.getValue()).stream())
            .filter(Pods::working)
            .count();
    return PhaseAndReason.of(
        Phase.Copying,
        (active == 0 ? "Starting workers" : RunDecider.count(active, "worker") + " active")
            + seen.limit().map(limit -> "; more wait for " + limit.describe()).orElse(""));
  }
}
