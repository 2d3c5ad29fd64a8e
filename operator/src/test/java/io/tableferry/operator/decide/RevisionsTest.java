package io.tableferry.operator.decide;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.Tally;
import io.tableferry.resource.Phase;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RevisionsTest {
  @Test
  void aRunIsToldOfRunIdsThatNeverHadOne() {
    Scene scene = new Scene("erp");
    scene.runtime = null;
    scene.edit("runId", "no-runtime");
    scene.settle();
    scene.runtime = Scene.runtime("one");
    scene.edit("suspend", true);
    scene.edit("runId", "suspended");
    scene.settle();
    assertThat(scene.runs).isEmpty();

    scene.edit("suspend", false);
    scene.edit("runId", "real");
    scene.settle();
    assertThat(scene.run().getSpec().migration().runIds())
        .containsExactly("no-runtime", "suspended", "real");

    scene.edit("runId", "suspended");
    scene.settle();
    assertThat(scene.migration.getStatus().runIds())
        .containsExactly("no-runtime", "suspended", "real");
  }

  @Test
  void goingBackFromARunIdThatHadNoRunIsPlannedSoThatTheLedgerHearsOfIt() {
    Scene scene = new Scene("erp");
    scene.settle();
    scene.reportPlan(RunPlan.of("", List.of(), Tally.NONE));
    scene.end(Step.PLAN, "Complete", "CompletionsReached");
    assertThat(scene.settle().phase()).isEqualTo(Phase.Succeeded);
    scene.edit("suspend", true);
    scene.edit("runId", "never");
    scene.settle();

    scene.edit("suspend", false);
    scene.edit("runId", "");
    assertThat(scene.settle().phase()).isEqualTo(Phase.Planning);
    assertThat(scene.runs).hasSize(2);
    assertThat(scene.run().getSpec().migration().runIds()).containsExactly("never");
  }

  @Test
  void onlyTheLatestRunIdsAreKept() {
    Scene scene = Scene.copying();
    scene.edit("suspend", true);
    for (int number = 0; number <= Revisions.RUN_IDS_KEPT; number++) {
      scene.edit("runId", "r" + number);
      scene.settle();
    }
    assertThat(scene.migration.getStatus().runIds()).hasSize(100).startsWith("r1").endsWith("r100");
  }

  @Test
  void anotherLedgerNeedsANewRunIdOnceThereIsAPlan() {
    Scene scene = new Scene("erp");
    assertThat(revise(scene, "first", "a").phase()).isEqualTo(Phase.Planning);
    assertThat(revise(scene, "second", "a").phase()).isEqualTo(Phase.Planning);
    scene.reportPlan(Scene.PLAN);
    assertThat(revise(scene, "first", "a").reason()).isEqualTo("NewRunIdNeeded");

    scene.runs.clear();
    assertThat(revise(scene, "first", "").message()).contains("in schema second");
    assertThat(scene.runs).isEmpty();
    assertThat(revise(scene, "first", "b").phase()).isEqualTo(Phase.Planning);
    scene.reportPlan(Scene.PLAN);
    assertThat(revise(scene, "second", "a").reason()).isEqualTo("NewRunIdNeeded");
    assertThat(revise(scene, "first", "b").phase()).isEqualTo(Phase.Planning);
  }

  private static PhaseAndReason revise(Scene scene, String ledgerSchema, String runId) {
    scene.jobs.clear();
    scene.edit("target", Map.of("connection", "b", "ledgerSchema", ledgerSchema));
    scene.edit("runId", runId);
    return scene.settle();
  }
}
