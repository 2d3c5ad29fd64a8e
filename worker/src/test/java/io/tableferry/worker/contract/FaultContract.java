package io.tableferry.worker.contract;

import static io.tableferry.testkit.FaultPoints.COUNT_SOURCE;
import static io.tableferry.testkit.FaultPoints.POSTGRES_READ;
import static io.tableferry.testkit.FaultPoints.SET_COPY_STATE;
import static io.tableferry.testkit.FaultPoints.STORE_RECEIPT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.FaultProxy.Hold;
import io.tableferry.worker.engine.postgres.Postgres;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The faults that every target must survive. A proxy pauses a connection at a chosen moment. The
 * test then kills the worker, lets a second worker overtake it, or changes a table.
 */
public abstract class FaultContract extends RouteTest {
  protected static final String TABLE =
      "name: t, partitioning: {column: n, count: 3, lowerBound: 1, upperBound: 9000}";
  protected static final List<String> OLD_ROWS = List.of("-1|old");

  private static final String SECOND_PARTITION = "\"n\" >= 3001";

  protected FaultProxy sourceProxy;
  protected FaultProxy targetProxy;

  /**
   * Each row is in the source twice. After any retry, the target must also have it exactly twice.
   */
  private List<String> rows;

  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  /** Pauses the worker just before it commits the first partition. */
  protected Hold beforeAPartitionCommits() {
    return targetProxy.holdRequest(STORE_RECEIPT, 1);
  }

  /** Lets the first partition commit, but keeps the reply from the worker. */
  protected Hold afterAPartitionCommits() {
    return targetProxy.holdReply(STORE_RECEIPT, 1, 0);
  }

  /** Part of the first statement that the publish step sends after verification. */
  protected String publishStatement() {
    return SET_COPY_STATE;
  }

  @BeforeEach
  protected void putProxiesBetween() {
    sourceProxy = new FaultProxy(it.sourceLogin.url());
    targetProxy = new FaultProxy(it.targetLogin.url());
    it.sourceLogin = it.sourceLogin.withUrl(sourceProxy.url());
    it.targetLogin = it.targetLogin.withUrl(targetProxy.url());
    it.spec.put("parallelism", "1");
    // Frozen reads each partition once, and counts the source last. ConsistencyContract tests kills
    // under Snapshot.
    it.spec.put("consistency", "Frozen");
    it.sourceTable("t", "n int, s text(100)");
    fillSource(10);
  }

  /** Makes each partition so large that a reply can be paused in the middle of its rows. */
  protected void useLargePartitions() {
    fillSource(3000);
  }

  /** Gives each of the three partitions this many values of n. */
  private void fillSource(int values) {
    source()
        .database()
        .execute(
            "DELETE FROM " + it.inSource("t"),
            "INSERT INTO %s SELECT 1 + i / 2, repeat('x', 100) FROM generate_series(0, 17999) i WHERE i / 2 %% 3000 < %d"
                .formatted(it.inSource("t"), values));
    rows =
        IntStream.range(0, 18_000)
            .filter(row -> row / 2 % 3000 < values)
            .mapToObj(row -> (1 + row / 2) + "|" + "x".repeat(100))
            .sorted()
            .toList();
  }

  @AfterEach
  protected void closeProxies() throws IOException {
    sourceProxy.close();
    targetProxy.close();
  }

  @Tag("slow")
  @Test
  protected void killedInMidPartition() throws Exception {
    useLargePartitions();
    killAt(sourceProxy.holdReply(SECOND_PARTITION, 0, 400_000));
    assertThat(it.targetTables()).doesNotContain("t");

    it.run(TABLE).assertSucceeded();

    assertPublished();
    assertThat(sourceProxy.timesSent(POSTGRES_READ))
        .as("reads: only the killed partition twice")
        .isEqualTo(4);
  }

  @Tag("slow")
  @Test
  protected void killedBetweenCommitAndReport() throws Exception {
    killAt(afterAPartitionCommits());

    it.run(TABLE).assertSucceeded();

    assertPublished();
    assertThat(sourceProxy.timesSent(POSTGRES_READ)).isEqualTo(3);
  }

  @Test
  protected void killedWhilePublishing() throws Exception {
    replaceOldRows();
    killAt(targetProxy.holdReply(publishStatement(), 1, 0));

    it.run(TABLE).assertSucceeded();

    assertPublished();
    assertThat(sourceProxy.timesSent(POSTGRES_READ)).isEqualTo(3);
  }

  @Tag("slow")
  @Test
  protected void aFrozenWorkerWakesAfterItsSuccessorHasFinished() throws Exception {
    Hold frozen = beforeAPartitionCommits();
    try (CliProcess first = it.start(TABLE)) {
      frozen.awaitReached();
      it.run(TABLE).assertSucceeded();
      frozen.release();

      first.finish().assertSucceeded();
    }
    assertPublished();
  }

  @Test
  protected void twoWorkersCopyOnePartitionAndTheOlderWins() throws Exception {
    useLargePartitions();
    Hold older = sourceProxy.holdReply(POSTGRES_READ, 0, 400_000);
    CompletableFuture<Outcome> first = runInBackground();
    older.awaitReached();
    Hold younger = sourceProxy.holdReply(POSTGRES_READ, 0, 400_000);
    CompletableFuture<Outcome> second = runInBackground();
    younger.awaitReached();

    Hold verifying = sourceProxy.holdRequest(COUNT_SOURCE, 0);
    older.release();
    verifying.awaitReached();
    younger.release();
    second.get().assertSucceeded();
    verifying.release();

    first.get().assertSucceeded();
    assertPublished();
  }

  @Tag("slow")
  @Test
  protected void aFrozenPublisherWakesAfterItsSuccessorAndTheUsersHaveWritten() throws Exception {
    replaceOldRows();
    Hold frozen = targetProxy.holdRequest(publishStatement(), 1);
    CompletableFuture<Outcome> first = runInBackground();
    frozen.awaitReached();
    it.run(TABLE).assertSucceeded();
    target().insert(it.inTarget("t"), List.of("0, 'since'"));

    frozen.release();
    first.get().assertSucceeded();

    assertThat(it.targetRows("t")).hasSize(rows.size() + 1).contains("0|since");
  }

  @Tag("slow")
  @Test
  protected void aWorkerOfAnOlderEpochChangesNothing() throws Exception {
    Hold frozen = sourceProxy.holdRequest(COUNT_SOURCE, 0);
    CompletableFuture<Outcome> first = runInBackground();
    frozen.awaitReached();
    it.name = "other";
    it.run("name: t, where: n = 7").assertSucceeded();

    frozen.release();

    first.get().assertFailed(Reason.Superseded, "default/other");
    assertThat(it.targetRows("t")).hasSize(2);
    assertThat(it.workTables()).isEmpty();
  }

  @Tag("slow")
  @Test
  protected void theReplyToAnyStatementOfAPublishMayBeLost() throws Exception {
    source().database().execute("DELETE FROM " + it.inSource("t") + " WHERE n > 1");
    it.mode = "Replace";
    List<String> newRows = rows.stream().filter(row -> row.startsWith("1|")).toList();
    int request = 0;
    for (boolean landed = true; landed; request++) {
      String table = "t" + request;
      it.targetTable(table, "n int, s text(100)", "-1, 'old'");
      Hold hold = targetProxy.holdReply(publishStatement(), request, 0);
      String manifest = it.manifest("name: t, targetName: " + table).toString();
      CompletableFuture<Outcome> run = inBackground(() -> Outcome.ofCli("run", "-f", manifest));
      await()
          .atMost(Duration.ofMinutes(3))
          .pollInterval(Duration.ofMillis(10))
          .until(() -> hold.reached() || run.isDone());
      landed = hold.reached();
      if (landed) {
        hold.cut();
        assertThat(it.targetRows(table)).as("after request " + request).isIn(OLD_ROWS, newRows);
      }
      run.get().assertSucceeded();
      assertThat(it.targetRows(table))
          .as("at the end, cut at request " + request)
          .isEqualTo(newRows);
    }
    assertThat(request).as("requests that were cut").isGreaterThan(5);
    assertThat(it.workTables()).isEmpty();
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE %s SET s = 'y' WHERE n = 5",
        "UPDATE %s SET s = NULL WHERE n = 5",
        "DELETE FROM %s WHERE n = 5"
      })
  protected void aChangedWorkTableIsNotPublishedAndIsCopiedAfresh(String change) throws Exception {
    replaceOldRows();

    Outcome outcome =
        runChanging(() -> target().database().execute(change.formatted(it.workTables().get(0))));

    outcome.assertFailed(
        Reason.VerificationFailed,
        it.targetSchema + ".t:",
        change.startsWith("UPDATE") ? "Columns that differ: s. Unless" : "what else writes");
    assertThat(it.targetRows("t")).isEqualTo(OLD_ROWS);
    it.run(TABLE).assertSucceeded();
    assertPublished();
  }

  @Tag("slow")
  @Test
  protected void aRowAddedToTheSourceMeanwhileStopsThePublish() throws Exception {
    runChanging(() -> source().insert(it.inSource("t"), List.of("2, 'late'")))
        .assertFailed(Reason.SourceChanged, "60 rows were copied", "now has 61");

    assertThat(it.targetTables()).doesNotContain("t");
  }

  @Tag("slow")
  @Test
  protected void createChecksForRowsAgainAsItPublishes() throws Exception {
    it.targetTable("t", "n int, s text(100)");

    runChanging(() -> target().insert(it.inTarget("t"), List.of("-1, 'old'")))
        .assertFailed(Reason.TargetNotEmpty);

    assertThat(it.targetRows("t")).isEqualTo(OLD_ROWS);
  }

  @Tag("slow")
  @Test
  protected void aTableCreatedMeanwhileIsLeftAlone() throws Exception {
    it.targetTable("unrelated", "n int");

    runChanging(() -> it.targetTable("t", "n int, s text(100)", "-1, 'old'"))
        .assertFailed(Reason.TargetChanged);

    assertThat(it.targetRows("t")).isEqualTo(OLD_ROWS);
  }

  /** Runs the migration, and makes a change after the copy and before verification. */
  protected Outcome runChanging(Runnable change) throws Exception {
    Hold verifying = sourceProxy.holdRequest(COUNT_SOURCE, 0);
    CompletableFuture<Outcome> run = runInBackground();
    verifying.awaitReached();
    change.run();
    verifying.release();
    return run.get();
  }

  protected CompletableFuture<Outcome> runInBackground() {
    String manifest = it.manifest(TABLE).toString();
    return inBackground(() -> Outcome.ofCli("run", "-f", manifest));
  }

  private static CompletableFuture<Outcome> inBackground(Supplier<Outcome> run) {
    return CompletableFuture.supplyAsync(run, task -> new Thread(task).start());
  }

  /** Kills the worker at the pause. Its connection stays open, as it does when a node is lost. */
  protected void killAt(Hold moment) throws Exception {
    try (CliProcess process = it.start(TABLE)) {
      moment.awaitReached();
      process.kill();
    }
  }

  protected void replaceOldRows() {
    it.mode = "Replace";
    it.targetTable("t", "n int, s text(100)", "-1, 'old'");
  }

  protected void assertPublished() {
    assertThat(it.targetRows("t").stream().sorted().toList().equals(rows))
        .as("the target has exactly the source's rows")
        .isTrue();
    assertThat(it.workTables()).isEmpty();
  }
}
