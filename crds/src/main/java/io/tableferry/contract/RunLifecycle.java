package io.tableferry.contract;

import io.tableferry.api.SyncSpec;
import io.tableferry.contract.StepSequence.Started;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a run loads, syncs, fails or succeeds. The operator and the command line both use
 * these rules. The operator gets the facts from Jobs, and the command line from threads.
 */
public final class RunLifecycle {
  public static final Duration LONGEST_BACK_OFF = Duration.ofMinutes(2);

  /** The least time between two plans of a sync, in case planning does not fix the problem. */
  public static final Duration BETWEEN_PLANS = Duration.ofSeconds(30);

  private static final Duration FIRST_BACK_OFF = Duration.ofSeconds(5);

  private RunLifecycle() {}

  /**
   * What has happened in a run so far.
   *
   * @param plan null until the Plan step has succeeded
   * @param started the steps that have been started, except the Sync step
   * @param failedUnits the failures of those steps, by unit
   * @param partlyPublished whether a failed unit has published some of its tables
   * @param failure a failure that ends the whole run, such as a permanent one of the Sync step
   * @param compared what the cut-over compared, once it has succeeded
   * @param timedOut set once spec.timeout has passed
   */
  public record Facts(
      @Nullable RunPlan plan,
      Map<Step, Started> started,
      Map<Integer, Failure> failedUnits,
      boolean partlyPublished,
      @Nullable Failure failure,
      @Nullable Tally compared,
      @Nullable Failure timedOut) {}

  /** The state of a run. Every state except {@link Working} is final. */
  public sealed interface State {}

  /** The run has failed. If one failure has ended it early, that one is first. */
  public record Failed(List<Failure> failures) implements State {}

  /** A dry run or a rehearsal has ended. */
  public record Tried(Trial trial) implements State {}

  /** Every table is published, and there is no sync. */
  public record Published(RunPlan plan) implements State {}

  /** The sync has been cut over. */
  public record CutOver(Tally compared) implements State {}

  /**
   * The run continues.
   *
   * @param loads the plan without its failed units, whose steps must be stopped
   * @param started the started steps of those loads
   * @param loaded whether all of those loads are published
   * @param syncs whether the Sync step should run now
   */
  public record Working(
      @Nullable RunPlan loads,
      Map<Step, Started> started,
      Map<Integer, Failure> failedUnits,
      boolean loaded,
      boolean syncs)
      implements State {}

  public static State state(Migration migration, @Nullable Integer maxWorkers, Facts facts) {
    RunPlan plan = facts.plan();
    // A failed load does not stop tables that are already in sync, except during a cut-over.
    boolean addsToSync =
        plan != null
            && plan.sync()
            && plan.alreadyPublished().tables() > 0
            && !Demand.finishing(migration);
    List<Failure> ofTables = new ArrayList<>(plan == null ? List.of() : plan.problems());
    if (!addsToSync) {
      ofTables.addAll(facts.failedUnits().values());
    }
    Optional<Failure> ending =
        ofTables.stream()
            .filter(failure -> plan == null || endsRun(migration, failure))
            .findFirst()
            .or(() -> Optional.ofNullable(facts.failure()));
    if (ending.isPresent()) {
      return endedBy(ending.get(), ofTables);
    }
    if (plan != null && !ofTables.isEmpty()) {
      return withoutFailedTables(migration, plan, facts, ofTables);
    }
    if (plan != null && plan.trial() != null) {
      return new Tried(plan.trial());
    }
    if (plan != null && StepSequence.complete(plan, facts.started())) {
      if (!plan.sync()) {
        return new Published(plan);
      }
      if (facts.compared() != null) {
        return new CutOver(facts.compared());
      }
    } else if (facts.timedOut() != null && !addsToSync) {
      return new Failed(List.of(facts.timedOut()));
    }
    return plan == null
        ? new Working(null, facts.started(), Map.of(), false, false)
        : working(
            plan,
            facts,
            facts.timedOut(),
            addsToSync && Demand.hasRoomToSyncBesideLoad(migration, maxWorkers));
  }

  /** Whether this failure of one unit stops the other units too. */
  public static boolean endsRun(Migration migration, Failure failure) {
    if (failure.reason() == Reason.WorkerLost || failure.reason() == Reason.OutOfMemory) {
      // A killed worker has not given up its share of the database snapshot, which would then stay.
      return migration.source().allowsDatabaseSnapshots();
    }
    return !failure.reason().canConcernOneTable();
  }

  private static Failed endedBy(Failure cause, List<Failure> others) {
    return new Failed(Stream.concat(Stream.of(cause), others.stream()).distinct().toList());
  }

  /** The other tables are loaded. Then the run fails, or syncs the tables that are published. */
  private static State withoutFailedTables(
      Migration migration, RunPlan plan, Facts facts, List<Failure> failures) {
    Working rest = working(plan, facts, null, false);
    if (!rest.loaded()) {
      return facts.timedOut() == null ? rest : endedBy(facts.timedOut(), failures);
    }
    boolean anyPublished =
        facts.partlyPublished() || facts.failedUnits().size() < plan.units().size();
    return plan.sync() && anyPublished && !Demand.finishing(migration)
        ? rest
        : new Failed(failures);
  }

  private static Working working(
      RunPlan plan, Facts facts, @Nullable Failure timedOut, boolean syncsBesideLoads) {
    Map<Integer, Failure> failed = new LinkedHashMap<>(facts.failedUnits());
    if (timedOut != null) {
      plan.units().stream()
          .filter(unit -> !StepSequence.finished(plan.publish(unit), facts.started()))
          .forEach(unit -> failed.putIfAbsent(unit.number(), timedOut));
    }
    Map<Step, Started> started = new LinkedHashMap<>(facts.started());
    started.keySet().removeIf(step -> isOfAny(step, failed));
    RunPlan loads = plan.without(failed.keySet());
    boolean loaded = StepSequence.complete(loads, started);
    return new Working(loads, started, failed, loaded, plan.sync() && (loaded || syncsBesideLoads));
  }

  /** Whether the step loads one of these units. */
  public static boolean isOfAny(Step step, Map<Integer, Failure> units) {
    return step.kind() != Step.Kind.Plan
        && step.kind() != Step.Kind.Sync
        && units.containsKey(step.unit());
  }

  /** Whether the Sync step, having ended in this state, waits for the next batch interval. */
  public static boolean waitsForNextBatch(SyncSpec sync, SyncReport.@Nullable State endedIn) {
    return endedIn == SyncReport.State.Resting
        && sync.mode() == SyncSpec.Mode.Batch
        && !sync.finish();
  }

  /** The time from the start of a failed round of the Sync step to the start of the next. */
  public static Duration backOff(int earlierFailures) {
    Duration doubled =
        FIRST_BACK_OFF.multipliedBy(1L << Math.max(0, Math.min(earlierFailures, 10)));
    return doubled.compareTo(LONGEST_BACK_OFF) < 0 ? doubled : LONGEST_BACK_OFF;
  }
}
