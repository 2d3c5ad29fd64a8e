package io.tableferry.worker.engine.files;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class LakeCleanTest {
  private static final String T =
      "name: t, partitioning: {column: n, count: 2, lowerBound: 1, upperBound: 4}";

  @Test
  void aReplaceThatIsGivenUpLosesItsFilesAndTheTableKeepsItsOwn(@TempDir Path scratch)
      throws Exception {
    Lake lake = new Lake(Lake.Kind.Directory, scratch);
    Scenario it = lake.scenario;
    it.sourceTable("t", "n int", Scenario.numbers(1, 4));
    it.spec.put("parallelism", "1");
    it.spec.put("consistency", "Frozen");
    lake.run(T).assertSucceeded();
    List<String> published = lake.files("s/t/");

    lake.again("Replace");
    try (FaultProxy proxy = new FaultProxy(it.sourceLogin.url())) {
      it.sourceLogin = it.sourceLogin.withUrl(proxy.url());
      FaultProxy.Hold secondHalf = proxy.holdRequest("\"n\" >= 3", 0);
      String manifest = lake.manifest(T).toString();
      CompletableFuture<Outcome> run =
          CompletableFuture.supplyAsync(
              () -> Outcome.ofCli("run", "-f", manifest), task -> new Thread(task).start());
      secondHalf.awaitReached();
      assertThat(lake.cli("clean", T).assertSucceeded().out()).contains("kept the unfinished copy");
      assertThat(lake.files("_tableferry/staged/")).isNotEmpty();

      assertThat(Outcome.ofCli("clean", "--abandon", "-f", manifest).assertSucceeded().out())
          .contains("gave up", "s.t: removed");
      assertThat(lake.files("_tableferry/staged/")).isEmpty();
      secondHalf.release();
      run.get().assertFailed(Reason.Superseded, "given up");
    }
    assertThat(lake.files("_tableferry/staged/")).isEmpty();
    assertThat(lake.files("s/t/")).isNotEmpty().isEqualTo(published);
  }
}
