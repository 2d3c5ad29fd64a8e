package io.tableferry.worker.engine.fabric;

import static io.tableferry.testkit.FaultPoints.FABRIC_PUBLISH;
import static io.tableferry.testkit.FaultPoints.SET_COPY_STATE;
import static io.tableferry.testkit.FaultPoints.STORE_PLAN;
import static io.tableferry.testkit.FaultPoints.WAREHOUSE_LOAD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.FaultProxy.Hold;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.ProxiedTest;
import io.tableferry.worker.contract.TestServer;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The crash points of docs/internals/publish-protocols.md#fabric-publish. */
class FabricFaultTest extends ProxiedTest {
  private static final String TABLE = "name: t";
  private static final List<String> OLD = List.of("-1");

  @Override
  protected TestServer target() {
    return Warehouse.STAND_IN;
  }

  @BeforeEach
  void makeSource() {
    it.sourceTable("t", "n int", "1", "2");
  }

  private void oldTable(String mode) {
    it.targetTable("t", "n int", "-1");
    it.mode = mode;
  }

  private List<String> rows(String table) {
    return it.targetRows(table).stream().sorted().toList();
  }

  private void assertNothingIsLeft() {
    assertThat(it.workTables()).isEmpty();
    assertThat(Azurite.shared().blobs(it.staging.url())).isEmpty();
  }

  /**
   * To its successor, a frozen publisher is a killed one. Up to the transaction all modes send the
   * same, so one of them stops there too: Append, which shows a second publish at once.
   */
  @Tag("slow")
  @ParameterizedTest(name = "{0} from {1}")
  @CsvSource({
    "Append, ].[_tableferry_, 12",
    "Replace, " + FABRIC_PUBLISH + ", 4",
    "Create, " + SET_COPY_STATE + ", 5"
  })
  void aPublisherStopsAtEachStatementAndWakesAfterItsSuccessor(
      String mode, String from, int atLeast) throws Exception {
    it.mode = mode;
    List<String> published = mode.equals("Append") ? List.of("-1", "1", "2") : List.of("1", "2");
    int request = 0;
    for (boolean landed = true; landed; request++) {
      String table = "t" + request;
      String entry = "name: t, targetName: " + table;
      if (!mode.equals("Create")) {
        // A smallint adds the statements of a landing table.
        it.targetTable(table, "n smallint", "-1");
      }
      // A kill at a look into the catalog leaves what a kill at the next statement does.
      Hold frozen = proxy.holdRequest(from, request).notCounting("sys.");
      CompletableFuture<Outcome> first = inBackground(entry);
      await()
          .atMost(Duration.ofMinutes(3))
          .pollInterval(Duration.ofMillis(10))
          .until(() -> frozen.reached() || first.isDone());
      landed = frozen.reached();
      if (!mode.equals("Create")) {
        assertThat(rows(table)).as("at request " + request).isIn(OLD, published);
      } else if (it.targetTables().contains(table)) {
        assertThat(rows(table)).as("at request " + request).isEqualTo(published);
      }
      it.run(entry).assertSucceeded();
      assertThat(rows(table)).as("after request " + request).isEqualTo(published);

      // A second Replace would show only by removing this.
      target().insert(it.inTarget(table), List.of("9"));
      frozen.release();
      first.get().assertSucceeded();
      assertThat(rows(table))
          .as("woken at request " + request)
          .hasSize(published.size() + 1)
          .containsAll(published)
          .contains("9");
      assertNothingIsLeft();
    }
    assertThat(request).as("requests at which it stopped").isGreaterThan(atLeast);
  }

  /** The successor has settled the first attempt, and not yet published, when that one wakes. */
  @Tag("slow")
  @ParameterizedTest
  @ValueSource(strings = {"Create", "Replace", "Upsert"})
  void ofTwoPublishersAtTheirTransactionsOnlyTheLaterCanCommit(String mode) throws Exception {
    if (!mode.equals("Create")) {
      oldTable(mode);
    }
    String entry = mode.equals("Upsert") ? TABLE + ", keys: [n]" : TABLE;
    Hold older = proxy.holdRequest(FABRIC_PUBLISH, 0);
    CompletableFuture<Outcome> first = inBackground(entry);
    older.awaitReached();
    Hold younger = proxy.holdRequest(FABRIC_PUBLISH, 0);
    CompletableFuture<Outcome> second = inBackground(entry);
    younger.awaitReached();

    older.release();
    younger.release();
    first.get().assertSucceeded();
    second.get().assertSucceeded();
    assertThat(rows("t"))
        .isEqualTo(mode.equals("Upsert") ? List.of("-1", "1", "2") : List.of("1", "2"));
    assertThat(it.targetQuery("SELECT epoch FROM " + it.ledgerSchema + ".publishes")).hasSize(1);
    assertNothingIsLeft();
  }

  @Test
  void killedJustAfterTablesWerePublishedTogether() throws Exception {
    oldTable("Replace");
    it.sourceTable("u", "n int", "3");
    it.targetOptions = ", publish: Together";
    killAt(proxy.holdReply(FABRIC_PUBLISH, 0, 0), "name: '*'");
    target().insert(it.inTarget("t"), List.of("7"));
    it.run("name: '*'").assertSucceeded();
    assertThat(rows("t")).containsExactly("1", "2", "7");
    assertThat(rows("u")).containsExactly("3");
    assertNothingIsLeft();
  }

  @Test
  void aTransactionWhoseReplyIsLostIsNotRepeated() throws Exception {
    oldTable("Append");
    Hold committed = proxy.holdReply(FABRIC_PUBLISH, 0, 0);
    CompletableFuture<Outcome> run = inBackground(TABLE);
    committed.awaitReached();
    committed.cut();
    run.get().assertSucceeded();
    assertThat(rows("t")).containsExactly("-1", "1", "2");
    assertNothingIsLeft();
  }

  @Tag("slow")
  @Test
  void conflictsOnTheLedgerAndOnTheTableRepeatOnlyTheirTransactions() {
    it.targetTable("contested", "n int", "-1");
    it.mode = "Replace";
    int before = Warehouse.PERSONALITY.conflicts();
    Warehouse.PERSONALITY.loseCommits("ledger", 2);
    Warehouse.PERSONALITY.loseCommits("contested", 2);
    assertThat(it.run("name: t, targetName: contested").assertSucceeded().out())
        .doesNotContain("Trying again");
    assertThat(Warehouse.PERSONALITY.conflicts() - before).isGreaterThanOrEqualTo(4);
    assertThat(rows("contested")).containsExactly("1", "2");
    assertThat(it.targetQuery("SELECT copy_state FROM " + it.ledgerSchema + ".copies"))
        .containsExactly("Published");
  }

  /** Neither sees the other's row, and no key stops the second. Only the conflict does. */
  @Tag("slow")
  @Test
  void aPlannerLosesToAnOverlappingOneThatCommitsFirst() throws Exception {
    it.run("name: t, targetName: other").assertSucceeded();
    Hold beginning = proxy.holdRequest(STORE_PLAN, 0);
    CompletableFuture<Outcome> run = inBackground(TABLE);
    beginning.awaitReached();
    int before = Warehouse.PERSONALITY.conflicts();
    try (Connection rival = target().database().connect();
        Statement statement = rival.createStatement()) {
      statement.execute(
          "BEGIN TRAN; UPDATE " + it.ledgerSchema + ".ledger SET format_version = format_version");
      beginning.release();
      await()
          .atMost(Duration.ofMinutes(3))
          .until(
              () ->
                  !it.targetQuery("SELECT 1 FROM sys.dm_tran_locks WHERE request_status = 'WAIT'")
                      .isEmpty());
      statement.execute("COMMIT");
    }
    run.get().assertSucceeded();
    assertThat(Warehouse.PERSONALITY.conflicts()).isGreaterThan(before);
    assertThat(it.targetQuery("SELECT epoch FROM " + it.ledgerSchema + ".copies"))
        .containsExactly("1", "1");
  }

  @Tag("slow")
  @Test
  void whatHappensToTheTableAtTheLastMomentStopsThePublish() throws Exception {
    it.targetTable("filled", "n int");
    atTheLastMoment("filled", () -> target().insert(it.inTarget("filled"), OLD))
        .assertFailed(Reason.TargetChanged, "rows arrived");
    atTheLastMoment("made", () -> it.targetTable("made", "n int", "-1"))
        .assertFailed(Reason.TargetChanged, "created");
  }

  private Outcome atTheLastMoment(String table, Runnable change) throws Exception {
    Hold publishing = proxy.holdRequest(FABRIC_PUBLISH, 0);
    CompletableFuture<Outcome> run = inBackground("name: t, targetName: " + table);
    publishing.awaitReached();
    change.run();
    publishing.release();
    Outcome outcome = run.get();
    assertThat(rows(table)).isEqualTo(OLD);
    assertThat(it.workTables()).isEmpty();
    return outcome;
  }

  @Tag("slow")
  @Test
  void columnsThatNeedNoConversionAreWrittenOnce() {
    it.sourceTable("plain", "\"order\" int NOT NULL, s text(3)", "1, 'é'", "2, NULL");
    it.run("name: plain").assertSucceeded();
    assertThat(proxy.timesSent("COPY INTO [" + it.targetSchema + "]")).isEqualTo(1);
    assertThat(proxy.timesSent("_landing")).isZero();
    assertThat(rows("plain")).containsExactly("1|é", "2|<null>");

    it.sourceTable("spaced", "\"a b\" int", "1");
    it.sourceTable("dated", "d date", "'2020-01-31'");
    it.run("name: spaced", "name: dated").assertSucceeded();
    assertThat(proxy.timesSent("COPY INTO [" + it.targetSchema + "]")).isEqualTo(1);
    assertThat(rows("spaced")).containsExactly("1");
  }

  @Test
  void aFailedLoadNamesTheRestPreconditionAndNotTheSas() throws Exception {
    Hold loading = proxy.holdRequest(WAREHOUSE_LOAD, 0);
    CompletableFuture<Outcome> run = inBackground(TABLE);
    loading.awaitReached();
    String container = it.staging.url();
    Azurite.shared().blobs(container).stream()
        .filter(name -> name.endsWith(".parquet"))
        .forEach(name -> Azurite.shared().delete(container + "/" + name));
    loading.release();
    assertThat(
            run.get()
                .assertFailed(
                    Reason.StatementFailed,
                    "COPY INTO failed",
                    "cannot be opened",
                    "sig=***",
                    "Fabric REST API")
                .toString())
        .doesNotContainPattern("sig=[^*]|pdw");
    assertThat(it.workTables()).isEmpty();
  }

  @Tag("slow")
  @Test
  void aPublisherThatFrozeWhileReadingItsWorkTableIsFoundByItsLabelAndEnded() throws Exception {
    // More than the sockets between them hold, so that the statement keeps running.
    it.sourceTable("wide", "s text", Collections.nCopies(24, "repeat('x', 500000)"));
    Hold frozen = proxy.holdReply("DATALENGTH([s])", 0, 100_000);
    CompletableFuture<Outcome> first = inBackground("name: wide");
    frozen.awaitReached();
    it.run("name: wide").assertSucceeded();
    assertNothingIsLeft();
    frozen.release();
    first.get().assertSucceeded();
  }
}
