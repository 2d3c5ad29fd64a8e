package io.tableferry.worker.engine.synapse;

import static io.tableferry.testkit.FaultPoints.CLAIM_BLOB;
import static io.tableferry.testkit.FaultPoints.SET_COPY_STATE;
import static io.tableferry.testkit.FaultPoints.STORE_PLAN;
import static io.tableferry.testkit.FaultPoints.SYNAPSE_COMBINE_PARTITIONS;
import static io.tableferry.testkit.FaultPoints.SYNAPSE_CREATE_CREDENTIAL;
import static io.tableferry.testkit.FaultPoints.SYNAPSE_CTAS;
import static io.tableferry.testkit.FaultPoints.SYNAPSE_FIRST_ROWS_TABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tableferry.api.LoadMethod;
import io.tableferry.contract.Reason;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.FaultProxy.Hold;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.testkit.tds.synapse.Synapse;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RouteTest;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import java.io.IOException;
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
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.EnumSource.Mode;

/** The crash points of each load method in docs/internals/publish-protocols.md. */
@Tag("slow")
class LoadFaultTest extends RouteTest {
  private static final Pool POOL = Pool.newStandInForEverything();
  private static final String TWO_PARTS =
      "name: t, partitioning: {column: n, count: 2, lowerBound: 1, upperBound: 2}";
  private static final List<String> OLD = List.of("-1");
  private static final List<String> NEW = List.of("1", "2", "2");

  private FaultProxy proxy;

  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  @Override
  protected TestServer target() {
    return POOL;
  }

  @BeforeEach
  void putProxyBetween() {
    proxy = new FaultProxy(it.targetLogin.url());
    it.targetLogin = it.targetLogin.withUrl(proxy.url());
    it.spec.put("parallelism", "1");
    it.spec.put("consistency", "Frozen");
    it.sourceTable("t", "n smallint", NEW);
  }

  @AfterEach
  void closeProxy() throws IOException {
    proxy.close();
  }

  private CompletableFuture<Outcome> inBackground(String table) {
    String manifest = it.manifest(table).toString();
    return CompletableFuture.supplyAsync(
        () -> Outcome.ofCli("run", "-f", manifest), task -> new Thread(task).start());
  }

  /**
   * Until it is released, a worker that is held is as good as killed. Then it is a second
   * publisher, and the worst one: it knows nothing of the first. The statements of a switch are the
   * same for all methods, and {@link SynapseFaultTest} stops at each of those.
   */
  @ParameterizedTest(name = "{0} {1} from {2}")
  @CsvSource({
    "PolyBase, Replace, " + SYNAPSE_CREATE_CREDENTIAL + ", 10",
    "Ctas, Replace, " + SYNAPSE_CTAS + ", 2",
    "BulkInsert, Replace, " + SYNAPSE_FIRST_ROWS_TABLE + ", 6",
    "BulkInsert, Append, " + SYNAPSE_COMBINE_PARTITIONS + ", 4",
    "BulkInsert, Append, " + SET_COPY_STATE + ", 99"
  })
  void aWorkerStopsAtEachStatementAndWakesAfterItsSuccessor(
      LoadMethod method, String mode, String from, int atMost) throws Exception {
    it.targetOptions = ", method: " + method;
    it.mode = mode;
    it.targetTable("t", "n smallint");
    List<String> published =
        mode.equals("Append") ? Stream.concat(OLD.stream(), NEW.stream()).toList() : NEW;
    int request = 0;
    for (boolean landed = true; landed && request < atMost; request++) {
      POOL.database()
          .execute(
              "DELETE FROM " + it.inTarget("t"),
              "INSERT INTO " + it.inTarget("t") + " VALUES (-1)");
      it.spec.put("runId", "run" + request);
      // A kill at a look into the catalog leaves what a kill at the next statement does.
      Hold held = proxy.holdRequest(from, request).notCounting("sys.");
      CompletableFuture<Outcome> first = inBackground("name: t");
      await()
          .atMost(Duration.ofMinutes(3))
          .pollInterval(Duration.ofMillis(5))
          .until(() -> held.reached() || first.isDone());
      landed = held.reached();
      assertThat(landed || request > 0).as("the first statement came").isTrue();
      assertThat(rows()).as("stopped at " + request).isIn(OLD, published);

      it.run("name: t").assertSucceeded();
      assertThat(rows()).as("succeeded at " + request).isEqualTo(published);
      assertThat(Pool.leftovers(it)).as("left at " + request).isEmpty();

      POOL.insert(it.inTarget("t"), List.of("9"));
      held.release();
      first.get().assertSucceeded();
      assertThat(rows())
          .as("woken at " + request)
          .hasSize(published.size() + 1)
          .containsAll(published)
          .contains("9");
      assertThat(Pool.leftovers(it)).as("left after waking at " + request).isEmpty();
    }
    assertThat(request)
        .as("statements at which it stopped")
        .isGreaterThanOrEqualTo(Math.min(atMost, 6));
  }

  private List<String> rows() {
    return it.targetRows("t").stream().sorted().toList();
  }

  @Test
  void aBulkLoadFrozenInMidBatchIsEndedAndItsRowsDoNotCount() throws Exception {
    source()
        .database()
        .execute(
            "CREATE TABLE "
                + it.inSource("big")
                + " AS SELECT n, CASE WHEN n = 2999 THEN 'hold here' ELSE repeat('x', 1000) END AS s FROM generate_series(1, 3000) n");
    it.staging = null;
    Hold frozen = proxy.holdRequest("hold here", 0);
    CompletableFuture<Outcome> first = inBackground("name: big");
    frozen.awaitReached();
    it.run("name: big").assertSucceeded();
    assertThat(it.workTables()).isEmpty();
    frozen.release();
    first.get().assertSucceeded();
    assertThat(it.targetQuery("SELECT COUNT(*) FROM " + it.inTarget("big")))
        .containsExactly("3000");
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  void aComparisonRejectsTheSameWideRowsAsCopyInto() {
    it.sourceTable("wide", "n int, s text", "1, 'x'", "2, repeat('x', 600000)");
    it.spec.put("maxRejectedRows", "1");
    it.targetOptions = ", method: CopyInto";

    assertThat(it.run("name: wide").assertSucceeded().out()).contains("1 rejected");
    assertThat(it.targetRows("wide")).containsExactly("1|x");
    Outcome.ofCli("verify", "-f", it.manifest("name: wide").toString()).assertSucceeded();
  }

  private void rewritePlan(String pattern, String replacement) {
    String copies = it.ledgerSchema + ".copies";
    String plan = it.targetQuery("SELECT table_plan FROM " + copies).get(0);
    assertThat(plan).containsPattern(pattern);
    POOL.database()
        .execute(
            "UPDATE "
                + copies
                + " SET table_plan = N'"
                + plan.replaceFirst(pattern, replacement).replace("'", "''")
                + "'");
  }

  @Test
  void polyBaseReadsNoFileOfAFailedAttempt() throws Exception {
    it.targetOptions = ", method: PolyBase";
    String container = it.staging.url();
    try (FaultProxy storage = new FaultProxy(container)) {
      it.staging = new TestServer.Staging(storage.url(), it.staging.secret());
      Hold unclaimed = storage.holdRequest(CLAIM_BLOB, 0);
      CompletableFuture<Outcome> first = inBackground("name: t");
      unclaimed.awaitReached();
      assertThat(Azurite.shared().blobs(container)).singleElement().asString().endsWith(".parquet");
      it.run("name: t").assertSucceeded();
      unclaimed.release();
      first.get().assertSucceeded();
    }
    assertThat(rows()).isEqualTo(NEW);
  }

  @Test
  void aPoolWhoseIdentityMayNotReadKeepsNoCredential() {
    it.targetLogin =
        TdsServer.shared().newDatabase(new Synapse(false, () -> Azurite.shared().sasToken("w")));
    it.targetLogin.execute("CREATE MASTER KEY");
    it.targetOptions = ", method: Ctas";
    it.run("name: t")
        .assertFailed(Reason.StatementFailed, "PolyBase failed", "Storage Blob Data Contributor");
    assertThat(it.targetLogin.column("SELECT name FROM sys.database_scoped_credentials")).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(
      value = LoadMethod.class,
      names = {"Auto", "Ctas"},
      mode = Mode.EXCLUDE)
  void aCopyOverTheTransactionCapIsGatheredInRounds(LoadMethod method) throws Exception {
    it.targetOptions = ", method: " + method;
    Hold planned = proxy.holdReply(STORE_PLAN, 0, 0);
    CompletableFuture<Outcome> run = inBackground(TWO_PARTS);
    planned.awaitReached();
    rewritePlan("\"estimatedBytes\":\\d+", "\"estimatedBytes\":300000000000");
    planned.release();
    run.get().assertSucceeded();
    assertThat(proxy.timesSent("INSERT INTO [" + it.targetSchema + "]")).isEqualTo(2);
    assertThat(rows()).isEqualTo(NEW);
    assertThat(Pool.leftovers(it)).isEmpty();
  }
}
