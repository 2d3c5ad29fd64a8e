package io.tableferry.worker.cli;

import static io.tableferry.worker.TestMain.TIMINGS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Migration;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs that are handed the runIds which the operator has seen, as its pods are. */
@Tag("slow")
class UnreachedRunIdTest {
  private Scenario it;

  @BeforeEach
  void aTableToReplace(@TempDir Path folder) {
    it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    it.sourceTable("t", "n int", "1");
    it.mode = "Replace";
  }

  @Test
  void aRevertToARunIdThatNeverRanCopiesOverNothingEvenAfterADeletion() throws Exception {
    assertThat(run("real", "never", "real").failure()).isNull();
    it.target.insert(it.inTarget("t"), List.of("99"));

    assertThat(run("never", "never", "real").failure().reason()).isEqualTo(Reason.NewRunIdNeeded);
    assertThat(run("never", "never").failure().reason()).isEqualTo(Reason.NewRunIdNeeded);
    assertThat(run("real", "real", "given-up").failure()).isNull();
    assertThat(run("given-up", "given-up").failure().reason()).isEqualTo(Reason.NewRunIdNeeded);
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "99");

    it.spec.put("dryRun", "true");
    assertThat(run("next", "real", "next").failure()).isNull();
    it.spec.remove("dryRun");
    assertThat(run("next", "real", "next").failure()).isNull();
    assertThat(it.targetRows("t")).containsExactly("1");
  }

  @Test
  void norDoesOneThatWasFollowedByNoRunIdOrByOneThatTheLedgerKnewFirst() throws Exception {
    assertThat(run("", "never").failure()).isNull();
    assertThat(run("never", "never").failure().reason()).isEqualTo(Reason.NewRunIdNeeded);

    assertThat(run("by-command").failure()).isNull();
    it.target.insert(it.inTarget("t"), List.of("99"));
    assertThat(run("suspended", "suspended", "by-command").failure().reason())
        .isEqualTo(Reason.NewRunIdNeeded);
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "99");
  }

  private Report run(String runId, String... seen) throws InterruptedException {
    Manifests manifests = Manifests.read(List.of(it.manifest("name: t")), "default");
    Migration migration = manifests.migrations(runId).get(0).withRunIds(List.of(seen));
    try (ProgressDisplay display =
        new ProgressDisplay(
            "test", new PrintStream(OutputStream.nullOutputStream(), true, UTF_8), false)) {
      return LocalRun.run(migration, manifests.secrets("default"), display, TIMINGS, plan -> {});
    }
  }
}
