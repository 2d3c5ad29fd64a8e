package io.tableferry.worker.engine.synapse;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RouteTest;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class SynapseModeTest extends RouteTest {
  private static final Pool POOL = Pool.newStandInWithReadCommittedSnapshot();

  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  @Override
  protected TestServer target() {
    return POOL;
  }

  @Test
  void aPoolThatReadsUncommittedRowsIsToldHowToStop() {
    it.sourceTable("t", "n int", "1");
    it.targetLogin = Pool.standIn().database();
    it.targetLogin.execute(
        "CREATE SCHEMA " + it.targetSchema, "CREATE TABLE " + it.inTarget("t") + " (n int)");
    it.mode = "Append";

    it.run("name: t")
        .assertFailed(
            Reason.TargetIncompatible, "ALTER DATABASE [", "SET READ_COMMITTED_SNAPSHOT ON");
  }

  @Test
  void anAppendHappensOnceThoughItsReplyIsLostAndARivalWakes() throws Exception {
    it.sourceTable("t", "n int", "1", "1");
    it.targetTable("t", "n int", "99");
    it.mode = "Append";

    try (FaultProxy proxy = new FaultProxy(it.targetLogin.url())) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      String insert = "INSERT INTO " + it.inTarget("t");
      FaultProxy.Hold frozen = proxy.holdRequest(insert, 0);
      CompletableFuture<Outcome> rival = inBackground();
      frozen.awaitReached();
      FaultProxy.Hold committed = proxy.holdReply(insert, 0, 0);
      CompletableFuture<Outcome> winner = inBackground();
      committed.awaitReached();

      // The rival's work table is still there, so only the ledger stops its insert.
      frozen.release();
      rival.get().assertSucceeded();
      committed.cut();
      winner.get().assertSucceeded();
    }

    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("99", "1", "1");
    assertThat(it.workTables()).isEmpty();
  }

  private CompletableFuture<Outcome> inBackground() {
    String manifest = it.manifest("name: t").toString();
    return CompletableFuture.supplyAsync(
        () -> Outcome.ofCli("run", "-f", manifest), task -> new Thread(task).start());
  }

  @Test
  void upsertKeepsOtherColumnsAndMergesNoRows() {
    it.sourceTable(
        "t",
        "k text(5), part int, v int",
        "'a', 1, 10",
        "'new', 1, 20",
        "'B', 2, 0",
        "'twice', 3, 0",
        "'c', 4, 0");
    it.targetTable("unrelated", "n int");
    target()
        .database()
        .execute(
            "CREATE TABLE "
                + it.inTarget("t")
                + " (k nvarchar(5), part int, v int, extra int DEFAULT 7) WITH (DISTRIBUTION = HASH (part), HEAP)");
    target()
        .insert(
            it.inTarget("t"),
            List.of(
                "'a', 1, 0, 0",
                "'b', 2, 0, 0",
                "'twice', 3, 0, 0",
                "'twice', 3, 0, 0",
                "'c', NULL, 0, 0"));
    it.mode = "Upsert";
    String table = "name: t, keys: [k], where: part = ";

    it.run(table + 2).assertFailed(Reason.ValueDoesNotFit, "letter case");
    it.run(table + 3).assertFailed(Reason.TargetIncompatible, "share a key");
    it.run(table + 4).assertFailed(Reason.ValueDoesNotFit, "column part", "distribution");
    it.run(table + 1).assertSucceeded();

    assertThat(it.targetRows("t"))
        .containsExactlyInAnyOrder(
            "a|1|10|0", "new|1|20|7", "b|2|0|0", "twice|3|0|0", "twice|3|0|0", "c|<null>|0|0");
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  void aFailedCopyInASharedUnitHoldsBackNoOtherTable() {
    it.sourceTable("a", "n bigint", "3000000000");
    it.targetTable("a", "n int");
    it.sourceTable("b", "n int", "2");
    it.spec.put("parallelism", "1");

    it.run("name: '*'").assertFailed(Reason.ValueDoesNotFit, ".a: ");
    assertThat(it.targetRows("a")).isEmpty();
    assertThat(it.targetRows("b")).containsExactly("2");

    source().database().execute("UPDATE " + it.inSource("a") + " SET n = 1");
    it.run("name: '*'").assertSucceeded();
    assertThat(it.targetRows("a")).containsExactly("1");
  }

  @Test
  void togetherPublishesNothingUntilAllAreVerified() {
    it.sourceTable("a", "n int", "1");
    it.sourceTable("b", "n int", "2");
    it.sourceTable("z", "n bigint", "3000000000", "4000000000");
    it.targetTable("b", "n int", "99");
    it.targetTable("z", "n int");
    it.mode = "Replace";
    it.targetOptions = ", publish: Together";
    // Each partition keeps to the limit, so only the verification finds it exceeded.
    String[] tables = {
      "name: '*'",
      "name: z, partitioning: {column: n, count: 2, lowerBound: 3000000000, upperBound: 4000000000}"
    };
    it.spec.put("maxRejectedRows", "1");

    it.run(tables).assertFailed(Reason.ValueDoesNotFit, "2 rows were rejected");
    assertThat(it.targetTables()).doesNotContain("a");
    assertThat(it.targetRows("b")).containsExactly("99");

    source().database().execute("UPDATE " + it.inSource("z") + " SET n = 3");
    it.run(tables).assertSucceeded();
    assertThat(Stream.of("a", "b", "z").flatMap(table -> it.targetRows(table).stream()))
        .containsExactly("1", "2", "3", "3");
    assertThat(it.workTables()).isEmpty();
  }
}
