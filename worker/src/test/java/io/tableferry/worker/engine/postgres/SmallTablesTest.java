package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.testkit.Database;
import io.tableferry.testkit.FaultPoints;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.db2.Db2;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Small tables share their transactions and requests, but not their failures. */
@Tag("slow")
class SmallTablesTest {
  private static final int TABLES = 8;

  @TempDir Path folder;
  private Scenario it;

  @BeforeEach
  void createScenario() {
    it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
  }

  @Test
  void aFurtherTableCostsFewRequests() {
    createTables(9);
    long few = requestsAfterPlanning();
    it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    createTables(17);
    long more = requestsAfterPlanning();

    // Each table has its read, its load, a check of its snapshot, and its read-back.
    assertThat(more - few).isLessThanOrEqualTo(8 * 5);
    assertWhole(17);
    assertThat(
            it.targetQuery(
                "SELECT nextval(pg_get_serial_sequence('" + it.inTarget("t16") + "', 'id'))"))
        .containsExactly("3");
  }

  @Test
  void aTableThatFailsItsBatchFailsAlone() throws Exception {
    createTables(TABLES);
    it.sourceTable("u", "n int", "1");
    try (FaultProxy proxy = proxyBeforeTarget()) {
      FaultProxy.Hold verifying = proxy.holdRequest(FaultPoints.POSTGRES_READ_BACK, 0);
      CompletableFuture<Outcome> run = CompletableFuture.supplyAsync(() -> it.run("name: '*'"));
      verifying.awaitReached();
      String work =
          it.targetQuery(
                  "SELECT attrelid::regclass FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE attname = 'n' AND relnamespace = '%s'::regnamespace"
                      .formatted(it.targetSchema))
              .get(0);
      it.target.database().execute("UPDATE " + work + " SET n = 2");
      verifying.release();

      Outcome outcome = run.get();
      assertThat(outcome.exitCode()).isNotZero();
      assertThat(outcome.toString()).contains("differ from those read from the source");
      assertThat(outcome.toString().split("Published " + it.targetSchema, -1)).hasSize(TABLES + 1);
    }
    assertThat(it.targetTables()).contains("t0", "t7").doesNotContain("u");
  }

  @Test
  void aLostReplyToEachBatchDoesNothingTwice() throws Exception {
    createTables(TABLES);
    try (FaultProxy proxy = proxyBeforeTarget()) {
      Set<FaultProxy.Line> ending = ConcurrentHashMap.newKeySet();
      AtomicInteger lost = new AtomicInteger();
      proxy.tap(
          passage -> {
            if (passage.request() && passage.mentions("pg_advisory_xact_lock_shared")) {
              ending.add(passage.line());
            } else if (!passage.request()
                && passage.mentions("COMMIT")
                && ending.remove(passage.line())) {
              lost.incrementAndGet();
              passage.line().cut();
            }
          });

      assertThat(it.run("name: '*'").assertSucceeded().out()).contains("8 tables, 16 rows");
      assertThat(lost)
          .as("begin, copy, verify, two publishes and the keys")
          .hasValueGreaterThanOrEqualTo(4);
    }
    assertWhole(TABLES);
  }

  @Test
  void aWorkerOnOneTableEndsAFrozenBatch() throws Exception {
    createTables(TABLES);
    Database direct = it.targetLogin;
    try (FaultProxy proxy = proxyBeforeTarget()) {
      FaultProxy.Hold frozen = proxy.holdRequest(FaultPoints.STORE_RECEIPT, 1);
      Path manifest = it.manifest("name: '*'");
      CompletableFuture<Outcome> first =
          CompletableFuture.supplyAsync(() -> Outcome.ofCli("run", "-f", manifest.toString()));
      frozen.awaitReached();
      String batch =
          "SELECT pid FROM pg_locks JOIN pg_class c ON c.oid = relation WHERE mode = 'RowExclusiveLock' AND relnamespace = '%s'::regnamespace"
              .formatted(it.targetSchema);
      List<String> holders = it.targetQuery(batch);
      assertThat(holders).hasSize(TABLES);

      it.targetLogin = direct;
      it.run("name: t0").assertSucceeded();

      // The first run may by now be copying again, in a new session.
      assertThat(it.targetQuery("SELECT pid FROM pg_stat_activity"))
          .doesNotContainAnyElementsOf(holders);
      frozen.cut();
      first.get().assertSucceeded();
    }
    assertWhole(TABLES);
  }

  @Test
  void aBatchOfForeignKeysLocksNoTableThatExisted() throws Exception {
    createTables(TABLES);
    it.sourceTable("old", "id int PRIMARY KEY", "1");
    it.sourceTable("child", "id int REFERENCES " + it.inSource("old"), "1");
    it.targetTable("old", "id int PRIMARY KEY");
    Set<String> lockedByBatch = ConcurrentHashMap.newKeySet();
    try (FaultProxy proxy = proxyBeforeTarget()) {
      proxy.tap(
          passage -> {
            for (String table : List.of("old", "t0")) {
              if (passage.mentions(it.inTarget(table) + " IN SHARE ROW EXCLUSIVE MODE NOWAIT")) {
                lockedByBatch.add(table);
              }
            }
          });
      it.run("name: '*'").assertSucceeded();
    }
    assertThat(lockedByBatch).containsExactly("t0");
    assertThat(
            it.targetQuery(
                "SELECT convalidated FROM pg_constraint WHERE confrelid = '%s'::regclass"
                    .formatted(it.inTarget("old"))))
        .containsExactly("t");
  }

  @Test
  void tablesOfOtherEnginesAreBatchedToo() {
    for (TestServer source : List.<TestServer>of(SqlServer.SERVER, Db2.SERVER)) {
      it = new Scenario(source, Postgres.SERVER, folder);
      for (int n = 0; n < TABLES; n++) {
        it.sourceTable("t" + n, "id int NOT NULL PRIMARY KEY, v int", "1, " + n, "2, NULL");
      }
      Outcome run = Outcome.ofCli("run", "--debug", "-f", it.manifest("name: '*'").toString());
      assertThat(run.exitCode()).as(run.out()).isZero();
      assertThat(run.err())
          .contains("pg_advisory_xact_lock_shared")
          .doesNotContain("internal error");
      for (int n = 0; n < TABLES; n++) {
        assertThat(it.targetRows("t" + n)).containsExactlyInAnyOrder("1|" + n, "2|<null>");
      }
    }
  }

  @Test
  void aSyncBeginsWithBatches() throws Exception {
    createTables(10);
    it.name = "sync-" + UUID.randomUUID();
    it.spec.put("sync", "{mode: Continuous}");
    Path manifest = it.manifest("name: '*'");
    try (RunningCli sync = new RunningCli(manifest)) {
      sync.untilOutput("10 tables flowing");
    }
    it.source.database().execute("UPDATE " + it.inSource("t9") + " SET note = note");

    Outcome.ofCli("run", "--finish", "-f", manifest.toString()).assertSucceeded();
    assertWhole(10);
  }

  private FaultProxy proxyBeforeTarget() {
    FaultProxy proxy = new FaultProxy(it.targetLogin.url());
    it.targetLogin = it.targetLogin.withUrl(proxy.url());
    return proxy;
  }

  /** Each table has two rows, an identity, two indexes, and a foreign key. */
  private void createTables(int count) {
    it.source
        .database()
        .execute(
            IntStream.range(0, count)
                .mapToObj(
                    n ->
                        """
                        CREATE TABLE %1$s (id int GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, parent int REFERENCES %2$s, note text CHECK (note <> ';'));
                        CREATE INDEX ON %1$s (note); INSERT INTO %1$s (parent, note) VALUES (1, 'a%3$d'), (1, NULL)"""
                            .formatted(it.inSource("t" + n), it.inSource("t" + n / 2 * 2), n))
                .toArray(String[]::new));
  }

  /** Counts from the first write of a copy on, since planning has a test of its own. */
  private long requestsAfterPlanning() {
    Outcome run = Outcome.ofCli("run", "--debug", "-f", it.manifest("name: '*'").toString());
    assertThat(run.exitCode()).as(run.out()).isZero();
    assertThat(run.err()).doesNotContain(": failed, ", "internal error");
    return run.err()
        .lines()
        .dropWhile(line -> !line.contains(FaultPoints.STORE_PLAN))
        .filter(line -> line.contains(": done, "))
        .count();
  }

  private void assertWhole(int tables) {
    assertThat(it.targetTables()).hasSize(tables);
    for (int n = 0; n < tables; n++) {
      assertThat(it.targetRows("t" + n)).containsExactlyInAnyOrder("1|1|a" + n, "2|1|<null>");
    }
    assertThat(
            it.targetQuery(
                "SELECT contype, count(*) FROM pg_constraint WHERE connamespace = '%s'::regnamespace AND convalidated AND contype IN ('c', 'f', 'p') GROUP BY 1 ORDER BY 1"
                    .formatted(it.targetSchema)))
        .isEqualTo(List.of("c|" + tables, "f|" + tables, "p|" + tables));
  }
}
