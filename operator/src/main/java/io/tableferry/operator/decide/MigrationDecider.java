package io.tableferry.operator.decide;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.operator.children.Gates;
import io.tableferry.operator.children.Jobs;
import io.tableferry.operator.children.Pods;
import io.tableferry.operator.children.Runs;
import io.tableferry.resource.Condition;
import io.tableferry.resource.InForce;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.MigrationRunSpec;
import io.tableferry.resource.MigrationRunStatus;
import io.tableferry.resource.Phase;
import io.tableferry.resource.TableMigration;
import io.tableferry.resource.TableMigrationStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides which run a migration should have, stops all others, and makes its status. */
public final class MigrationDecider {
  private static final PhaseAndReason SUPERSEDED =
      PhaseAndReason.of(
          Phase.Superseded,
          "Stopped for a new run, as after an edit of the migration or its runtime");

  private final Observed seen;
  private final Jobs jobs;
  private final TableMigration migration;
  private final TableMigrationStatus before;
  private final Revisions revisions;
  private final Scheduling scheduling;
  private final SlotChecks slot;
  private final long generation;
  private final @Nullable String retry;
  private final List<Action> actions = new ArrayList<>();

  private MigrationDecider(Observed all, Jobs jobs) {
    seen = all.withoutSlotChecks();
    slot = new SlotChecks(all);
    this.jobs = jobs;
    migration = seen.migration();
    before = migration.getStatus();
    revisions = Revisions.of(seen);
    scheduling = new Scheduling(seen);
    generation = migration.getMetadata().getGeneration();
    retry = migration.getMetadata().getAnnotations().get(TableMigration.RETRY);
  }

  public static Decision decide(Observed seen, Jobs jobs) {
    if (seen.migration().isMarkedForDeletion() || seen.namespaceEnding()) {
      return new Deletion(seen).decide(jobs);
    }
    MigrationDecider decider = new MigrationDecider(seen, jobs);
    TableMigrationStatus status =
        decider.slot.noteIn(
            Lag.noted(decider.scheduling.noteIn(decider.revisions.noteIn(decider.decide())), seen));
    // First, since the actions after one that is refused are dropped.
    decider.actions.addAll(0, decider.slot.advance(status, jobs));
    decider.actions.addAll(Pruning.of(seen));
    return decider
        .finalizerChange(status)
        .map(change -> new Decision(List.of(change), seen.migration().getStatus(), null))
        .orElseGet(
            () ->
                new Decision(
                    List.copyOf(decider.actions),
                    status,
                    decider.slot.lookAgain(
                        status,
                        Lag.lookAgain(
                            status,
                            seen,
                            decider.scheduling.lookAgain(decider.lookAgain(status))))));
  }

  /**
   * The finalizer comes before the first Job that could leave something, and goes after the status
   * says that nothing is left. Each change is a reconcile of its own.
   */
  private Optional<Action> finalizerChange(TableMigrationStatus status) {
    boolean creating =
        actions.stream()
            .anyMatch(
                action ->
                    action instanceof Action.Create create
                        && create.child() instanceof MigrationRun);
    boolean needed =
        status.sync() != null
            || (status.phase() != Phase.Succeeded
                && ((creating && !migration.getSpec().dryRun())
                    || Deletion.mayLeaveWork(seen.newestRunsFirst())));
    boolean finished =
        status.sync() == null && status.equals(before) && status.phase() == Phase.Succeeded;
    boolean present = migration.hasFinalizer(TableMigration.FINALIZER);
    return (present ? finished : needed)
        ? Optional.of(new Action.SetFinalizer(migration, needed))
        : Optional.empty();
  }

  /**
   * No event tells of workers that hang, whose rate should fall to zero, of a notice of an outage
   * that expires, of a change in what a queue waits for, of a timeout, or of Jobs that have grown
   * old.
   */
  private @Nullable Duration lookAgain(TableMigrationStatus status) {
    Phase phase = requireNonNull(status.phase());
    if (status.run() == null || phase.ended() || phase == Phase.Suspended) {
      return seen.jobs().isEmpty() ? null : Duration.ofHours(1);
    }
    if (seen.limit().isEmpty()
        && seen.pods().stream().anyMatch(Gates::holdsBack)
        && seen.pods().stream().noneMatch(Pods::working)) {
      return Duration.ofSeconds(2); // admission has yet to see its pod
    }
    boolean soon =
        phase == Phase.Copying
            || migration.getSpec().timeout() != null
            || seen.runs().stream().anyMatch(run -> run.getStatus().outage() != null);
    return soon ? Throughput.WINDOW : Throughput.WINDOW.multipliedBy(3);
  }

  /** The status of a migration whose decision the API server would not carry out. */
  public static TableMigrationStatus refused(
      Observed seen, TableMigrationStatus decided, String cause) {
    TableMigrationStatus before = seen.migration().getStatus();
    PhaseAndReason standing = new PhaseAndReason(Phase.Waiting, "Refused", cause);
    long generation = seen.migration().getMetadata().getGeneration();
    return new TableMigrationStatus(
            generation,
            standing.conditions(before.conditions(), generation, seen.now()),
            standing.phase(),
            decided.progress(),
            null,
            decided.run(),
            before.lastHandledRetry())
        .withRevisions(decided.runIds(), decided.ledger())
        .withSchedule(decided.schedule())
        .withSync(decided.sync());
  }

  private TableMigrationStatus decide() {
    if (before.phase() == Phase.Succeeded
        && before.observedGeneration() == generation
        && scheduling.isUpToDate()) {
      // Whatever has happened to its runtime or its runs since.
      return new TableMigrationStatus(
          generation,
          before.conditions(),
          before.phase(),
          before.progress(),
          before.proof(),
          before.run(),
          retry);
    }
    Optional<MigrationRun> latest = seen.newestRunsFirst().stream().findFirst();
    int nextAttempt = latest.map(run -> run.getSpec().attempt()).orElse(0) + 1;
    DesiredRun wanted = wanted(nextAttempt);
    if (latest.isPresent() && stillStands(latest.get(), wanted)) {
      boolean pausedBetweenRuns =
          migration.getSpec().schedule() != null
              && migration.getSpec().suspended()
              && latest.get().getStatus().phase() == Phase.Succeeded;
      return pausedBetweenRuns ? betweenRuns(RunDecider.SUSPENDED, retry) : follow(latest.get());
    }

    boolean stopping = stopAllRuns();
    if (wanted instanceof DesiredRun.Blocked blocked) {
      return withoutRun(blocked.standing(), false, retry);
    }
    if (!stopping && migration.getSpec().suspended()) {
      return betweenRuns(RunDecider.SUSPENDED, before.lastHandledRetry());
    }
    if (stopping) {
      // A retry is not handled until its run exists.
      return betweenRuns(
          new PhaseAndReason(
              Phase.Waiting, "StoppingRun", "Waiting for the workers of the previous run to stop"),
          before.lastHandledRetry());
    }
    actions.add(
        new Action.Create(
            Runs.build(
                migration,
                ((DesiredRun.Run) wanted).spec(),
                scheduling.requestServed().orElse(null))));
    return betweenRuns(RunDecider.PLANNING, retry);
  }

  private DesiredRun wanted(int attempt) {
    return Routes.objection(seen)
        .or(() -> revisions.objection(migration.getSpec()))
        .<DesiredRun>map(DesiredRun.Blocked::new)
        .orElseGet(
            () ->
                DesiredRun.of(migration, seen.runtime(), attempt, retry)
                    .map(resolved -> scheduling.timed(resolved.withRunIds(revisions.runIds()))));
  }

  private boolean stillStands(MigrationRun run, DesiredRun wanted) {
    MigrationRunSpec spec = run.getSpec();
    Phase phase = run.getStatus().phase();
    if (run.isMarkedForDeletion()
        || phase == Phase.Superseded
        || SyncRounds.callsForNewRun(run, seen)
        || !scheduling.isServedBy(run)
        || revisions.hasNewsFor(seen.runs())
        || !spec.migration()
            .spec()
            .withoutLiveFields()
            .equals(migration.getSpec().withoutLiveFields())) {
      return false;
    }
    if (phase == Phase.Succeeded) {
      return true;
    }
    if (phase != null
        && phase.ended()
        && retry != null
        && !retry.equals(spec.retry())
        && !retry.equals(before.lastHandledRetry())) {
      return false;
    }
    if (phase != null && phase.ended() && retuned(RunClock.recorded(run))) {
      return false;
    }
    // A runtime that is gone, perhaps only while it is re-applied, leaves a run as it is.
    return wanted instanceof DesiredRun.Run next
        ? sameRuntime(spec, next.spec())
        : !lostAccess(spec);
  }

  /** Whether an administrator has forbidden writes to a connection that the run writes. */
  private boolean lostAccess(MigrationRunSpec frozen) {
    IntegrationRuntimeSpec runtime = seen.runtime();
    List<String> written =
        Stream.of(frozen.migration().target(), frozen.migration().staging())
            .filter(Objects::nonNull)
            .map(ConnectionSpec::name)
            .toList();
    return runtime != null
        && runtime.connections().stream()
            .anyMatch(now -> written.contains(now.name()) && !now.mayBeWritten());
  }

  /** A lower parallelism or a longer timeout may be the cure for a stall. */
  private boolean retuned(InForce ended) {
    return ended.parallelism() != migration.getSpec().parallelism()
        || !Objects.equals(ended.timeout(), migration.getSpec().timeout());
  }

  /**
   * A run follows maxWorkers as it changes, unless its plan may have holders that no longer fit.
   */
  private static boolean sameRuntime(MigrationRunSpec frozen, MigrationRunSpec wanted) {
    return frozen.migration().connections().equals(wanted.migration().connections())
        && frozen.worker().equals(wanted.worker())
        && (wanted.migration().roomForHolder() || !frozen.migration().roomForHolder());
  }

  private TableMigrationStatus follow(MigrationRun run) {
    RunDecider.Outcome outcome = new RunDecider(run, seen, jobs).decide(slot.failureOf(run));
    // The status goes first: once a run has stalled, its Jobs are stopped and cannot tell why.
    write(run, outcome);
    actions.addAll(outcome.actions());
    return new TableMigrationStatus(
        generation,
        conditions(withCaveat(outcome.standing()), scheduling.staysReady()),
        outcome.standing().phase(),
        outcome.progress(),
        outcome.proof(),
        run.getMetadata().getName(),
        retry);
  }

  /** Returns whether any worker may still be running. */
  private boolean stopAllRuns() {
    for (MigrationRun run : seen.runs()) {
      MigrationRunStatus status = run.getStatus();
      if (status.phase() == null || !status.phase().ended()) {
        write(
            run,
            new RunDecider.Outcome(
                List.of(), SUPERSEDED, Throughput.atRest(status.progress()), null, Map.of()));
      }
    }
    List<Job> running = seen.jobs().stream().filter(job -> !Jobs.ended(job)).toList();
    actions.addAll(RunDecider.stop(running));
    return !running.isEmpty();
  }

  private void write(MigrationRun run, RunDecider.Outcome outcome) {
    PhaseAndReason standing = outcome.standing();
    long runGeneration = run.getMetadata().getGeneration();
    MigrationRunStatus status =
        new MigrationRunStatus(
            runGeneration,
            standing.conditions(run.getStatus().conditions(), runGeneration, seen.now()),
            standing.phase(),
            outcome.progress(),
            outcome.proof(),
            outcome.copied(),
            RunClock.inForce(run, migration.getSpec(), seen.now()),
            null,
            Map.of(),
            null);
    if (!status.equals(run.getStatus().withoutWorkersKeys())) {
      actions.add(new Action.WriteStatus(run, status));
    }
  }

  private PhaseAndReason withCaveat(PhaseAndReason standing) {
    return standing.phase() == Phase.Succeeded && migration.getSpec().hasIncrementalTable()
        ? new PhaseAndReason(
            standing.phase(), standing.reason(), standing.message() + "; deletes are not carried")
        : standing;
  }

  /** While the last run's success holds, they tell of the next run but do not flap with it. */
  private List<Condition> conditions(PhaseAndReason standing, boolean stillReady) {
    Phase phase =
        stillReady && standing.phase() != Phase.Stalled ? Phase.Succeeded : standing.phase();
    // Whatever else has stopped the sync, mending that alone will not bring it back.
    String message =
        slot.dropped()
            .filter(why -> phase == Phase.Stalled || phase == Phase.Suspended)
            .filter(why -> !standing.message().contains(why))
            .map(why -> why + " Also: " + standing.message())
            .orElse(standing.message());
    return new PhaseAndReason(phase, standing.reason(), message)
        .conditions(before.conditions(), generation, seen.now());
  }

  private TableMigrationStatus betweenRuns(PhaseAndReason standing, @Nullable String handledRetry) {
    return withoutRun(standing, scheduling.staysReady(), handledRetry);
  }

  private TableMigrationStatus withoutRun(
      PhaseAndReason standing, boolean stillReady, @Nullable String handledRetry) {
    return new TableMigrationStatus(
        generation,
        conditions(standing, stillReady),
        standing.phase(),
        null,
        null,
        null,
        handledRetry);
  }
}
