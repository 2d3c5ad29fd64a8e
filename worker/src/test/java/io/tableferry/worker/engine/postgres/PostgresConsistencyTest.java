package io.tableferry.worker.engine.postgres;

import static io.tableferry.testkit.FaultPoints.POSTGRES_BEGIN_SNAPSHOT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tableferry.testkit.FaultProxy;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.SharedSnapshotContract;
import io.tableferry.worker.contract.TestServer;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PostgresConsistencyTest extends SharedSnapshotContract {
  private static final String HOLDERS =
      """
      FROM pg_stat_activity a WHERE application_name = 'tableferry' AND query ~ 'pg_export_snapshot|pg_blocking_pids'
        AND EXISTS (SELECT FROM pg_locks l WHERE l.pid = a.pid AND l.relation = '%s'::regclass)""";

  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  @Override
  protected long heldSnapshots() {
    return source().database().number("SELECT count(*) " + HOLDERS.formatted(it.inSource("t")));
  }

  @Override
  protected void loseSnapshot() {
    assertThat(
            source()
                .database()
                .column(
                    "SELECT pg_terminate_backend(pid, 60000) "
                        + HOLDERS.formatted(it.inSource("t"))))
        .containsExactly("t");
  }

  @ParameterizedTest
  @ValueSource(strings = {TABLE, "name: t"})
  void aReloadThatCommitsWhileTheCopyWaitsForItsLockIsNotSeenAsNoRows(String table)
      throws Exception {
    try (FaultProxy sourceProxy = new FaultProxy(it.sourceLogin.url());
        Connection reloader = source().database().connect();
        Statement reload = reloader.createStatement()) {
      it.sourceLogin = it.sourceLogin.withUrl(sourceProxy.url());
      FaultProxy.Hold starting = sourceProxy.holdRequest(POSTGRES_BEGIN_SNAPSHOT, 0);
      CompletableFuture<Outcome> run = runInBackground(table);
      starting.awaitReached();
      reloader.setAutoCommit(false);
      reload.execute(
          "TRUNCATE %1$s; INSERT INTO %1$s VALUES (1, 5), (300, 5)".formatted(it.inSource("t")));
      starting.release();
      awaitALockWaiter();
      reloader.commit();

      run.get().assertSucceeded();
    }
    assertThat(balances("t")).containsExactly(5, 5);
  }

  @Test
  void theHolderGivesWayToATruncateAndTheCopyShowsWhatCameAfter() throws Exception {
    Runnable reload = () -> write("TRUNCATE %1$s; INSERT INTO %1$s VALUES (1, 5), (300, 5)");

    runChanging(TABLE, reload).assertSucceeded();

    assertThat(balances("t")).containsExactly(5, 5);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Snapshot", "Frozen"})
  void aStricterResumeDoesNotInheritWeakerReceiptsUnproved(String stricter) throws Exception {
    it.spec.put("consistency", "PerPartition");
    killAt(afterAPartitionCommits());
    write("UPDATE %s SET v = v + n + n - 301");

    it.spec.put("consistency", stricter);

    assertPublishedWithTheTotal(it.run(TABLE), "t");
  }

  @Test
  void smallTablesOfOneWorkerShareASnapshotAndNeedNoHolder() throws Exception {
    it.sourceTable("u", "n int, v int", "1, 100");
    FaultProxy.Hold first = afterAPartitionCommits();
    CompletableFuture<Outcome> run = runInBackground("name: '*'");
    first.awaitReached();
    assertThat(heldSnapshots()).isZero();
    write("UPDATE %s SET v = 0; UPDATE " + it.inSource("u") + " SET v = 0");
    first.release();

    run.get().assertSucceeded();
    assertThat(balances("t")).containsOnly(100);
    assertThat(balances("u")).containsOnly(100);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aForeignKeyGroupShowsOneMoment(boolean snapshotLost) throws Exception {
    it.sourceTable("child", "n int", "1");
    it.targetTable("t", "n int PRIMARY KEY, v int");
    it.targetTable("child", "n int REFERENCES " + it.inTarget("t"));
    FaultProxy.Hold first = afterAPartitionCommits();
    String manifest = it.manifest(TABLE, "name: child").toString();
    CompletableFuture<Outcome> run =
        CompletableFuture.supplyAsync(
            () -> Outcome.ofCli("run", "-f", manifest), task -> new Thread(task).start());
    first.awaitReached();
    if (snapshotLost) {
      loseSnapshot();
    }
    write(
        "UPDATE %1$s SET v = 7; INSERT INTO %1$s VALUES (0, 7); INSERT INTO "
            + it.inSource("child")
            + " VALUES (0)");
    first.release();

    run.get().assertSucceeded();
    assertThat(balances("t")).containsOnly(snapshotLost ? 7 : 100);
    assertThat(it.targetRows("child")).hasSize(snapshotLost ? 2 : 1);
  }

  @Test
  void createdTablesWithAForeignKeyShowOneMomentHoweverLarge() throws Exception {
    it.sourceTable("child", "n int REFERENCES " + it.inSource("t"), "1", "2");
    FaultProxy.Hold first = afterAPartitionCommits();
    String manifest = it.manifest(TABLE, "name: child, partitioning: {count: 2}").toString();
    CompletableFuture<Outcome> run =
        CompletableFuture.supplyAsync(
            () -> Outcome.ofCli("run", "-f", manifest), task -> new Thread(task).start());
    first.awaitReached();
    write("INSERT INTO %s VALUES (0, 7); INSERT INTO " + it.inSource("child") + " VALUES (0)");
    first.release();

    run.get().assertSucceeded();

    assertThat(it.targetRows("child")).containsExactlyInAnyOrder("1", "2");
  }

  @Test
  void aConditionThatGoesByTheClockIsReadOnce() {
    it.sourceTable("due", "n int, at timestamptz");
    source()
        .database()
        .execute(
            "INSERT INTO "
                + it.inSource("due")
                + " SELECT n % 2, now() + n * interval '1 ms' FROM generate_series(1, 60000) n");

    Outcome outcome =
        it.run("name: due, where: 'at > now()', partitioning: {column: n, count: 2}")
            .assertSucceeded();

    assertThat(outcome.out()).contains("Reading it again");
  }

  private void awaitALockWaiter() {
    String waiters =
        "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = '%s'::regclass"
            .formatted(it.inSource("t"));
    await().atMost(Duration.ofMinutes(1)).until(() -> source().database().number(waiters) > 0);
  }
}
