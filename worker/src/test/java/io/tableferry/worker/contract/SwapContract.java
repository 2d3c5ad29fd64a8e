package io.tableferry.worker.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy.Hold;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/**
 * {@code onSchemaChange: Recreate} on a warehouse, where a new table replaces one that cannot be
 * altered.
 */
public abstract class SwapContract extends SchemaChangeContract {
  /** Text that is in the request that swaps the tables, and in no earlier request. */
  protected abstract String swapStatement();

  @Test
  protected void aSwapLosesNothingOfTheUsers() throws Exception {
    policy("Recreate");
    onTarget("ALTER TABLE $ ADD mine int NULL");
    onTarget("GRANT SELECT ON $ TO public");
    retype();
    runNow().assertFailed(Reason.SchemaChanged, "would lose the permissions");
    onTarget("REVOKE SELECT ON $ FROM public");

    meanwhile("GRANT SELECT ON $ TO public")
        .assertFailed(Reason.SchemaChanged, "would lose the permissions");
    onTarget("REVOKE SELECT ON $ FROM public");
    meanwhile("ALTER TABLE $ ADD late int NULL").assertFailed(Reason.TargetChanged);
    assertThat(it.targetQuery("SELECT old FROM " + it.inTarget("t"))).containsExactly("7");

    runNow().assertSucceeded();
    assertThat(
            it.targetQuery(
                "SELECT old, COUNT(mine), COUNT(late) FROM " + it.inTarget("t") + " GROUP BY old"))
        .containsExactly("v1|0|0");
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  protected void aSwapOutlastsAKillAtEachStep() throws Exception {
    policy("Recreate");
    retype();
    killNowAt(proxy.holdRequest(swapStatement(), 0));
    assertThat(it.targetRows("t")).containsExactly("1|a|7");
    killNowAt(proxy.holdReply(swapStatement(), 0, 0));
    target().insert(it.inTarget("t"), List.of("2, 'b', 'since'"));
    // This run finds the swap done, records it, and is killed before it drops the old table.
    killAt(proxy.holdRequest("DROP TABLE [" + it.targetSchema + "]." + oldTable(), 0), TABLE);

    it.run(TABLE).assertSucceeded();
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1|a|v1", "2|b|since");
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  protected void aPublisherFrozenAtItsSwapWakesAfterItsSuccessor() throws Exception {
    policy("Recreate");
    retype();
    Hold frozen = proxy.holdRequest(swapStatement(), 0);
    CompletableFuture<Outcome> first = nowInBackground();
    frozen.awaitReached();
    runNow().assertSucceeded();
    target().insert(it.inTarget("t"), List.of("2, 'b', 'since'"));

    frozen.release();
    first.get();
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1|a|v1", "2|b|since");
    assertThat(it.workTables()).isEmpty();
  }

  protected void retype() {
    alterSource("ALTER old TYPE varchar(9) USING 'v1'");
  }

  /** In the statement, $ stands for the target table t. */
  protected void onTarget(String statement) {
    target().database().execute(statement.replace("$", it.inTarget("t")));
  }

  protected void killNowAt(Hold moment) throws Exception {
    try (CliProcess process =
        new CliProcess(List.of(), "run", "--now", "-f", it.manifest(TABLE).toString())) {
      moment.awaitReached();
      process.kill();
    }
  }

  private String oldTable() {
    return it.workTables().stream()
        .filter(name -> name.endsWith("_aside]"))
        .map(name -> name.substring(name.lastIndexOf('[')))
        .findFirst()
        .orElseThrow();
  }

  /**
   * Runs the migration, and runs the statement in the target while the new table is being loaded.
   */
  private Outcome meanwhile(String statement) throws Exception {
    Hold loading = proxy.holdRequest("INSERT INTO [" + it.targetSchema + "].[_tableferry_", 0);
    CompletableFuture<Outcome> run = nowInBackground();
    loading.awaitReached();
    onTarget(statement);
    loading.release();
    return run.get();
  }

  private CompletableFuture<Outcome> nowInBackground() {
    String manifest = it.manifest(TABLE).toString();
    return CompletableFuture.supplyAsync(
        () -> Outcome.ofCli("run", "--now", "-f", manifest), task -> new Thread(task).start());
  }
}
