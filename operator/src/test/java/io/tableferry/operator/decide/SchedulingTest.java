package io.tableferry.operator.decide;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.Tally;
import io.tableferry.operator.admit.Verdict;
import io.tableferry.operator.children.Jobs;
import io.tableferry.resource.Condition;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.Phase;
import io.tableferry.resource.ScheduleStatus;
import io.tableferry.resource.TableMigration;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SchedulingTest {
  private final Scene scene = new Scene("erp");

  @BeforeEach
  void nightly() {
    scene.now = Instant.parse("2026-01-10T15:00:00Z");
    scene.migration.getMetadata().setCreationTimestamp(scene.now.toString());
    scene.edit("schedule", Map.of("cron", "0 3 * * *", "timeZone", "Europe/Berlin"));
  }

  @Test
  void itRunsAtOnceThenSleepsUntilEachNightAndStaysReadyThroughIt() {
    scene.settle();
    assertThat(ready().status()).isEqualTo("False");
    succeed();
    Condition first = ready();
    assertThat(first.status()).isEqualTo("True");
    assertThat(status())
        .isEqualTo(
            new ScheduleStatus(
                "2026-01-10T02:00:00Z",
                "2026-01-10T02:00:00Z",
                "2026-01-11T02:00:00Z",
                null,
                List.of()));

    scene.now = Instant.parse("2026-01-11T01:59:30Z");
    Decision idle = decide();
    assertThat(idle.actions()).isEmpty();
    assertThat(idle.status()).isEqualTo(scene.migration.getStatus());
    assertThat(idle.lookAgain()).isBetween(Duration.ofSeconds(30), Duration.ofSeconds(31));

    scene.now = scene.now.plus(idle.lookAgain());
    assertThat(scene.settle().phase()).isEqualTo(Phase.Planning);
    assertThat(scene.migration.getStatus().conditions()).hasSize(1);
    assertThat(scene.migration.getFinalizers()).isNotEmpty();
    succeed();
    assertThat(ready().lastTransitionTime()).isEqualTo(first.lastTransitionTime());
    assertThat(scene.migration.getFinalizers()).isEmpty();
    assertThat(times()).containsExactly("10T02:00", "11T02:00");
  }

  @Test
  void runsDoNotOverlapAndMissedNightsCostOneCatchUp() {
    scene.settle();
    pass(3);
    assertThat(times()).containsExactly("10T02:00");
    succeed();
    succeed();
    pass(5);
    succeed();
    assertThat(times()).containsExactly("10T02:00", "13T02:00", "18T02:00");

    scene.edit("suspend", true);
    assertThat(scene.settle().phase()).isEqualTo(Phase.Suspended);
    assertThat(status().nextAt()).isNull();
    scene.edit("suspend", false);
    assertThat(scene.settle().phase()).isEqualTo(Phase.Succeeded);
    scene.edit("suspend", true);
    pass(4);
    scene.edit("suspend", false);
    scene.settle();
    succeed();
    assertThat(times()).containsExactly("10T02:00", "13T02:00", "18T02:00", "22T02:00");
  }

  @Test
  void aFailedNightBlocksNothingAndHistoryKeepsTheLastOfEachEnding() {
    scene.settle();
    succeed();
    for (int night = 0; night < 12; night++) {
      pass(1);
      assertThat(ready().status()).isEqualTo(night == 0 ? "True" : "False");
      assertThat(fail().phase()).isEqualTo(Phase.Stalled);
      assertThat(ready().status()).isEqualTo("False");
    }
    assertThat(times()).hasSize(11).startsWith("10T02:00", "13T02:00");
    assertThat(status().lastSucceededAt()).isEqualTo("2026-01-10T02:00:00Z");

    annotate(TableMigration.RETRY, "1");
    assertThat(times()).endsWith("22T02:00", "22T02:00");
    succeed();
    for (int night = 0; night < 11; night++) {
      pass(1);
      succeed();
    }
    assertThat(times()).hasSize(11).startsWith("22T02:00", "24T02:00");
    assertThat(scene.runs.get(0).getStatus().phase()).isEqualTo(Phase.Stalled);
  }

  @Test
  void itIsNotReadyWhileTheOtherTablesGoOnAfterAFailure() {
    scene.settle();
    succeed();
    pass(1);
    scene.reportPlan(
        Scene.PLAN.leavingOut(1, List.of(new Failure(Reason.PermissionDenied, "hr.new: no."))));
    scene.end(Step.PLAN, "Complete", "CompletionsReached");

    assertThat(scene.settle().phase()).isEqualTo(Phase.Copying);
    assertThat(ready().status()).isEqualTo("False");
  }

  @Test
  void anEditKeepsTheTimeAndMustEarnReadyAgain() {
    scene.settle();
    succeed();
    pass(1);
    pass(1);
    scene.edit("verify", "Count");
    assertThat(scene.settle().reason()).isEqualTo("StoppingRun");
    scene.jobs.clear();
    scene.settle();
    assertThat(ready().status()).isEqualTo("False");
    assertThat(times()).containsExactly("10T02:00", "11T02:00", "11T02:00");
    succeed();
    assertThat(times()).endsWith("12T02:00");
  }

  @Test
  void onlyANewRequestMakesARunAndItWaitsForTheOneUnderWay() {
    annotate(TableMigration.RUN_NOW, "came-with-it");
    succeed();
    assertThat(times()).containsExactly("10T02:00");

    annotate(TableMigration.RUN_NOW, "a");
    assertThat(status().lastHandledRunNow()).isEqualTo("a");
    scene.now = scene.now.plusSeconds(60);
    annotate(TableMigration.RUN_NOW, "b");
    assertThat(status().lastHandledRunNow()).isNull();
    assertThat(times()).containsExactly("10T02:00", "10T15:00");
    succeed();
    succeed();
    for (String old : List.of("a", "came-with-it", "2026-01-09T08:00:00.123Z", "b")) {
      annotate(TableMigration.RUN_NOW, old);
      assertThat(status().lastHandledRunNow()).isEqualTo(old);
    }
    assertThat(times()).containsExactly("10T02:00", "10T15:00", "10T15:01");
  }

  @Test
  void aRunWhoseStatusWasNeverWrittenIsFollowedAndNotRepeated() {
    scene.settle();
    succeed();
    scene.migration.getMetadata().getAnnotations().put(TableMigration.RUN_NOW, "a");
    decide().actions().forEach(scene::apply); // the finalizer
    decide().actions().forEach(scene::apply);
    assertThat(scene.runs).hasSize(2);

    scene.now = scene.now.plusSeconds(60);
    assertThat(scene.settle().phase()).isEqualTo(Phase.Planning);
    succeed();
    scene.runs.clear();
    assertThat(scene.settle().phase()).isEqualTo(Phase.Succeeded);
    assertThat(scene.runs).isEmpty();
  }

  @Test
  void anIncrementalTableRunsWhenAskedWithoutASchedule() {
    scene.edit("schedule", null);
    scene.edit(
        "tables",
        List.of(Map.of("schema", "hr", "name", "t", "incremental", Map.of("column", "at"))));
    scene.settle();
    assertThat(scene.run().getSpec().migration().scheduledAt()).isNull();
    assertThat(succeed().message()).endsWith("; deletes are not carried");
    annotate(TableMigration.RUN_NOW, "a");
    succeed();
    pass(2);
    assertThat(scene.runs).hasSize(2);
    assertThat(status().lastSucceededAt()).isEqualTo("2026-01-10T15:00:00Z");
  }

  @Test
  void aScheduleThatCannotRunIsNotReady() {
    scene.settle();
    succeed();
    scene.runtime = null;
    pass(1);
    assertThat(ready().status()).isEqualTo("False");

    scene.runtime = Scene.runtime("one");
    scene.edit("schedule", Map.of("cron", "0 0 30 2 *"));
    assertThat(scene.settle().message()).contains("never comes");
    assertThat(scene.migration.getStatus().phase()).isEqualTo(Phase.Stalled);
  }

  @Test
  void aProofAboutAnotherDatabaseKeepsNoRunReady() {
    scene.settle();
    succeed();
    scene.runtime = Scene.runtime("another");
    pass(1);
    assertThat(ready().status()).isEqualTo("False");
    succeed();
    assertThat(ready().status()).isEqualTo("True");
  }

  private PhaseAndReason succeed() {
    scene.reportPlan(RunPlan.of("", List.of(), Tally.NONE));
    scene.end(Step.PLAN, "Complete", "CompletionsReached");
    return scene.settle();
  }

  private PhaseAndReason fail() {
    scene.podEnded(Step.PLAN, 0, Report.failed(new Failure(Reason.PermissionDenied, "No.")));
    scene.end(Step.PLAN, "Failed", "PodFailurePolicy");
    return scene.settle();
  }

  private void pass(int days) {
    scene.now = scene.now.plus(Duration.ofDays(days));
    scene.settle();
  }

  private void annotate(String key, String value) {
    scene.migration.getMetadata().getAnnotations().put(key, value);
    scene.settle();
  }

  private Decision decide() {
    return MigrationDecider.decide(
        new Observed(
            scene.migration,
            scene.runtime,
            List.copyOf(scene.runs),
            List.copyOf(scene.jobs),
            scene.pods,
            List.of(),
            Verdict.NONE,
            false,
            scene.now),
        new Jobs("worker"));
  }

  /** Day and time of the runs that are left, oldest first. */
  private List<String> times() {
    scene.runs.removeIf(MigrationRun::isMarkedForDeletion);
    return scene.runs.stream()
        .map(run -> run.getSpec().migration().scheduledAt().substring(8, 16))
        .toList();
  }

  private ScheduleStatus status() {
    return scene.migration.getStatus().schedule();
  }

  private Condition ready() {
    return scene.migration.getStatus().conditions().get(0);
  }
}
