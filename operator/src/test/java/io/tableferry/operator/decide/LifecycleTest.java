package io.tableferry.operator.decide;

import static io.tableferry.operator.decide.Scene.COPY;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.PodConditionBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Guarantee;
import io.tableferry.contract.PointInTime;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.Tally;
import io.tableferry.contract.Unit;
import io.tableferry.contract.UnitReport;
import io.tableferry.operator.admit.Verdict;
import io.tableferry.operator.children.Amounts;
import io.tableferry.operator.children.Json;
import io.tableferry.operator.children.Names;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.Phase;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Edits that a run follows, timeouts, trouble with pods, and pruning. */
class LifecycleTest {
  private static final Report STOPPED = Report.failed(new Failure(Reason.WorkerLost, "stopped"));

  private final Scene scene = Scene.copying();

  @Test
  void suspendingTakesEveryJobsWorkersAwayAndResumingGivesThemBack() {
    Scene held = new Scene("erp");
    held.settle();
    held.edit("suspend", true);
    held.settle();
    assertThat(held.job(Step.PLAN).getSpec().getParallelism()).isZero();
    held.edit("suspend", false);
    held.settle();
    assertThat(held.job(Step.PLAN).getSpec().getParallelism()).isOne();

    held.reportPlan(Scene.PLAN.withUnits(List.of(Scene.PLAN.units().get(0).withHold())));
    held.end(Step.PLAN, "Complete", "CompletionsReached");
    held.settle();
    held.pod(held.job(COPY), 0, "Running");
    held.edit("suspend", true);
    assertThat(held.settle().reason()).isEqualTo("Suspending");
    assertThat(held.jobs)
        .extracting(job -> job.getSpec().getParallelism())
        .containsExactly(1, 0, 0);
    held.pods.clear();
    assertThat(held.settle().reason()).isEqualTo("Suspended");

    held.edit("suspend", false);
    assertThat(held.settle().phase()).isEqualTo(Phase.Copying);
    assertThat(held.jobs)
        .extracting(job -> job.getSpec().getParallelism())
        .containsExactly(1, 1, 4);
    assertThat(held.runs).hasSize(1);
  }

  @Test
  void aMigrationThatIsAppliedSuspendedHasNoRunAndNoFinalizer() {
    Scene fresh = new Scene("erp");
    fresh.edit("suspend", true);

    assertThat(fresh.settle().phase()).isEqualTo(Phase.Suspended);
    assertThat(fresh.runs).isEmpty();
    assertThat(fresh.migration.getFinalizers()).isEmpty();
  }

  @Test
  void parallelismAndMaxWorkersChangeWithoutANewRunOrAStoppedPod() {
    scene.edit("parallelism", 1);
    scene.runtime = new IntegrationRuntimeSpec(scene.runtime.connections(), null, 2);
    scene.settle();
    assertThat(scene.job(COPY).getSpec().getParallelism()).isEqualTo(4);
    assertThat(scene.jobs).noneMatch(Job::isMarkedForDeletion);

    scene.end(COPY, "Failed", "PodFailurePolicy");
    assertThat(scene.settle().phase()).isEqualTo(Phase.Stalled);
    assertThat(scene.runs).hasSize(1);

    scene.edit("parallelism", 4);
    assertThat(scene.settle().phase()).as("an edit after a stall").isEqualTo(Phase.Planning);
  }

  @Test
  void aSingleWorkerLeavesNoRoomForAHolderSoThePlanIsMadeAgain() {
    scene.runtime = new IntegrationRuntimeSpec(scene.runtime.connections(), null, 1);

    assertThat(scene.settle().reason()).isEqualTo("StoppingRun");
  }

  @Test
  void aTimeoutLeavesOutSuspendedTimeAndARaisedOneStartsANewRun() {
    scene.edit("timeout", "1h30m");
    pass(Duration.ofMinutes(60));
    scene.edit("suspend", true);
    scene.settle();
    assertThat(pass(Duration.ofDays(2)).phase()).isEqualTo(Phase.Suspended);
    scene.edit("suspend", false);
    scene.settle();
    assertThat(pass(Duration.ofMinutes(29)).phase()).isEqualTo(Phase.Copying);

    assertThat(pass(Duration.ofMinutes(1)).reason()).isEqualTo("TimedOut");
    assertThat(scene.job(COPY).isMarkedForDeletion()).isTrue();

    scene.jobs.removeIf(Job::isMarkedForDeletion);
    scene.edit("timeout", "2h");
    assertThat(scene.settle().phase()).isEqualTo(Phase.Planning);
  }

  @Test
  void aMigrationSaysWhichLimitItWaitsFor() {
    scene.admission = new Verdict(List.of(), Map.of("tm", new Verdict.Limit("a", 2)), Amounts.NONE);
    assertThat(scene.settle())
        .isEqualTo(
            new PhaseAndReason(
                Phase.Waiting,
                "WaitingForCapacity",
                "Waiting for connection a (maxConnections is 2)"));

    scene.pod(scene.job(COPY), 0, "Running");
    assertThat(scene.settle().message())
        .isEqualTo("1 worker active; more wait for connection a (maxConnections is 2)");
  }

  @Test
  void aPlannerThatCannotStartGivesUpItsPlaceOnlyIfOthersWait() {
    Scene stuck = new Scene("erp");
    stuck.settle();
    stuck.missSecret(stuck.pod(stuck.job(Step.PLAN), 0, "Pending"));
    stuck.now = stuck.now.plusSeconds(301);
    assertThat(stuck.settle().reason()).isEqualTo("SecretNotFound");
    assertThat(stuck.job(Step.PLAN).isMarkedForDeletion()).isFalse();

    stuck.admission =
        new Verdict(
            List.of(), Map.of("other", new Verdict.Limit(Amounts.WORKERS, 1)), Amounts.NONE);
    stuck.settle();
    assertThat(stuck.jobs.removeIf(Job::isMarkedForDeletion)).isTrue();
    assertThat(stuck.settle().phase()).isEqualTo(Phase.Planning);
    assertThat(stuck.jobs).hasSize(1);
  }

  @Test
  void anOomKillAndAnUnschedulablePodAreNamedAndAnEvictionIsNoFailure() {
    scene
        .podEnded(COPY, 0, STOPPED)
        .getStatus()
        .getConditions()
        .add(new PodConditionBuilder().withType("DisruptionTarget").withStatus("True").build());
    assertThat(scene.settle().reason()).isEqualTo("Copying");

    ContainerStateTerminated end =
        scene
            .podEnded(COPY, 1, STOPPED)
            .getStatus()
            .getContainerStatuses()
            .get(0)
            .getState()
            .getTerminated();
    end.setReason("OOMKilled");
    end.setMessage(null);
    assertThat(scene.settle().message()).contains("Retrying", "OOMKilled", "limits.memory");

    scene
        .pod(scene.job(COPY), 2, "Pending")
        .getStatus()
        .getConditions()
        .add(
            new PodConditionBuilder()
                .withType("PodScheduled")
                .withStatus("False")
                .withReason("Unschedulable")
                .withMessage("0/3 nodes are available: 3 Insufficient memory.")
                .build());
    assertThat(scene.settle().phase()).isEqualTo(Phase.Waiting);
    scene.pod(scene.job(COPY), 3, "Running");
    assertThat(scene.settle().phase()).isEqualTo(Phase.Copying);
    assertThat(scene.settle().message()).contains("Insufficient memory");
  }

  @Test
  void oldRunsGoAtOnceAndTheJobsOfEndedOnesAfterADay() {
    for (int edit = 0; edit < 4; edit++) {
      scene.edit("runId", "id-" + edit);
      scene.settle();
      scene.jobs.removeIf(Job::isMarkedForDeletion);
      scene.settle();
      scene.end(Step.PLAN, "Failed", "PodFailurePolicy");
      scene.settle();
    }
    assertThat(scene.runs)
        .extracting(MigrationRun::isMarkedForDeletion)
        .containsExactly(true, true, false, false, false);
    scene.jobs.removeIf(
        job -> Names.owns(scene.runs.get(0), job) || Names.owns(scene.runs.get(1), job));
    assertThat(scene.jobs).hasSize(3).noneMatch(Job::isMarkedForDeletion);

    pass(Pruning.JOBS_KEPT);
    assertThat(scene.jobs).extracting(Job::isMarkedForDeletion).containsExactly(true, true, false);
  }

  /** Its pods check the ConfigMap that the earlier operator wrote against a hash of this JSON. */
  @Test
  void aRunOfTheFirstReleaseIsFollowedAndSerialisedAsItWas() {
    assertThat(Json.write(scene.run().getSpec()))
        .doesNotContain("suspend", "timeout", "maxWorkers", "maxConnections", "null");
    scene.migration.getMetadata().setFinalizers(List.of());
    scene.jobs.forEach(job -> job.getMetadata().getAnnotations().remove("tableferry.io/ticket"));

    assertThat(scene.settle().phase()).isEqualTo(Phase.Copying);
    assertThat(scene.runs).hasSize(1);
    assertThat(scene.jobs).hasSize(2).noneMatch(Job::isMarkedForDeletion);
  }

  @Test
  void fiveThousandTablesKeepBothStatusesSmall() {
    Scene large = new Scene("erp");
    large.edit("parallelism", 200);
    large.settle();
    RunPlan plan =
        RunPlan.of(
            "0123456789abcdef0123456789abcdef",
            IntStream.range(0, RunPlan.MAX_UNITS)
                .mapToObj(
                    n ->
                        new Unit(
                            n,
                            "s".repeat(20) + "." + "t".repeat(40) + " and 24 more",
                            25,
                            25,
                            1,
                            9_000_000_000L))
                .toList(),
            Tally.NONE);
    large.reportPlan(plan);
    large.end(Step.PLAN, "Complete", "CompletionsReached");
    large.settle();
    plan.units().forEach(unit -> large.end(plan.copy(unit), "Complete", "CompletionsReached"));
    large.settle();
    for (Unit unit : plan.units()) {
      large.report(
          plan.publish(unit),
          new UnitReport(
              null,
              new Tally(
                  25,
                  0,
                  25,
                  9_000_000_000L,
                  0,
                  0,
                  PointInTime.at(Guarantee.Snapshot, "2026-01-01T12:00:00Z"))));
      large.end(plan.publish(unit), "Complete", "CompletionsReached");
    }

    assertThat(large.settle().message()).startsWith("Published 5000 tables");
    assertThat(Json.write(large.migration.getStatus()).length()).isLessThan(2 * 1024);
    assertThat(Json.write(large.run().getStatus()).length()).isLessThan(100 * 1024);
  }

  private PhaseAndReason pass(Duration time) {
    scene.now = scene.now.plus(time);
    return scene.settle();
  }
}
