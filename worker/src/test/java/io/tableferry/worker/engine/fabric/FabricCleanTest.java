package io.tableferry.worker.engine.fabric;

import static io.tableferry.testkit.FaultPoints.FABRIC_PUBLISH;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.FaultProxy.Hold;
import io.tableferry.worker.contract.CleanContract;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.TestServer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FabricCleanTest extends CleanContract {

  @Override
  protected TestServer target() {
    return Warehouse.STAND_IN;
  }

  @Override
  protected List<String> work() {
    return Stream.concat(
            it.workTables().stream(), Azurite.shared().blobs(it.staging.url()).stream())
        .toList();
  }

  @Test
  void aVerifiedCopyIsSettledBeforeItIsGivenUp() throws Exception {
    it.sourceTable("t", "n int", "1");
    it.targetTable("t", "n int", "0");
    it.mode = "Append";
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      Hold unsent = proxy.holdRequest(FABRIC_PUBLISH, 0);
      CompletableFuture<Outcome> run = runUntil(unsent, "name: t");
      assertThat(clean("--abandon").assertSucceeded().out()).contains("gave up");
      assertThat(work()).isEmpty();
      unsent.release();
      assertThat(run.get().err()).contains("given up");
      assertThat(it.targetRows("t")).containsExactly("0");

      Hold unheard = proxy.holdReply(FABRIC_PUBLISH, 0, 0);
      run = runUntil(unheard, "name: t");
      assertThat(clean("--abandon").assertSucceeded().out())
          .contains("t: removed")
          .doesNotContain("gave up");
      assertThat(work()).isEmpty();
      unheard.release();
      run.get().assertSucceeded();
      assertThat(it.targetRows("t")).containsExactlyInAnyOrder("0", "1");
    }
  }
}
