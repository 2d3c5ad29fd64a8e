package io.tableferry.operator.decide;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.Tally;
import io.tableferry.contract.Trial;
import io.tableferry.contract.UnitReport;
import io.tableferry.operator.children.Jobs;
import io.tableferry.operator.children.Json;
import io.tableferry.resource.Phase;
import io.tableferry.resource.TableMigration;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DeletionTest {
  private final Scene scene = Scene.copying();

  private Job cleaner() {
    return scene.jobs.stream().filter(job -> Jobs.stepOf(job).isEmpty()).findFirst().orElseThrow();
  }

  private void delete() {
    assertThat(scene.migration.getFinalizers()).containsExactly(TableMigration.FINALIZER);
    scene.delete();
    scene.settle();
  }

  private void assertGaveUp(String cause) {
    scene.settle();
    assertThat(scene.migration.getFinalizers()).isEmpty();
    assertThat(scene.announced)
        .singleElement()
        .extracting(PhaseAndReason::message)
        .asString()
        .contains("clean --abandon", cause);
  }

  @Test
  void theWorkersAreStoppedAndTheFinalizerWaitsForTheCleaner() {
    scene.runtime = null;
    delete();
    assertThat(scene.settle().reason()).isEqualTo("Cleaning");
    assertThat(scene.job(Scene.COPY).isMarkedForDeletion()).isTrue();
    assertThat(scene.migration.getFinalizers()).isNotEmpty();

    scene.end(cleaner(), "Complete", "CompletionsReached");
    scene.settle();
    assertThat(scene.migration.getFinalizers()).isEmpty();
    assertThat(cleaner().isMarkedForDeletion()).isTrue();
    assertThat(scene.announced).isEmpty();
  }

  @Test
  void aFinishedMigrationAndADryRunHaveNoFinalizer() {
    scene.end(Scene.COPY, "Complete", "CompletionsReached");
    scene.settle();
    scene.report(Scene.PUBLISH, new UnitReport(null, Tally.copied(4, 400)));
    scene.end(Scene.PUBLISH, "Complete", "CompletionsReached");
    assertThat(scene.settle().phase()).isEqualTo(Phase.Succeeded);
    assertThat(scene.migration.getFinalizers()).isEmpty();

    scene.edit("dryRun", true);
    assertThat(scene.settle().phase()).isEqualTo(Phase.Planning);
    assertThat(scene.migration.getFinalizers()).isEmpty();
  }

  @Test
  void aCleanerThatHangsIsStoppedAtTheDeadline() {
    delete();
    scene.now = scene.now.plus(Deletion.DEADLINE);

    assertGaveUp("ran out of time");
    assertThat(cleaner().isMarkedForDeletion()).isTrue();
  }

  @Test
  void aCleanerThatFailsSaysWhy() {
    delete();
    scene.podEnded(
        cleaner(),
        0,
        Report.failed(new Failure(Reason.AuthenticationFailed, "b refused the login")));
    scene.end(cleaner(), "Failed", "PodFailurePolicy");

    assertGaveUp("b refused the login");
  }

  @Test
  void aSecretThatIsGoneIsNotWaitedFor() {
    delete();
    scene.missSecret(scene.pod(cleaner(), 0, "Pending"));

    assertGaveUp("Secret is gone");
  }

  @Test
  void aCleanerThatIsNeverCreatedIsGivenUpAtTheDeadline() {
    delete();
    scene.jobs.clear();
    scene.now = scene.now.plus(Deletion.DEADLINE);

    assertGaveUp("could not be started");
  }

  @Test
  void anOperatorThatWasDownStillCleansAfterADeletionInTheForeground() {
    scene.delete();
    scene.runs.clear();
    scene.jobs.clear();
    scene.now = scene.now.plus(Duration.ofDays(1));

    assertThat(scene.settle().reason()).isEqualTo("Cleaning");
  }

  @Test
  void withoutRunsOrRuntimeThereIsNowhereToClean() {
    scene.runs.clear();
    scene.runtime = null;
    delete();

    assertGaveUp("connections are gone");
  }

  @Test
  void aNamespaceThatIsEndingLosesItsJobsBeforeTheMigrationIsDeleted() {
    scene.namespaceEnding = true;

    assertGaveUp("namespace");
    assertThat(scene.job(Scene.COPY).isMarkedForDeletion()).isTrue();
  }

  @Test
  void workIsKeptOnRequest() {
    scene.migration.getMetadata().setAnnotations(Map.of(TableMigration.KEEP_WORK, "true"));
    delete();

    assertThat(scene.migration.getFinalizers()).isEmpty();
    assertThat(scene.jobs).allMatch(job -> Jobs.stepOf(job).isPresent());
    assertThat(scene.job(Scene.COPY).isMarkedForDeletion()).isTrue();
  }

  @Test
  void aDryRunDoesNotMakeUpForARealRunThatWasPruned() {
    scene.edit("dryRun", true);
    scene.runs.clear();
    scene.jobs.clear();
    scene.settle();
    scene.reportPlan(
        RunPlan.ofTrial(
            Json.read("{\"summary\": \"Dry run\", \"report\": \"\"}", Trial.class).orElseThrow()));
    scene.end(Step.PLAN, "Complete", "CompletionsReached");

    assertThat(scene.settle().phase()).isEqualTo(Phase.Tried);
    assertThat(scene.migration.getFinalizers()).isNotEmpty();
  }
}
