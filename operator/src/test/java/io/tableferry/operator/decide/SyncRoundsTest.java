package io.tableferry.operator.decide;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.RunLifecycle;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.SyncReport;
import io.tableferry.contract.SyncReport.State;
import io.tableferry.contract.SyncRound;
import io.tableferry.contract.Tally;
import io.tableferry.contract.Unit;
import io.tableferry.contract.UnitReport;
import io.tableferry.operator.admit.Queue;
import io.tableferry.operator.children.Gates;
import io.tableferry.operator.children.Jobs;
import io.tableferry.resource.Condition;
import io.tableferry.resource.Phase;
import io.tableferry.resource.Proof;
import io.tableferry.resource.TableMigration;
import io.tableferry.resource.TableMigrationStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** A sync's life in the operator, with the clock in the test's hands. */
class SyncRoundsTest {
  private static final Map<String, Object> CONTINUOUS = Map.of("mode", "Continuous");
  private static final Tally TWO_TABLES = new Tally(2, 0, 2, 20, 0, 0, null);
  private static final RunPlan LOADED = RunPlan.of("p1", List.of(), TWO_TABLES).withSync();
  private static final RunPlan ADDING =
      RunPlan.of(
              "p1",
              List.of(Scene.PLAN.units().get(0), new Unit(1, "hr.more", 1, 1, 1, 10)),
              TWO_TABLES)
          .withSync();
  private static final Failure LOST = new Failure(Reason.WorkerLost, "killed");
  private static final Failure LASTING = new Failure(Reason.ValueDoesNotFit, "hr.big: too long");

  private final Scene scene = new Scene("erp");

  @Test
  void aFirstLoadIsFollowedAndOnlyAReportEarnsReady() {
    plan(CONTINUOUS, Scene.PLAN.withSync());
    assertThat(rounds()).isEmpty();
    publish(Scene.PLAN.units().get(0));
    assertThat(scene.settle().reason()).isEqualTo("CatchingUp");
    assertThat(holding()).containsExactly("Reconciling");

    report(State.Following, 1, 0);
    assertThat(scene.settle().reason()).isEqualTo("CatchingUp");
    report(State.Following, 0, 0);
    assertThat(scene.settle())
        .isEqualTo(new PhaseAndReason(Phase.Syncing, "Syncing", "2 tables in sync"));
    assertThat(holding()).containsExactly("Ready");
    assertThat(scene.migration.getStatus().proof()).isNull();
    assertThat(scene.migration.hasFinalizer(TableMigration.FINALIZER)).isTrue();
  }

  @Test
  void theLagGrowsWithASilentWorkerButNotBetweenReports() {
    plan(Map.of("mode", "Continuous", "maxLag", "5s"), LOADED);
    report(State.Following, 0, 0);
    scene.settle();
    TableMigrationStatus before = scene.migration.getStatus();
    assertThat(before.sync().lag()).isEqualTo("1s");

    pass(Lag.SILENCE.minusSeconds(1));
    assertThat(scene.migration.getStatus()).isEqualTo(before);
    assertThat(pass(Duration.ofSeconds(2)).reason()).isEqualTo("WorkerSilent");
    assertThat(holding()).containsExactly("Reconciling");
    assertThat(scene.migration.getStatus().sync().lagSeconds()).isEqualTo(26);
    assertThat(Lag.lookAgain(scene.migration.getStatus(), seen(), null))
        .isEqualTo(Duration.ofSeconds(2));

    pass(Duration.ofHours(1));
    before = scene.migration.getStatus();
    pass(Duration.ofSeconds(20));
    assertThat(scene.migration.getStatus())
        .as("far behind, it is written once a minute")
        .isEqualTo(before);

    // A new run has yet to earn Ready, and the lag goes on from what the last one knew.
    report(State.Following, 0, 0);
    scene.settle();
    scene.edit("sync", CONTINUOUS);
    pass(Duration.ofMinutes(1));
    assertThat(holding()).containsExactly("Reconciling");
    assertThat(scene.migration.getStatus().sync().lagSeconds()).isEqualTo(60);
  }

  @Test
  void killsCostNothingAndWorkersThatNeverReportAreStartedEverLater() {
    plan(CONTINUOUS, LOADED);
    for (int kill = 0; kill < 10; kill++) {
      report(State.Following, 0, 0);
      pass(Duration.ofSeconds(10));
      fail(LOST);
      assertThat(scene.settle().reason()).isEqualTo("Syncing");
      assertThat(round()).isEqualTo(kill + 1);
    }
    List<Long> waits = new ArrayList<>();
    for (int failure = 0; failure < 8; failure++) {
      int failed = round();
      fail(LOST);
      Instant since = scene.now;
      while (round() == failed) {
        pass(Duration.ofSeconds(5));
      }
      waits.add(Duration.between(since, scene.now).toSeconds());
    }
    assertThat(waits).containsExactly(5L, 10L, 20L, 40L, 80L, 120L, 120L, 120L);
    assertThat(scene.settle())
        .isEqualTo(new PhaseAndReason(Phase.Syncing, "WorkerLost", "Retrying: killed"));
    assertThat(rounds()).hasSize(SyncRounds.JOBS_KEPT);
    assertThat(scene.runs).hasSize(1);

    fail(LASTING);
    assertThat(scene.settle()).isEqualTo(PhaseAndReason.of(Phase.Stalled, LASTING));
  }

  @Test
  void aBatchRunsEachIntervalAndRightAfterAPublish() {
    plan(Map.of("mode", "Batch", "interval", "10m"), ADDING);
    end(State.Resting, 2);
    pass(Duration.ofMinutes(1));
    assertThat(round()).isZero();
    ADDING.units().forEach(this::publish);
    assertThat(round()).isEqualTo(1);

    end(State.Resting, 0);
    assertThat(pass(Duration.ofSeconds(599)).reason()).isEqualTo("Syncing");
    assertThat(scene.jobs).allMatch(Jobs::ended);
    assertThat(Lag.lookAgain(scene.migration.getStatus(), seen(), null))
        .isEqualTo(Duration.ofSeconds(1));
    pass(Duration.ofSeconds(1));
    assertThat(round()).isEqualTo(2);
    assertThat(pass(Duration.ofMinutes(15)).reason())
        .as("its pod never starts")
        .isEqualTo("Lagging");
  }

  @Test
  void aLoadThatFailsStallsItsTableAloneAndARetryPlansAgain() {
    scene.edit("parallelism", 8);
    plan(CONTINUOUS, ADDING);
    report(State.Following, 2, 0);
    assertThat(scene.settle().phase()).isEqualTo(Phase.Copying);
    scene.podEnded(Scene.COPY, 0, Report.failed(LASTING));
    scene.end(Scene.COPY, "Failed", "PodFailurePolicy");
    assertThat(scene.settle().message()).contains("ValueDoesNotFit: hr.big: too long");
    publish(ADDING.units().get(1));
    assertThat(holding()).containsExactly("Stalled");
    assertThat(scene.settle().phase()).isEqualTo(Phase.Syncing);
    assertThat(rounds()).singleElement().matches(job -> !Jobs.ended(job));

    scene.migration.getMetadata().setAnnotations(Map.of(TableMigration.RETRY, "1"));
    pass(Duration.ZERO);
    assertThat(pass(Duration.ZERO).phase()).isEqualTo(Phase.Planning);
    assertThat(scene.runs).hasSize(2);
  }

  @Test
  void aFirstLoadThatFailsStallsTheRun() {
    plan(CONTINUOUS, Scene.PLAN.withSync());
    scene.podEnded(Scene.COPY, 0, Report.failed(LASTING));
    scene.end(Scene.COPY, "Failed", "PodFailurePolicy");
    assertThat(scene.settle().phase()).isEqualTo(Phase.Stalled);
  }

  @Test
  void aStalledTableLeavesTheWorkerRunningAndSuspendingStopsIt() {
    plan(CONTINUOUS, LOADED);
    report(State.Following, 0, 1);
    assertThat(pass(Duration.ZERO).message())
        .isEqualTo("1 table stalled, with 2 flowing. ValueDoesNotFit: hr.big: too long");
    assertThat(holding()).containsExactly("Stalled");
    assertThat(rounds()).hasSize(1);

    scene.edit("suspend", true);
    assertThat(pass(Duration.ZERO).message()).contains("keeps its log");
    assertThat(rounds()).isEmpty();
    scene.edit("suspend", false);
    scene.settle();
    assertThat(round()).isEqualTo(1);
  }

  @Test
  void theTimeoutBoundsOnlyLoads() {
    scene.edit("timeout", "1m");
    plan(CONTINUOUS, ADDING);
    assertThat(pass(Duration.ofMinutes(2)).message()).contains("TimedOut");
    assertThat(scene.jobs).filteredOn(job -> !Jobs.ended(job)).isEqualTo(rounds()).hasSize(1);

    scene.edit("timeout", "1h");
    scene.settle();
    ADDING.units().forEach(this::publish);
    pass(Duration.ofDays(2));
    assertThat(scene.jobs).as("those of the load are pruned").isEqualTo(rounds());
    report(State.Following, 0, 0);
    assertThat(scene.settle().reason()).isEqualTo("Syncing");
  }

  @Test
  void withNoRoomBesideItsLoadsASyncWaitsForThem() {
    scene.runtime = new IntegrationRuntimeSpec(scene.runtime.connections(), null, 2);
    plan(CONTINUOUS, ADDING);
    assertThat(rounds()).isEmpty();
    ADDING.units().forEach(this::publish);
    assertThat(rounds()).hasSize(1);
  }

  @Test
  void aNeedForAPlanStartsANewRunButNotAtOnce() {
    plan(CONTINUOUS, LOADED);
    end(State.NeedsPlan, 0);
    assertThat(pass(RunLifecycle.BETWEEN_PLANS.minusSeconds(1)).phase()).isEqualTo(Phase.Planning);
    assertThat(scene.runs).hasSize(1);
    assertThat(round()).isZero();
    pass(Duration.ofSeconds(1));
    assertThat(scene.runs).hasSize(2);
  }

  @Test
  void aCutOverIsReadyOnlyWithItsProof() {
    plan(Map.of("mode", "Batch", "finish", true), LOADED);
    report(State.Following, 0, 0);
    assertThat(scene.settle().reason()).isEqualTo("CuttingOver");
    report(State.Comparing, 0, 0);
    assertThat(pass(Duration.ofHours(1)).reason()).isEqualTo("CuttingOver");
    assertThat(holding()).containsExactly("Reconciling");

    scene.end(LOADED.syncRound(0), "Complete", "CompletionsReached");
    assertThat(scene.settle().phase()).as("it ended without saying so").isEqualTo(Phase.Syncing);
    end(State.Finished, 0);
    assertThat(scene.settle().message())
        .isEqualTo("Cut over 2 tables, 20 rows, verified by Checksum");
    assertThat(scene.migration.getStatus().proof()).isEqualTo(Proof.of(TWO_TABLES));
    assertThat(scene.migration.getStatus().sync()).isNull();
    assertThat(scene.migration.getFinalizers()).isEmpty();
  }

  @Test
  void whatOnceSyncedIsCleanedUpEvenAfterASuccessAndAFailureToIsLoud() {
    plan(CONTINUOUS, LOADED);
    scene.edit("sync", null);
    pass(Duration.ZERO);
    scene.settle();
    scene.reportPlan(RunPlan.of("p2", List.of(), TWO_TABLES));
    scene.end(Step.PLAN, "Complete", "CompletionsReached");
    assertThat(scene.settle().phase()).isEqualTo(Phase.Succeeded);

    scene.delete();
    assertThat(scene.settle().message()).contains("replication slot");
    scene.now = scene.now.plus(Deletion.DEADLINE);
    scene.settle();
    assertThat(scene.migration.getFinalizers()).isEmpty();
    assertThat(scene.announced)
        .singleElement()
        .matches(warning -> warning.reason().equals("SlotNotDropped"))
        .matches(warning -> warning.message().contains("pg_drop_replication_slot"));
  }

  @Test
  void aSyncKeepsToItsRouteUntilItHasLetGoOfTheSource() {
    plan(CONTINUOUS, LOADED);
    scene.runtime = Scene.runtime("moved");
    assertThat(pass(Duration.ZERO).phase()).as("a URL may be edited").isEqualTo(Phase.Planning);

    scene.edit("runId", "new");
    Map<String, String> elsewhere = Map.of("connection", "b", "ledgerSchema", "other");
    scene.edit("target", elsewhere);
    assertThat(pass(Duration.ZERO).message()).contains("first remove spec.sync");
    scene.runs.clear();
    scene.edit("sync", null);
    assertThat(pass(Duration.ZERO).reason()).isEqualTo("InvalidSpec");

    scene.edit("target", Map.of("connection", "b"));
    scene.settle();
    scene.reportPlan(RunPlan.of("p2", List.of(), TWO_TABLES));
    scene.end(Step.PLAN, "Complete", "CompletionsReached");
    scene.settle();
    scene.edit("runId", "newer");
    scene.edit("target", elsewhere);
    assertThat(pass(Duration.ZERO).phase()).isEqualTo(Phase.Planning);
  }

  @Test
  void aDeletionDoesNotPassOffACleanUpElsewhereAsDroppingTheSlot() {
    plan(CONTINUOUS, LOADED);
    scene.edit("source", Map.of("connection", "b"));
    scene.runs.clear();
    scene.delete();
    scene.settle();
    assertThat(scene.announced)
        .extracting(PhaseAndReason::reason)
        .containsExactly("SlotNotDropped");
  }

  @Test
  void aSyncThatHasFlowedHasAReservationUnlessItIsSuspended() {
    plan(CONTINUOUS, LOADED);
    Pod waiting = scene.pod(rounds().get(0), 0, "Pending");
    waiting.setSpec(rounds().get(0).getSpec().getTemplate().getSpec());
    waiting.getMetadata().setNamespace("ns");
    assertThat(queue().reservations()).isEmpty();
    report(State.Following, 0, 0);
    scene.settle();
    assertThat(queue().reservations().get("tm").resources())
        .isEqualTo(Gates.resourcesOf(waiting).orElseThrow());
    scene.edit("suspend", true);
    assertThat(queue().reservations()).isEmpty();
  }

  private Queue queue() {
    return Queue.of(
        "default",
        scene.runtime,
        List.of(scene.migration),
        List.of(),
        scene.pods,
        Set.of(),
        scene.now);
  }

  private void plan(Map<String, Object> sync, RunPlan plan) {
    scene.edit("sync", sync);
    scene.settle();
    scene.reportPlan(plan);
    scene.end(Step.PLAN, "Complete", "CompletionsReached");
    scene.settle();
  }

  private void publish(Unit unit) {
    scene.end(ADDING.copy(unit), "Complete", "CompletionsReached");
    scene.settle();
    scene.report(ADDING.publish(unit), new UnitReport(null, new Tally(1, 0, 1, 10, 0, 0, null)));
    scene.end(ADDING.publish(unit), "Complete", "CompletionsReached");
    scene.settle();
  }

  /** The latest round says that two tables are a second behind. */
  private void report(State state, int loading, int stalled) {
    scene.reportSync(
        new SyncRound(
            round(),
            new SyncReport(
                state,
                scene.now.toString(),
                2,
                loading,
                stalled,
                scene.now.minusSeconds(1).toString(),
                null,
                0,
                Collections.nCopies(stalled, LASTING),
                null),
            state == State.Finished ? TWO_TABLES : null));
  }

  private void end(State state, int loading) {
    report(state, loading, 0);
    scene.end(LOADED.syncRound(round()), "Complete", "CompletionsReached");
    scene.settle();
  }

  private void fail(Failure why) {
    Step step = LOADED.syncRound(round());
    scene.podEnded(step, 0, Report.failed(why));
    scene.end(
        step,
        "Failed",
        why.reason().isTransient() ? "MaxFailedIndexesExceeded" : "PodFailurePolicy");
  }

  /** Meanwhile the Jobs that are deleted go. */
  private PhaseAndReason pass(Duration time) {
    scene.now = scene.now.plus(time);
    scene.settle();
    scene.jobs.removeIf(Job::isMarkedForDeletion);
    return scene.settle();
  }

  private List<Job> rounds() {
    return new SyncRounds(scene.run(), seen()).jobs();
  }

  private int round() {
    return rounds().stream()
        .mapToInt(job -> Jobs.stepOf(job).orElseThrow().unit())
        .max()
        .orElseThrow();
  }

  private List<String> holding() {
    return scene.migration.getStatus().conditions().stream()
        .filter(condition -> condition.status().equals("True"))
        .map(Condition::type)
        .toList();
  }

  private Observed seen() {
    return new Observed(
        scene.migration,
        scene.runtime,
        scene.runs,
        scene.jobs,
        scene.pods,
        scene.warnings,
        scene.admission,
        false,
        scene.now);
  }
}
