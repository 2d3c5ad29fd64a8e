package io.tableferry.operator.decide;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.tableferry.api.ConnectionType;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.contract.Failure;
import io.tableferry.contract.PodContract;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.SlotReport;
import io.tableferry.contract.Step;
import io.tableferry.contract.SyncReport;
import io.tableferry.contract.SyncRound;
import io.tableferry.contract.Tally;
import io.tableferry.operator.children.Jobs;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.Phase;
import io.tableferry.resource.SlotStatus;
import io.tableferry.resource.TableMigration;
import io.tableferry.resource.TableMigrationStatus;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The operator holds a sync's replication slot to its limit, however the migration stands. */
class SlotChecksTest {
  private static final String SLOT = "tableferry_ab";
  private static final long GIB = 1L << 30;
  private static final RunPlan LOADED =
      RunPlan.of("p1", List.of(), new Tally(2, 0, 2, 20, 0, 0, null)).withSync().withSlot(SLOT);
  private static final Report DOWN = Report.failed(new Failure(Reason.ConnectionFailed, "down"));

  private final Scene scene = new Scene("erp");

  @BeforeEach
  void inSync() {
    scene.edit("sync", Map.of("mode", "Batch", "interval", "1h"));
    scene.settle();
    plan(LOADED);
    String now = scene.now.toString();
    scene.reportSync(
        new SyncRound(
            0,
            new SyncReport(SyncReport.State.Resting, now, 2, 0, 0, now, null, 0, List.of(), null),
            null));
    scene.end(LOADED.syncRound(0), "Complete", "CompletionsReached");
    assertThat(answer(retains(GIB)).message()).isEqualTo("2 tables in sync");
  }

  @ParameterizedTest
  @ValueSource(strings = {"resting", "suspended", "invalid", "no runtime", "no sync", "stalled"})
  void theSlotIsCheckedAndItsLossIsToldInEveryState(String state) {
    switch (state) {
      case "suspended" -> scene.edit("suspend", true);
      case "invalid" -> scene.edit("staging", Map.of("connection", "b"));
      case "no runtime" -> scene.runtime = null;
      case "no sync" -> scene.edit("sync", null);
      case "stalled" -> scene.edit("runId", "new");
      default -> {}
    }
    pass(Duration.ZERO);
    if (state.equals("stalled") || state.equals("no sync")) {
      failPlan();
    }
    pass(SlotChecks.INTERVAL);
    assertThat(variable(running(), PodContract.SLOT)).isEqualTo(SLOT);
    assertThat(running().getSpec().getTemplate().getSpec().getSchedulingGates()).isEmpty();

    PhaseAndReason phaseAndReason = answer(Report.checked(new SlotReport(SLOT, 11 * GIB, true)));
    assertThat(phaseAndReason.phase()).isEqualTo(Phase.Stalled);
    assertThat(phaseAndReason.message()).contains("11.0 GiB", "allows 10.0 GiB", "reload");
    assertThat(slot().retainedBytes()).isZero();
  }

  @Test
  void checksEndWithTheSlotAndBeginAgainWithTheNext() {
    pass(SlotChecks.INTERVAL);
    answer(Report.checked(new SlotReport(SLOT, 11 * GIB, true)));
    answer(Report.checked(null));
    assertThat(pass(Duration.ofHours(1)).reason()).isEqualTo("ChangesLost");
    assertThat(scene.slotChecks).singleElement().matches(Jobs::ended);

    scene.edit("runId", "new");
    scene.settle();
    plan(LOADED);
    assertThat(answer(retains(0)).phase()).isEqualTo(Phase.Syncing);
    assertThat(slot()).isEqualTo(new SlotStatus(SLOT, 0, 10 * GIB, null, null, null));
  }

  @Test
  void smallChangesAreNotWrittenAndAFailureIs() {
    pass(SlotChecks.INTERVAL);
    TableMigrationStatus before = scene.migration.getStatus();
    answer(retains(GIB + 1000));
    assertThat(scene.migration.getStatus()).isEqualTo(before);
    assertThat(scene.slotChecks).hasSize(1);

    pass(SlotChecks.INTERVAL);
    answer(DOWN);
    assertThat(slot()).isEqualTo(new SlotStatus(SLOT, GIB, 10 * GIB, null, null, "down"));
    pass(SlotChecks.INTERVAL);
    answer(retains(2 * GIB));
    assertThat(slot()).isEqualTo(new SlotStatus(SLOT, 2 * GIB, 10 * GIB, null, null, null));
  }

  @Test
  void aNewLimitCountsAtOnceAndStartsNoRun() {
    scene.edit("sync", Map.of("mode", "Batch", "interval", "1h", "maxRetainedLog", "1.5Gi"));
    assertThat(scene.settle().message()).isEqualTo("2 tables in sync");
    assertThat(variable(running(), PodContract.MAX_RETAINED_BYTES)).isEqualTo("1610612736");
    assertThat(scene.runs).hasSize(1);
  }

  @Test
  void afterAnEditOfTheSourceTheSlotIsCheckedAndCleanedWhereItIs() {
    scene.runtime =
        new IntegrationRuntimeSpec(
            List.of(
                Scene.connection(
                    "a", ConnectionType.valueOf("PostgreSQL"), "jdbc:postgresql://moved/db", "a"),
                scene.runtime.connections().get(1)),
            null,
            null);
    for (int retry = 0; retry <= Pruning.RUNS_KEPT; retry++) {
      scene.migration.getMetadata().setAnnotations(Map.of(TableMigration.RETRY, "r" + retry));
      pass(Duration.ZERO);
      failPlan();
    }
    answer(retains(GIB));
    for (String host : List.of("//source/", "//moved/")) {
      assertThat(variable(running(), PodContract.CHECK_SLOT)).contains(host);
      answer(DOWN);
      pass(SlotChecks.INTERVAL);
    }
    answer(retains(GIB));

    scene.delete();
    scene.settle();
    Job cleaner = scene.jobs.get(scene.jobs.size() - 1);
    assertThat(variable(cleaner, PodContract.CLEAN)).contains("//source/");
    assertThat(variable(cleaner, PodContract.SLOT)).isEqualTo(SLOT);
  }

  @Test
  void aRunWithoutSyncEndsTheChecks() {
    scene.edit("sync", null);
    pass(Duration.ZERO);
    plan(RunPlan.of("p2", List.of(), LOADED.alreadyPublished()));
    assertThat(pass(Duration.ofHours(1)).phase()).isEqualTo(Phase.Succeeded);
    assertThat(scene.slotChecks).isEmpty();
    assertThat(slot()).isNull();
  }

  private void plan(RunPlan plan) {
    scene.reportPlan(plan);
    scene.end(Step.PLAN, "Complete", "CompletionsReached");
    scene.settle();
  }

  private void failPlan() {
    scene.podEnded(Step.PLAN, 0, Report.failed(new Failure(Reason.InvalidSpec, "refused")));
    scene.end(Step.PLAN, "Failed", "PodFailurePolicy");
    pass(Duration.ZERO);
  }

  private static Report retains(long bytes) {
    return Report.checked(new SlotReport(SLOT, bytes, false));
  }

  private PhaseAndReason answer(Report report) {
    Job job = running();
    scene.podEnded(job, 0, report);
    scene.end(job, report.failure() == null ? "Complete" : "Failed", "Ended");
    return pass(Duration.ZERO);
  }

  /** Meanwhile what is deleted goes. */
  private PhaseAndReason pass(Duration time) {
    scene.now = scene.now.plus(time);
    scene.settle();
    scene.jobs.removeIf(Job::isMarkedForDeletion);
    scene.slotChecks.removeIf(Job::isMarkedForDeletion);
    scene.runs.removeIf(MigrationRun::isMarkedForDeletion);
    return scene.settle();
  }

  private Job running() {
    return scene.slotChecks.stream().filter(job -> !Jobs.ended(job)).findFirst().orElseThrow();
  }

  private SlotStatus slot() {
    return scene.migration.getStatus().sync().slot();
  }

  private static String variable(Job job, String name) {
    return job.getSpec().getTemplate().getSpec().getContainers().get(0).getEnv().stream()
        .filter(variable -> variable.getName().equals(name))
        .map(EnvVar::getValue)
        .findFirst()
        .orElseThrow();
  }
}
