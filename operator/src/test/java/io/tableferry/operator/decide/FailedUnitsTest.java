package io.tableferry.operator.decide;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.Tally;
import io.tableferry.contract.Unit;
import io.tableferry.contract.UnitReport;
import io.tableferry.operator.children.Jobs;
import io.tableferry.resource.Phase;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The other units go on after one has failed, and the run stalls when they have ended. */
class FailedUnitsTest {
  private static final Unit BIG = new Unit(0, "hr.big", 1, 2, 2, 400).withHold();
  private static final Unit SMALL = new Unit(1, "hr.a and 2 more", 3, 3, 1, 30);
  private static final RunPlan PLAN = RunPlan.of("p1", List.of(BIG, SMALL), Tally.NONE);
  private static final Failure TOO_LONG = new Failure(Reason.ValueDoesNotFit, "hr.big: too long.");
  private static final Failure DIFFERS = new Failure(Reason.VerificationFailed, "hr.a: differs.");

  private final Scene scene = new Scene("erp");

  private void plan(RunPlan plan) {
    scene.edit("parallelism", 8);
    scene.settle();
    scene.reportPlan(plan);
    complete(Step.PLAN);
  }

  private void complete(Step step) {
    scene.end(step, "Complete", "CompletionsReached");
    scene.settle();
  }

  private void publish(Unit unit) {
    complete(PLAN.copy(unit));
    scene.report(PLAN.publish(unit), new UnitReport(null, tables(unit.tables())));
    complete(PLAN.publish(unit));
  }

  private PhaseAndReason fail(Step step, Failure failure, int published) {
    scene.report(
        step, new UnitReport(null, null, UnitReport.Failed.of(failure, tables(published))));
    scene.podEnded(step, 0, Report.failed(failure));
    scene.end(step, "Failed", "PodFailurePolicy");
    return scene.settle();
  }

  private static Tally tables(int count) {
    return new Tally(count, 0, count, 10, 0, 0, null);
  }

  @Test
  void theEndListsEveryFailureEvenIfItsPodIsGone() {
    plan(PLAN);
    PhaseAndReason meanwhile = fail(PLAN.copy(BIG), TOO_LONG, 0);
    assertThat(meanwhile.phase()).isEqualTo(Phase.Copying);
    assertThat(meanwhile.message()).contains("hr.big: too long.");
    assertThat(scene.job(PLAN.hold(BIG)).isMarkedForDeletion()).isTrue();
    assertThat(scene.job(PLAN.copy(SMALL)).isMarkedForDeletion()).isFalse();

    scene.pods.clear();
    complete(PLAN.copy(SMALL));
    assertThat(fail(PLAN.publish(SMALL), DIFFERS, 2))
        .isEqualTo(
            new PhaseAndReason(
                Phase.Stalled,
                "ValueDoesNotFit",
                "Published 2 of 4 tables. hr.big: too long. hr.a: differs."));
    assertThat(scene.migration.getStatus().proof()).isNull();
  }

  @Test
  void aFailureOfAConnectionEndsTheRunAtOnce() {
    plan(PLAN);
    Failure refused = new Failure(Reason.AuthenticationFailed, "connection a: refused.");
    assertThat(fail(PLAN.copy(BIG), refused, 0))
        .isEqualTo(PhaseAndReason.of(Phase.Stalled, refused));
    assertThat(scene.job(PLAN.copy(SMALL)).isMarkedForDeletion()).isTrue();
  }

  @Test
  void aPlanThatLeavesTablesOutNeverSucceedsAndItsStatusIsBounded() {
    Failure wordy = new Failure(Reason.UnreadableFile, "hr.file: " + "x".repeat(2000));
    plan(PLAN.leavingOut(500, Collections.nCopies(500, wordy)).summarized());
    publish(BIG);
    publish(SMALL);

    PhaseAndReason end = scene.settle();
    assertThat(end.phase()).isEqualTo(Phase.Stalled);
    assertThat(end.message())
        .startsWith("Published 4 of 504 tables. hr.file")
        .contains("And 492 more");
  }

  @Test
  void aSyncBeginsWithoutAFailedTable() {
    scene.edit("sync", Map.of("mode", "Continuous"));
    plan(PLAN.withSync());
    fail(PLAN.copy(BIG), TOO_LONG, 0);
    assertThat(syncs()).isFalse();
    publish(SMALL);

    assertThat(scene.settle().reason()).isEqualTo(PhaseAndReason.TABLE_STALLED);
    assertThat(syncs()).isTrue();
  }

  @Test
  void aCutOverDoesNotBeginWithoutIt() {
    scene.edit("sync", Map.of("mode", "Continuous", "finish", true));
    plan(PLAN.withSync());
    fail(PLAN.copy(BIG), TOO_LONG, 0);
    publish(SMALL);

    assertThat(scene.settle()).isEqualTo(PhaseAndReason.of(Phase.Stalled, TOO_LONG));
    assertThat(syncs()).isFalse();
  }

  private boolean syncs() {
    return scene.jobs.stream()
        .anyMatch(job -> Jobs.stepOf(job).orElseThrow().kind() == Step.Kind.Sync);
  }
}
