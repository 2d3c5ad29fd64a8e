package io.tableferry.operator.decide;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.Reason;
import io.tableferry.contract.RunLifecycle;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.StepSequence;
import io.tableferry.contract.StepSequence.Started;
import io.tableferry.contract.Tally;
import io.tableferry.operator.children.Gates;
import io.tableferry.operator.children.Jobs;
import io.tableferry.operator.children.Pods;
import io.tableferry.operator.children.ResourceRequest;
import io.tableferry.operator.children.Runs;
import io.tableferry.resource.CopiedIndexes;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.MigrationRunStatus;
import io.tableferry.resource.Phase;
import io.tableferry.resource.Progress;
import io.tableferry.resource.Proof;
import io.tableferry.resource.TableMigration;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns the {@link RunLifecycle} of one run into Jobs and a status. It reads only the run's status
 * and its Jobs, so a restarted operator goes on where the last one stopped. A Job that is deleted
 * before it has reported is run again, which the ledger makes harmless.
 */
final class RunDecider {
  static final PhaseAndReason SUSPENDED =
      PhaseAndReason.of(Phase.Suspended, "No workers run. Set spec.suspend to false to go on");
  static final PhaseAndReason PLANNING = PhaseAndReason.of(Phase.Planning, "Reading the catalogs");

  /** How long a plan pod that cannot start may hold capacity that other migrations wait for. */
  private static final Duration STUCK = Duration.ofMinutes(5);

  record Outcome(
      List<Action> actions,
      PhaseAndReason phaseAndReason,
      @Nullable Progress progress,
      @Nullable Proof proof,
      Map<String, CopiedIndexes> copied) {}

  /** The next actions and the state of a run that has not ended. */
  private record Next(List<Action> actions, PhaseAndReason phaseAndReason) {}

  private final MigrationRun run;
  private final Observed seen;
  private final Jobs builder;
  private final MigrationRunStatus status;
  private final List<Job> jobs;

  private final LoadJobs loadJobs;
  private final SyncRounds rounds;
  private final PodDiagnosis diagnosis;
  private final TableMigrationSpec live;

  RunDecider(MigrationRun run, Observed seen, Jobs builder) {
    this.run = run;
    this.seen = seen;
    this.builder = builder;
    status = run.getStatus();
    jobs = seen.jobsOf(run);
    rounds = new SyncRounds(run, seen);
    diagnosis = seen.diagnosis();
    loadJobs = new LoadJobs(run, seen, diagnosis);
    live = seen.migration().getSpec();
  }

  static List<Action> stop(List<Job> jobs) {
    // Kubernetes stops a failed Job by itself, and its pods' logs are worth keeping.
    return jobs.stream()
        .filter(
            job -> !Jobs.ended(job) && Jobs.failure(job).isEmpty() && !job.isMarkedForDeletion())
        .<Action>map(Action.Delete::new)
        .toList();
  }

  Outcome decide(Optional<Failure> slotDropped) {
    Optional<PhaseAndReason> ended =
        PhaseAndReason.recorded(status.phase(), status.conditions())
            .filter(phaseAndReason -> phaseAndReason.phase().ended())
            // Decide again after WorkerLost: a Job's failure can arrive a moment before its pod's
            // message.
            .filter(
                phaseAndReason ->
                    !phaseAndReason.reason().equals(Reason.WorkerLost.name())
                        || jobs.stream().noneMatch(job -> Jobs.failure(job).isPresent()));
    if (ended.isPresent()) {
      return new Outcome(stop(jobs), ended.get(), status.progress(), status.proof(), Map.of());
    }
    RunPlan plan = loadJobs.settled(Step.PLAN) ? status.plan() : null;
    Totals totals = plan == null ? null : new Totals(plan, status, loadJobs.byStep(), seen);
    Progress progress = totals == null ? null : totals.progress();
    boolean late =
        RunClock.deadline(run, live, seen.now())
            .filter(end -> !end.isAfter(seen.now()))
            .isPresent();
    RunLifecycle.State state =
        RunLifecycle.state(
            run.getSpec().migration(),
            maxWorkers(),
            new RunLifecycle.Facts(
                plan,
                loadJobs.started(plan),
                loadJobs.failures(),
                totals != null && totals.partlyPublished(),
                rounds.permanentFailure().or(() -> slotDropped).orElse(null),
                rounds.finished().orElse(null),
                late ? timedOut() : null));
    if (state instanceof RunLifecycle.Failed failed) {
      int published = totals == null ? 0 : totals.done().tables();
      return end(stalled(failed.failures(), plan, published), progress, null);
    }
    if (state instanceof RunLifecycle.Tried tried) {
      return end(PhaseAndReason.of(Phase.Tried, tried.trial().summary()), null, null);
    }
    if (state instanceof RunLifecycle.Published published) {
      Tally done = requireNonNull(totals).done();
      return end(succeeded(done, published.plan()), progress, Proof.of(done));
    }
    if (state instanceof RunLifecycle.CutOver cutOver) {
      return end(SyncPhase.cutOver(cutOver.compared()), progress, Proof.of(cutOver.compared()));
    }
    RunLifecycle.Working working = (RunLifecycle.Working) state;
    Next next =
        live.suspended()
            ? new Next(suspend(), suspended())
            : plan != null && plan.sync() ? sync(plan, working) : loadTheRest(working);
    return new Outcome(
        next.actions(),
        next.phaseAndReason(),
        next.phaseAndReason().phase() == Phase.Copying ? progress : Throughput.atRest(progress),
        null,
        totals == null ? Map.of() : totals.copied());
  }

  private Outcome end(PhaseAndReason how, @Nullable Progress progress, @Nullable Proof proof) {
    return new Outcome(stop(jobs), how, Throughput.atRest(progress), proof, Map.of());
  }

  /** Loads the tables that have not failed. The run is Stalled only when they have ended too. */
  private Next loadTheRest(RunLifecycle.Working working) {
    RunPlan loads = working.loads();
    Next loading = load(loads, working.started());
    List<Failure> failures = new ArrayList<>(loads == null ? List.of() : loads.problems());
    failures.addAll(working.failedUnits().values());
    if (failures.isEmpty()) {
      return loading;
    }
    PhaseAndReason now = loading.phaseAndReason();
    return new Next(
        Stream.concat(
                stop(loadJobs.ofUnits(working.failedUnits())).stream(), loading.actions().stream())
            .toList(),
        new PhaseAndReason(
            now.phase(),
            now.reason(),
            now.message() + "; some tables have failed: " + Failure.summary(failures).message()));
  }

  private static PhaseAndReason stalled(
      List<Failure> failures, @Nullable RunPlan plan, int published) {
    Failure summary = Failure.summary(failures);
    String share =
        plan == null || plan.sync() || published == 0 || published == plan.allTables()
            ? ""
            : "Published %d of %d tables. ".formatted(published, plan.allTables());
    return new PhaseAndReason(Phase.Stalled, summary.reason().name(), share + summary.message());
  }

  private Next load(@Nullable RunPlan plan, Map<Step, Started> started) {
    return new Next(
        blocksOthers() ? stop(jobs) : advance(plan, started),
        unlessHeldUp(loadJobs.all(), plan == null ? PLANNING : loadJobs.working(plan, started)));
  }

  /**
   * Advances a run with a sync: the loads that have not failed, and the Sync step during or after
   * them.
   */
  private Next sync(RunPlan plan, RunLifecycle.Working working) {
    Migration migration = run.getSpec().migration();
    Map<Integer, Failure> failedUnits = working.failedUnits();
    SyncPhase syncPhase =
        new SyncPhase(rounds, requireNonNull(migration.spec().sync()), seen.now());
    List<Action> actions = new ArrayList<>();
    PhaseAndReason phaseAndReason;
    if (working.loaded()) {
      actions.addAll(stop(loadJobs.all()));
      if (failedUnits.isEmpty()) {
        actions.addAll(pruneLoadJobs());
      }
      phaseAndReason =
          syncPhase.ready().orElseGet(() -> unlessHeldUp(rounds.jobs(), syncPhase.notReady()));
    } else {
      actions.addAll(stop(loadJobs.ofUnits(failedUnits)));
      Next loading = load(working.loads(), working.started());
      actions.addAll(loading.actions());
      phaseAndReason = loading.phaseAndReason();
    }
    if (working.syncs()) {
      actions.addAll(rounds.advance(plan, builder));
    }
    return new Next(actions, syncPhase.stalled(failedUnits.values()).orElse(phaseAndReason));
  }

  /**
   * Deletes old load Jobs. {@link Pruning} waits for a run to end, and a sync's run may never end.
   */
  private List<Action> pruneLoadJobs() {
    Instant oldestKept = seen.now().minus(Pruning.JOBS_KEPT);
    return loadJobs.all().stream()
        .filter(
            job ->
                !job.isMarkedForDeletion()
                    && Pruning.endOf(job).filter(oldestKept::isAfter).isPresent())
        .<Action>map(Action.Delete::new)
        .toList();
  }

  private PhaseAndReason unlessHeldUp(List<Job> atWork, PhaseAndReason usual) {
    return outage().orElseGet(() -> diagnosis.holdingUp(atWork, queued().orElse(usual)));
  }

  private Failure timedOut() {
    return new Failure(
        Reason.TimedOut,
        "The run did not finish within spec.timeout, %s. Raise that, or set the annotation %s; finished partitions are kept."
            .formatted(live.timeout(), TableMigration.RETRY));
  }

  /**
   * Suspends the run. Load Jobs get a parallelism of 0, so that they keep their finished indexes.
   */
  private List<Action> suspend() {
    return Stream.concat(
            loadJobs.all().stream()
                .filter(job -> !Jobs.ended(job) && job.getSpec().getParallelism() > 0)
                .map(job -> new Action.Resize(job, 0)),
            stop(rounds.jobs()).stream())
        .toList();
  }

  private PhaseAndReason suspended() {
    if (seen.pods().stream().anyMatch(Pods::working)) {
      return new PhaseAndReason(Phase.Suspended, "Suspending", "Waiting for the workers to stop");
    }
    return live.sync() == null
        ? SUSPENDED
        : PhaseAndReason.of(
            Phase.Suspended,
            "No workers run, and the source keeps its log meanwhile, up to sync.maxRetainedLog. Set spec.suspend to false to go on");
  }

  private Optional<PhaseAndReason> queued() {
    return seen.limit()
        .filter(limit -> seen.pods().stream().noneMatch(Pods::working))
        .map(
            limit ->
                new PhaseAndReason(
                    Phase.Waiting, "WaitingForCapacity", "Waiting for " + limit.describe()));
  }

  /**
   * Whether a plan pod that lacks its Secret or image is making others wait. Its Job is then
   * replaced, which sends it to the back of the queue.
   */
  private boolean blocksOthers() {
    Job planner = loadJobs.byStep().get(Step.PLAN);
    return planner != null
        && !seen.admission().waiting().isEmpty()
        && diagnosis.waiting(planner).isPresent()
        && seen.podsOf(planner).stream()
            .filter(pod -> Pods.inPhase(pod, "Pending"))
            .flatMap(pod -> Stream.ofNullable(pod.getStatus().getStartTime()))
            .anyMatch(since -> Instant.parse(since).plus(STUCK).isBefore(seen.now()));
  }

  private Optional<PhaseAndReason> outage() {
    return Optional.ofNullable(status.outage())
        .filter(outage -> outage.holdsAt(seen.now()))
        .map(outage -> new PhaseAndReason(Phase.Waiting, outage.reason().name(), outage.message()));
  }

  private List<Action> advance(@Nullable RunPlan plan, Map<Step, Started> started) {
    List<Action> actions = new ArrayList<>();
    StepSequence.next(plan, started, width())
        .forEach(
            (step, workers) -> {
              Job job = loadJobs.byStep().get(step);
              if (job != null) {
                actions.add(new Action.Resize(job, workers));
                return;
              }
              if (step.kind() == Step.Kind.Plan) {
                actions.add(new Action.Create(Runs.configMap(run)));
              }
              int indexes = plan == null ? 1 : plan.indexesOf(step);
              boolean held = plan != null && plan.unitOf(step).held();
              ResourceRequest resources =
                  ResourceRequest.ofStep(
                      seen.migration().getMetadata().getUid(),
                      run.getMetadata().getName(),
                      run.getSpec().migration(),
                      step,
                      held);
              actions.add(
                  new Action.Create(
                      Gates.gated(builder.build(run, step, indexes, workers), resources)));
            });
    return actions;
  }

  /** How many pods to create. If parallelism is lowered later, admission enforces the new value. */
  private int width() {
    return Math.min(live.parallelism(), requireNonNullElse(maxWorkers(), Integer.MAX_VALUE));
  }

  private @Nullable Integer maxWorkers() {
    return seen.runtime() == null
        ? run.getSpec().migration().maxWorkers()
        : seen.runtime().maxWorkers();
  }

  private static PhaseAndReason succeeded(Tally proof, RunPlan plan) {
    int earlier = plan.alreadyPublished().tables();
    return PhaseAndReason.of(
        Phase.Succeeded,
        "Published %s, %s, verified by %s%s"
            .formatted(
                count(proof.tables(), "table"),
                count(proof.rows(), "row"),
                proof.provedBy() + proof.describeLosses() + proof.describePointInTime(),
                earlier == 0 ? "" : " (" + count(earlier, "table") + " by an earlier run)"));
  }

  static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }
}
