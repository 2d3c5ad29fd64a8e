package io.tableferry.worker.engine.synapse;

import static io.tableferry.testkit.FaultPoints.CLAIM_BLOB;
import static io.tableferry.testkit.FaultPoints.POSTGRES_READ;
import static io.tableferry.testkit.FaultPoints.REPLACE_PROOF;
import static io.tableferry.testkit.FaultPoints.SET_COPY_STATE;
import static io.tableferry.testkit.FaultPoints.STORE_PLAN;
import static io.tableferry.testkit.FaultPoints.SYNAPSE_FENCE;
import static io.tableferry.testkit.FaultPoints.SYNAPSE_SWITCH;
import static io.tableferry.testkit.FaultPoints.WAREHOUSE_LOAD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.FaultProxy.Hold;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.worker.contract.FaultContract;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.TestServer;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The crash points of the staged copy and the Synapse publish in
 * docs/internals/publish-protocols.md.
 */
class SynapseFaultTest extends FaultContract {
  private static final List<String> FEW_ROWS = List.of("1|new", "1|new");

  private String container;
  private FaultProxy blobProxy;

  @Override
  protected TestServer target() {
    return Pool.standIn();
  }

  @Override
  protected Hold beforeAPartitionCommits() {
    return blobProxy.holdRequest(CLAIM_BLOB, 0);
  }

  @Override
  protected Hold afterAPartitionCommits() {
    return blobProxy.holdReply(CLAIM_BLOB, 0, 0);
  }

  @BeforeEach
  void putProxyBeforeStorage() {
    it.targetOptions = ", method: CopyInto";
    container = it.staging.url();
    blobProxy = new FaultProxy(container);
    it.staging = new TestServer.Staging(blobProxy.url(), it.staging.secret());
  }

  @AfterEach
  void closeProxy() throws IOException {
    blobProxy.close();
  }

  @Override
  protected void assertPublished() {
    super.assertPublished();
    assertNothingIsLeft();
  }

  private void assertNothingIsLeft() {
    assertThat(it.workTables()).isEmpty();
    assertThat(Azurite.shared().blobs(container)).isEmpty();
  }

  /** Makes the table quick to copy, and returns the rows that a publish should show. */
  private List<String> arrange(String kind) {
    source().database().execute("TRUNCATE " + it.inSource("t"));
    switch (kind) {
      case "new" -> {}
      case "empty" -> it.targetTable("t", "n int, s text(100)");
      default -> replaceOldRows();
    }
    if (kind.equals("replace with nothing")) {
      it.targetOptions += ", allow: [EmptySource]";
      return List.of();
    }
    source().insert(it.inSource("t"), List.of("1, 'new'", "1, 'new'"));
    return FEW_ROWS;
  }

  private void userWrites() {
    target().insert(it.inTarget("t"), List.of("0, 'since'"));
  }

  private void assertHoldsUsersRowAnd(List<String> rows) {
    assertThat(it.targetRows("t"))
        .containsExactlyInAnyOrderElementsOf(
            Stream.concat(rows.stream(), Stream.of("0|since")).toList());
    assertNothingIsLeft();
  }

  @Test
  void aClaimThatIsRefusedBecauseOfItsOwnSuccessKeepsItsFiles() throws Exception {
    Hold claimed = afterAPartitionCommits();
    CompletableFuture<Outcome> run = runInBackground();
    claimed.awaitReached();
    claimed.cut();

    assertThat(run.get().assertSucceeded().out()).doesNotContain("Trying again");

    assertThat(blobProxy.timesSent(CLAIM_BLOB)).as("three claims, one of them twice").isEqualTo(4);
    assertPublished();
  }

  @Tag("slow")
  @Test
  void filesThatWereNeverClaimedAreNotLoaded() throws Exception {
    killAt(beforeAPartitionCommits());
    assertThat(Azurite.shared().blobs(container)).singleElement().asString().endsWith(".parquet");

    it.run(TABLE).assertSucceeded();

    assertPublished();
  }

  @Tag("slow")
  @Test
  void aLostFileStopsTheLoadWithoutShowingTheSasAndIsCopiedAgain() throws Exception {
    List<String> rows = arrange("replace");
    Hold loading = targetProxy.holdRequest(WAREHOUSE_LOAD, 0);
    CompletableFuture<Outcome> run = runInBackground();
    loading.awaitReached();
    Azurite.shared().blobs(container).stream()
        .filter(name -> name.endsWith(".parquet"))
        .forEach(name -> Azurite.shared().delete(container + "/" + name));
    loading.release();

    assertThat(
            run.get()
                .assertFailed(Reason.StatementFailed, "COPY INTO failed", "status 404", "sig=***")
                .toString())
        .doesNotContainPattern("sig=[^*]");
    assertThat(it.targetRows("t")).isEqualTo(OLD_ROWS);

    it.run(TABLE).assertSucceeded();
    assertThat(it.targetRows("t")).isEqualTo(rows);
    assertNothingIsLeft();
  }

  /** The number is of requests after the one with the text. */
  @Tag("slow")
  @ParameterizedTest(name = "{0}: {1} + {2}")
  @CsvSource({
    "new, " + WAREHOUSE_LOAD + ", 0",
    "new, " + SET_COPY_STATE + ", 0",
    "replace, " + SET_COPY_STATE + ", 0",
    "replace, " + SET_COPY_STATE + ", 2",
    "replace with nothing, " + SET_COPY_STATE + ", 0"
  })
  void killedAfter(String kind, String statement, int later) throws Exception {
    List<String> rows = arrange(kind);
    killAt(targetProxy.holdReply(statement, later, 0));

    it.run(TABLE).assertSucceeded();

    assertThat(it.targetRows("t")).isEqualTo(rows);
    assertThat(sourceProxy.timesSent(POSTGRES_READ)).isEqualTo(3);
    assertNothingIsLeft();
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(strings = {"new", "empty", "replace", "replace with nothing"})
  void killedBetweenTheSwitchAndItsRecordWhileUsersWrite(String kind) throws Exception {
    List<String> rows = arrange(kind);
    killAt(targetProxy.holdReply(publishStatement(), 1, 0));
    userWrites();

    it.run(TABLE).assertSucceeded();

    assertHoldsUsersRowAnd(rows);
  }

  @Tag("slow")
  @Test
  void killedWhileRecoveringAndAgainWhileCleaningUp() throws Exception {
    List<String> rows = arrange("replace");
    killAt(targetProxy.holdReply(SYNAPSE_SWITCH, 0, 0));
    userWrites();
    killAt(targetProxy.holdReply(SYNAPSE_FENCE, 0, 0));
    killAt(
        blobProxy.holdReply(
            "DELETE /" + URI.create(container).getPath().substring(1) + "/tableferry-" + nonce(),
            0,
            0));

    it.run(TABLE).assertSucceeded();

    assertHoldsUsersRowAnd(rows);
  }

  private String nonce() {
    return Azurite.shared().blobs(container).get(0).substring("tableferry-".length(), 20);
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(strings = {"new", "empty", "replace with nothing"})
  void aPublisherFrozenAtItsSwitchWakesAfterItsSuccessorAndTheUsers(String kind) throws Exception {
    List<String> rows = arrange(kind);
    Hold frozen = targetProxy.holdRequest(publishStatement(), 1);
    CompletableFuture<Outcome> first = runInBackground();
    frozen.awaitReached();
    it.run(TABLE).assertSucceeded();
    userWrites();

    frozen.release();

    first.get().assertSucceeded();
    assertHoldsUsersRowAnd(rows);
  }

  @Tag("slow")
  @Test
  void aPublisherFrozenAtAnyStatementChangesNothingWhenItWakes() throws Exception {
    List<String> rows = arrange("replace");
    int request = 0;
    for (boolean landed = true; landed; request++) {
      it.spec.put("runId", "run" + request);
      // The first statement of a publisher that makes anything.
      Hold frozen =
          targetProxy.holdRequest("CREATE TABLE [" + it.ledgerSchema + "].[_tableferry_", request);
      CompletableFuture<Outcome> first = runInBackground();
      await()
          .atMost(Duration.ofMinutes(3))
          .pollInterval(Duration.ofMillis(10))
          .until(() -> frozen.reached() || first.isDone());
      landed = frozen.reached();
      it.run(TABLE).assertSucceeded();
      userWrites();

      frozen.release();

      first.get().assertSucceeded();
      assertHoldsUsersRowAnd(rows);
    }
    assertThat(request).as("requests at which it froze").isGreaterThan(15);
  }

  @Tag("slow")
  @Test
  void aFrozenRecoveryCannotUndoALaterAttempt() throws Exception {
    List<String> rows = arrange("replace");
    killAt(targetProxy.holdReply(publishStatement(), 0, 0));
    Hold settler = targetProxy.holdRequest(REPLACE_PROOF, 0);
    CompletableFuture<Outcome> first = runInBackground();
    settler.awaitReached();
    Hold switched = targetProxy.holdReply(SYNAPSE_SWITCH, 0, 0);
    CompletableFuture<Outcome> second = runInBackground();
    switched.awaitReached();
    userWrites();

    settler.release();
    first.get().assertSucceeded();
    switched.release();
    second.get().assertSucceeded();

    assertHoldsUsersRowAnd(rows);
  }

  @Tag("slow")
  @Test
  void aSessionThatTheUserMayNotEndIsNamedInTheLog() throws Exception {
    useLargePartitions();
    it.targetLogin =
        TdsServer.shared()
            .newReader(
                it.targetLogin, "CREATE TABLE", "ADMINISTER DATABASE BULK OPERATIONS", "db_owner");
    source()
        .database()
        .execute("ALTER TABLE " + it.inSource("t") + " ALTER s TYPE text USING repeat(s, 5)");
    Hold frozen = targetProxy.holdReply("DATALENGTH([s])", 0, 100_000);
    CompletableFuture<Outcome> first = runInBackground();
    frozen.awaitReached();
    Hold refusal = targetProxy.holdReply("KILL 'SID", 0, 0);
    CompletableFuture<Outcome> second = runInBackground();
    refusal.awaitReached();
    refusal.release();
    frozen.release();

    assertThat(second.get().assertSucceeded().out()).contains("Could not end session SID");
    first.get().assertSucceeded();
  }

  @Tag("slow")
  @Test
  void aPublisherThatFrozeWhileReadingItsWorkTableIsEnded() throws Exception {
    useLargePartitions();
    // More rows than the sockets between them hold, so that the statement keeps running.
    source()
        .database()
        .execute("ALTER TABLE " + it.inSource("t") + " ALTER s TYPE text USING repeat(s, 5)");
    Hold frozen = targetProxy.holdReply("DATALENGTH([s])", 0, 100_000);
    CompletableFuture<Outcome> first = runInBackground();
    frozen.awaitReached();
    assertThat(it.targetQuery("SELECT session_id FROM sys.dm_pdw_exec_requests")).hasSize(1);

    it.run(TABLE).assertSucceeded();
    assertNothingIsLeft();

    frozen.release();
    first.get().assertSucceeded();
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({"empty, TargetNotEmpty", "new, TargetChanged"})
  void createKeepsRowsThatArriveAfterItsLastCheck(String kind, Reason reason) throws Exception {
    arrange(kind);
    Hold switching = targetProxy.holdRequest(publishStatement(), 1);
    CompletableFuture<Outcome> run = runInBackground();
    switching.awaitReached();
    if (kind.equals("new")) {
      target().createTable(it.inTarget("t"), "n int, s nvarchar(100)");
    }
    userWrites();

    switching.release();

    run.get().assertFailed(reason);
    assertThat(it.targetRows("t")).containsExactly("0|since");
    assertThat(it.workTables()).isEmpty();
  }

  @Tag("slow")
  @Test
  void anotherTableIsNotTakenForAWorkTableThatWasDropped() throws Exception {
    arrange("new");
    killAt(targetProxy.holdReply(publishStatement(), 0, 0));
    target().database().execute("DROP TABLE " + it.workTables().get(0));
    target().createTable(it.inTarget("t"), "n int, s nvarchar(100)");
    userWrites();

    it.run(TABLE).assertFailed(Reason.TargetNotEmpty);
  }

  @Tag("slow")
  @Test
  void aSwitchWhoseWorkTableWasDroppedIsNotGuessedAt() throws Exception {
    List<String> rows = arrange("replace");
    killAt(targetProxy.holdReply(publishStatement(), 0, 0));
    target().database().execute("DROP TABLE " + it.workTables().get(0));

    it.run(TABLE).assertFailed(Reason.TargetChanged, "old rows or the new");
    assertThat(it.targetRows("t")).isEqualTo(OLD_ROWS);

    it.run(TABLE).assertSucceeded();
    assertThat(it.targetRows("t")).isEqualTo(rows);
  }

  @Tag("slow")
  @Test
  void aNewRunRemovesWhatTheLastPublisherLeft() throws Exception {
    arrange("replace");
    killAt(targetProxy.holdReply(publishStatement(), 2, 0));
    it.spec.put("runId", "second");

    it.run(TABLE).assertSucceeded();

    assertNothingIsLeft();
  }

  @Tag("slow")
  @Test
  void aPlannerFrozenAsItStartsACopyBlocksNobodyAndAddsNoSecondOne() throws Exception {
    arrange("new");
    Hold frozen = targetProxy.holdRequest(STORE_PLAN, 0);
    CompletableFuture<Outcome> first = runInBackground();
    frozen.awaitReached();
    it.run(TABLE).assertSucceeded();

    frozen.release();

    first.get().assertSucceeded();
    assertThat(it.targetQuery("SELECT copy_state FROM " + it.ledgerSchema + ".copies"))
        .containsExactly("Published");
  }
}
