package io.tableferry.worker.engine.synapse;

import static io.tableferry.testkit.FaultPoints.SYNAPSE_RENAME_OLD_TABLE;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.contract.SwapContract;
import io.tableferry.worker.contract.TestServer;
import org.junit.jupiter.api.Test;

class SynapseSchemaChangeTest extends SwapContract {
  @Override
  protected TestServer target() {
    return Pool.readyForEverything();
  }

  @Override
  protected boolean dropsInPlace() {
    return false;
  }

  @Override
  protected String swapStatement() {
    return SYNAPSE_RENAME_OLD_TABLE + "; RENAME";
  }

  @Test
  void aSwapKeepsTheLayoutAndWidensWhatCannotBeAltered() {
    String laidOut =
        "name: laid, distribution: {type: Hash, columns: [a]}, index: {type: Clustered, columns: [b]}";
    String source = "ALTER TABLE " + it.inSource("laid");
    it.sourceTable("laid", "a int, b int, c int", "1, 2, 3");
    runNow(laidOut).assertSucceeded();
    policy("AddColumns");
    source().database().execute(source + " ALTER a TYPE bigint USING 5000000000");
    runNow(laidOut).assertFailed(Reason.SchemaChanged, "Recreate");

    policy("Recreate");
    it.spec.put("dryRun", "true");
    assertThat(runNow(laidOut).out()).contains("[a] bigint", "HASH ([a]), CLUSTERED INDEX ([b])");
    it.spec.remove("dryRun");
    runNow(laidOut).assertSucceeded();
    target().database().execute("CREATE STATISTICS of_c ON " + it.inTarget("laid") + " (c)");
    source().database().execute(source + " ALTER c TYPE bigint");
    runNow(laidOut).assertSucceeded();

    source().database().execute(source + " DROP a, DROP b");
    runNow(laidOut)
        .assertFailed(Reason.SchemaChanged, "column a in its distribution", "column b in index");
    assertThat(it.targetRows("laid")).containsExactly("5000000000|2|3");
  }

  @Test
  void aSwapThatStoppedHalfWayIsCompletedOnceTheNameIsFree() throws Exception {
    stopBetweenTheRenames();
    onTarget("CREATE TABLE $ (mine int)");
    onTarget("INSERT INTO $ VALUES (42)");
    runNow().assertFailed(Reason.TargetChanged, "took its name", "_aside");
    assertThat(it.targetRows("t")).containsExactly("42");

    onTarget("DROP TABLE $");
    killAt(proxy.holdReply(SYNAPSE_RENAME_OLD_TABLE, 0, 0), TABLE);
    it.run(TABLE).assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("1|a|v1");
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  void theOldTableComesBackIfTheNewOneWasDroppedHalfWay() throws Exception {
    target().database().execute("DROP TABLE " + stopBetweenTheRenames());
    Outcome.ofCli("clean", "--abandon", "-f", it.manifest(TABLE).toString()).assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("1|a|7");
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  void aSyncFlowsOnIntoTheNewTable() throws Exception {
    policy("Recreate");
    it.name = "synced";
    it.spec.remove("schedule");
    it.spec.put("sync", "{mode: Continuous}");
    it.sourceTable("s", "id int PRIMARY KEY, kept int, old int", "1, 3, 7");
    String table = it.inSource("s");
    try (RunningCli sync = new RunningCli(it.manifest("name: s"))) {
      sync.untilOutput("1 table flowing");
      source()
          .database()
          .execute(
              "ALTER TABLE " + table + " DROP old, ALTER kept TYPE varchar(9)",
              "INSERT INTO " + table + " VALUES (2, 'b')");
      sync.until(() -> assertThat(it.targetRows("s")).containsExactlyInAnyOrder("1|3", "2|b"));
      source().database().execute("UPDATE " + table + " SET kept = 'a' WHERE id = 1");
      sync.until(() -> assertThat(it.targetRows("s")).containsExactlyInAnyOrder("1|a", "2|b"));
    } finally {
      Outcome.ofCli("clean", "--abandon", "-f", it.manifest("name: s").toString())
          .assertSucceeded();
    }
    assertThat(it.workTables()).isEmpty();
  }

  /**
   * Both are one request, so the first is run here, as a pool that is paused then would have.
   * Returns the work table.
   */
  private String stopBetweenTheRenames() throws Exception {
    policy("Recreate");
    retype();
    killNowAt(proxy.holdRequest(swapStatement(), 0));
    String work = it.workTables().get(0);
    onTarget(
        "RENAME OBJECT $ TO "
            + work.substring(work.lastIndexOf('['), work.length() - 1)
            + "_aside]");
    return work;
  }
}
