package io.tableferry.worker.engine.synapse;

import static io.tableferry.testkit.FaultPoints.SYNAPSE_CREATE_EXTERNAL_TABLE;
import static io.tableferry.testkit.FaultPoints.SYNAPSE_SWITCH;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.FaultProxy.Hold;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.testkit.tds.synapse.Synapse;
import io.tableferry.worker.contract.CleanContract;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.TestServer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SynapseCleanTest extends CleanContract {
  private static final String CREDENTIALS = "SELECT name FROM sys.database_scoped_credentials";

  @Override
  protected TestServer target() {
    return Pool.standIn();
  }

  @BeforeEach
  void stageEvenSmallTables() {
    it.targetOptions = ", method: CopyInto";
  }

  @Override
  protected List<String> work() {
    return Stream.concat(
            it.workTables().stream(), Azurite.shared().blobs(it.staging.url()).stream())
        .toList();
  }

  @Test
  void polyBasesObjectsGoToo() throws Exception {
    it.sourceTable("t", "n int", "1");
    Database pool = TdsServer.shared().newDatabase(new Synapse());
    pool.execute("CREATE MASTER KEY");
    it.targetOptions = ", method: PolyBase";
    try (FaultProxy proxy = new FaultProxy(pool.url())) {
      it.targetLogin = pool.withUrl(proxy.url());
      Hold loading = proxy.holdReply(SYNAPSE_CREATE_EXTERNAL_TABLE, 0, 0);
      CompletableFuture<Outcome> run = runUntil(loading, "name: t");
      assertThat(pool.column(CREDENTIALS)).hasSize(1);
      assertThat(clean("--abandon").assertSucceeded().out())
          .contains("credential", "external table");
      assertThat(pool.column(CREDENTIALS)).isEmpty();
      loading.release();
      assertThat(run.get().err()).contains("given up");
      assertThat(clean().assertSucceeded().out()).contains("removed nothing");
    }
  }

  @Test
  void aVerifiedCopyIsSettledBeforeItIsGivenUp() throws Exception {
    it.sourceTable("t", "n int", "1");
    it.targetTable("t", "n int", "0");
    it.mode = "Replace";
    try (FaultProxy proxy = new FaultProxy(it.targetLogin.url())) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      Hold unsent = proxy.holdRequest(SYNAPSE_SWITCH, 0);
      CompletableFuture<Outcome> run = runUntil(unsent, "name: t");
      assertThat(clean("--abandon").assertSucceeded().out()).contains("gave up");
      assertThat(work()).isEmpty();
      unsent.release();
      assertThat(run.get().err()).contains("given up");
      assertThat(it.targetRows("t")).containsExactly("0");

      Hold unheard = proxy.holdReply(SYNAPSE_SWITCH, 0, 0);
      run = runUntil(unheard, "name: t");
      assertThat(clean("--abandon").assertSucceeded().out())
          .contains("t: removed")
          .doesNotContain("gave up");
      assertThat(work()).isEmpty();
      unheard.release();
      run.get().assertSucceeded();
      assertThat(it.targetRows("t")).containsExactly("1");
    }
  }
}
