package io.tableferry.worker.contract;

import static io.tableferry.testkit.FaultPoints.SET_COPY_STATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tableferry.testkit.FaultProxy;
import io.tableferry.worker.engine.postgres.Postgres;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a sync from PostgreSQL must do into every SQL target. */
public abstract class SyncContract extends RouteTest {
  private static final int ROWS = 1000;

  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  /**
   * Other tests share this source. A unique name keeps them from mistaking this sync's replication
   * slot for theirs.
   */
  @BeforeEach
  void aNameOfItsOwn() {
    it.name = "sync-" + UUID.randomUUID();
  }

  /** How many times the worker is killed. */
  protected int kills() {
    return 3;
  }

  protected void onSource(String... statements) {
    source()
        .database()
        .execute(
            Stream.of(statements)
                .map(sql -> sql.replace("$", it.sourceSchema))
                .toArray(String[]::new));
  }

  /**
   * Asserts that the source and the target give the same rows for a select list that both
   * understand.
   */
  protected void assertSame(String table, String columns) {
    assertThat(target().database().query("SELECT " + columns + " FROM " + it.inTarget(table)))
        .containsExactlyInAnyOrderElementsOf(
            source().database().query("SELECT " + columns + " FROM " + it.inSource(table)));
  }

  protected Outcome cutOver(String... tables) {
    return Outcome.ofCli("run", "--finish", "-f", it.manifest(tables).toString());
  }

  @Tag("slow")
  @Test
  void aBusySourceAndAWorkerThatIsKilledAgainAndAgainEndEqual() throws Exception {
    List<String> rows = IntStream.rangeClosed(1, ROWS).mapToObj(n -> n + ", 100, 'old'").toList();
    it.sourceTable("a", "n int PRIMARY KEY, v int, note text(20)", rows);
    it.sourceTable("b", "n int PRIMARY KEY, v int, note text(20)", rows);
    it.spec.put("sync", "{mode: Continuous, transactionConsistency: true}");
    String[] tables = {"name: a, partitioning: {count: 3}", "name: b"};
    String total =
        "SELECT (SELECT SUM(v) FROM %s) + (SELECT SUM(v) FROM %s)"
            .formatted(it.inTarget("a"), it.inTarget("b"));
    String state = "SELECT MAX(n) FROM " + it.inTarget("a");
    Set<String> totals = ConcurrentHashMap.newKeySet();
    Set<String> states = ConcurrentHashMap.newKeySet();
    AtomicBoolean reading = new AtomicBoolean(true);
    CompletableFuture<Void> reader =
        CompletableFuture.runAsync(
            () -> {
              await()
                  .forever()
                  .until(() -> !reading.get() || it.targetTables().containsAll(List.of("a", "b")));
              await()
                  .forever()
                  .pollInterval(Duration.ofMillis(150))
                  .until(
                      () -> {
                        totals.addAll(it.targetQuery(total));
                        states.addAll(it.targetQuery(state));
                        return !reading.get();
                      });
            },
            task -> new Thread(task).start());

    Random random = new Random(11);
    try (Traffic traffic = new Traffic(it, ROWS);
        FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      for (int kill = 0; kill < kills(); kill++) {
        // The paused connection stays open after the kill, as it does when a node is lost.
        FaultProxy.Hold moment = kill == 0 ? proxy.holdRequest(SET_COPY_STATE, 0) : null;
        int seen = states.size();
        try (CliProcess worker = it.start(tables)) {
          if (moment == null) {
            worker.awaitOutput("2 tables flowing");
            if (kill % 3 != 0) {
              // A slow worker prints that before its first batch, so wait until a batch commits.
              await().atMost(Duration.ofMinutes(2)).until(() -> states.size() > seen);
            }
            String applying = "INSERT INTO " + it.inTarget("a");
            moment =
                kill % 2 == 0
                    ? proxy.holdRequest(applying, random.nextInt(5))
                    : proxy.holdReply(applying, random.nextInt(5), 0);
          }
          moment.awaitReached();
          worker.kill();
        }
      }
      it.targetLogin = target().database();
      try (RunningCli last = new RunningCli(it.manifest(tables))) {
        last.untilOutput("2 tables flowing");
      }
    } finally {
      reading.set(false);
    }
    reader.get();
    assertThat(totals).containsExactly(String.valueOf(2 * ROWS * 100));
    assertThat(states).as("states that the reader saw").hasSizeGreaterThan(kills() / 2);

    assertThat(cutOver(tables).assertSucceeded().out()).contains("Succeeded. 2 tables", "Checksum");
    assertSame("a", "n, v, note");
    assertSame("b", "n, v, note");
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  void largeValuesKeyChangesAndTruncationArrive() throws Exception {
    it.sourceTable("page", "id int PRIMARY KEY, hits int, body text");
    it.sourceTable("log", "id int PRIMARY KEY, q int", "1, 10", "2, 20");
    onSource(
        "ALTER TABLE $.page ALTER body SET STORAGE EXTERNAL",
        "INSERT INTO $.page SELECT n, 0, repeat(n::text, 50000) FROM generate_series(1, 5) n");
    it.spec.put("sync", "{mode: Continuous}");
    try (RunningCli sync = new RunningCli(it.manifest("name: '*'"))) {
      sync.untilOutput("2 tables flowing");
      onSource(
          """
          UPDATE $.page SET hits = 1 WHERE id = 1;
          INSERT INTO $.page VALUES (6, 0, repeat('6', 50000)); UPDATE $.page SET hits = 1 WHERE id = 6;
          UPDATE $.page SET body = NULL WHERE id = 2;
          UPDATE $.page SET id = 9 WHERE id = 3; UPDATE $.page SET id = 3 WHERE id = 4; UPDATE $.page SET id = 4 WHERE id = 9;
          DELETE FROM $.page WHERE id = 5;
          UPDATE $.log SET q = 11; TRUNCATE $.log; INSERT INTO $.log VALUES (1, 13), (3, 30); UPDATE $.log SET q = 14 WHERE id = 1""");
      sync.until(() -> assertThat(it.targetRows("log")).containsExactlyInAnyOrder("1|14", "3|30"));
      assertSame("page", "id, hits, body");
    }
    cutOver("name: '*'").assertSucceeded();
  }
}
