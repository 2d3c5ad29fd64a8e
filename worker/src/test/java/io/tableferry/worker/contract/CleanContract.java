package io.tableferry.worker.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.FaultProxy.Hold;
import io.tableferry.worker.engine.postgres.Postgres;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What {@code tableferry clean} must remove from every target, and what it must keep. */
@Tag("slow")
public abstract class CleanContract extends RouteTest {
  private static final String HALVES =
      ", partitioning: {column: n, count: 2, lowerBound: 1, upperBound: 4}";

  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  /** The work tables and staged files, listed without Tableferry's help. */
  protected List<String> work() {
    return it.workTables();
  }

  /** Runs {@code tableferry clean} with a spec that lists none of the copied tables. */
  protected Outcome clean(String... options) {
    return Outcome.ofCli(
        Stream.concat(
                Stream.of("clean", "-f", it.manifest("name: other").toString()), Stream.of(options))
            .toArray(String[]::new));
  }

  protected CompletableFuture<Outcome> runUntil(Hold moment, String table)
      throws InterruptedException {
    String manifest = it.manifest(table).toString();
    CompletableFuture<Outcome> run =
        CompletableFuture.supplyAsync(
            () -> Outcome.ofCli("run", "-f", manifest), task -> new Thread(task).start());
    while (!moment.reached()) {
      assertThat(run).as("the run, which has yet to reach the hold").isNotDone();
      Thread.sleep(20);
    }
    return run;
  }

  @Test
  protected void itGivesUpOnlyItsOwnCopiesAndOnlyWhenAsked() throws Exception {
    Stream.of("done", "mine", "theirs")
        .forEach(table -> it.sourceTable(table, "n int", Scenario.numbers(1, 4)));
    it.spec.put("parallelism", "1");
    it.spec.put("consistency", "Frozen");
    assertThat(clean("--abandon").assertSucceeded().out())
        .as("with no ledger")
        .contains("removed nothing");
    it.run("name: done").assertSucceeded();

    try (FaultProxy proxy = new FaultProxy(it.sourceLogin.url())) {
      it.sourceLogin = it.sourceLogin.withUrl(proxy.url());
      it.name = "neighbour";
      Hold theirSecondHalf = proxy.holdRequest("\"n\" >= 3", 0);
      CompletableFuture<Outcome> theirs = runUntil(theirSecondHalf, "name: theirs" + HALVES);
      List<String> theirWork = work();
      it.name = "test";
      Hold mySecondHalf = proxy.holdRequest("\"n\" >= 3", 0);
      CompletableFuture<Outcome> mine = runUntil(mySecondHalf, "name: mine" + HALVES);
      List<String> allWork = work();
      assertThat(allWork).hasSizeGreaterThan(theirWork.size());

      it.sourceLogin = it.sourceLogin.withUrl("jdbc:postgresql://127.0.0.1:1/gone");
      assertThat(clean().assertSucceeded().out())
          .contains("mine: kept the unfinished copy", "removed nothing");
      assertThat(clean("--abandon", "--dry-run").assertSucceeded().out())
          .contains("mine: would give up", "mine: would remove");
      assertThat(work()).containsExactlyInAnyOrderElementsOf(allWork);

      assertThat(clean("--abandon").assertSucceeded().out())
          .contains("mine: gave up", "mine: removed")
          .doesNotContain("theirs", "done");
      assertThat(work()).containsExactlyInAnyOrderElementsOf(theirWork);

      mySecondHalf.release();
      theirSecondHalf.release();
      mine.get().assertFailed(Reason.Superseded, "given up");
      theirs.get().assertSucceeded();
    }
    assertThat(clean().assertSucceeded().out()).contains("removed nothing");
    assertThat(work()).isEmpty();
    assertThat(it.targetTables()).containsExactlyInAnyOrder("done", "theirs");
    assertThat(it.targetRows("done")).hasSize(4);

    it.sourceLogin = source().database();
    it.run("name: mine").assertSucceeded();
    assertThat(it.targetRows("mine")).hasSize(4);
  }
}
