package io.tableferry.worker.engine.postgres;

import static io.tableferry.testkit.FaultPoints.POSTGRES_READ;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.worker.contract.FaultContract;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.TestServer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class PostgresFaultTest extends FaultContract {
  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @Test
  void aColumnAddedToTheSourceMeanwhileStopsThePublish() throws Exception {
    killAt(afterAPartitionCommits());
    FaultProxy.Hold copying = sourceProxy.holdRequest(POSTGRES_READ, 0);
    CompletableFuture<Outcome> run = runInBackground();
    copying.awaitReached();
    source().database().execute("ALTER TABLE " + it.inSource("t") + " ADD added int DEFAULT 1");
    copying.release();

    run.get().assertFailed(Reason.SourceChanged, "columns changed");
  }

  @Test
  void partitionsWhoseRowsWereLostAreCopiedAgain() throws Exception {
    killAt(afterAPartitionCommits());
    target().database().execute("DROP TABLE " + it.workTables().get(0));

    it.run(TABLE).assertSucceeded();

    assertPublished();
  }

  @Test
  void aRevertStopsTheRevertedRunFromPublishing() throws Exception {
    it.mode = "Replace";
    it.run(TABLE).assertSucceeded();
    target().insert(it.inTarget("t"), List.of("0, 'since'"));
    it.spec.put("runId", "reverted");

    Outcome reverted =
        runChanging(
            () -> {
              it.spec.remove("runId");
              it.run(TABLE).assertSucceeded();
            });

    reverted.assertFailed(Reason.Superseded, "went back");
    assertThat(it.targetRows("t")).contains("0|since");
    assertThat(it.workTables()).isEmpty();
  }
}
