package io.tableferry.worker.contract;

import static io.tableferry.testkit.FaultPoints.POSTGRES_LOAD;
import static io.tableferry.testkit.FaultPoints.POSTGRES_READ_BACK;
import static io.tableferry.testkit.FaultPoints.POSTGRES_VALIDATE_CONSTRAINT;
import static io.tableferry.testkit.FaultPoints.STORE_PLAN;
import static io.tableferry.testkit.FaultPoints.STORE_RECEIPT;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.FaultProxy.Passage;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The publish step shares the work on a foreign-key group's large tables among threads. */
@Tag("slow")
class ParallelPublishTest {
  private static final int ROWS = 5_000;
  private static final String PARENT =
      "name: t, partitioning: {column: n, count: 4, lowerBound: 1, upperBound: 5000}";
  private static final String CHILDREN = "name: 'child*'";

  @TempDir Path folder;
  private Scenario it;
  private FaultProxy proxy;
  private final List<FaultProxy.Tap> taps = new CopyOnWriteArrayList<>();
  private final List<String> cameAlone = new CopyOnWriteArrayList<>();

  private void group(TestServer source, String... children) {
    it = new Scenario(source, Postgres.SERVER, folder);
    it.spec.put("parallelism", "2");
    List<String> rows = Scenario.numbers(1, ROWS).stream().map(n -> n + ", 1").toList();
    it.sourceTable("t", "n int NOT NULL PRIMARY KEY, v int", rows);
    for (String child : children) {
      it.sourceTable(
          child, "n int NOT NULL PRIMARY KEY, v int REFERENCES " + it.inSource("t") + " (n)", rows);
    }
    proxy = new FaultProxy(it.targetLogin);
    it.targetLogin = it.targetLogin.withUrl(proxy.url());
    proxy.tap(
        passage -> {
          for (FaultProxy.Tap tap : taps) {
            tap.see(passage);
          }
        });
  }

  @AfterEach
  void closeProxy() throws IOException {
    proxy.close();
  }

  private void onRequest(List<String> texts, FaultProxy.Tap tap) {
    taps.add(
        passage -> {
          if (passage.request() && texts.stream().allMatch(passage::mentions)) {
            tap.see(passage);
          }
        });
  }

  private void once(List<String> texts, Consumer<Passage> action) {
    AtomicBoolean first = new AtomicBoolean(true);
    onRequest(
        texts,
        passage -> {
          if (first.getAndSet(false)) {
            action.accept(passage);
          }
        });
  }

  /** Holds the first request with these texts until another connection has sent one too. */
  private CountDownLatch twoAtOnce(String... texts) {
    CountDownLatch both = new CountDownLatch(2);
    onRequest(
        List.of(texts),
        passage -> {
          both.countDown();
          if (!both.await(1, TimeUnit.MINUTES)) {
            cameAlone.add(texts[0]);
          }
        });
    return both;
  }

  private void change(String table) {
    it.source.database().execute("UPDATE " + it.inSource(table) + " SET v = 2 WHERE n = 1");
  }

  /** For each published table in the order of their names: its epoch and its number of receipts. */
  private List<String> published() {
    return it.targetQuery(
        """
        SELECT epoch, count(*) FROM %1$s.copies JOIN %1$s.receipts USING (table_key, epoch)
        WHERE copy_state = 'Published' GROUP BY table_plan, epoch
        ORDER BY table_plan::json -> 'target' ->> 'name'"""
            .formatted(it.ledgerSchema));
  }

  @Test
  void readBacksIndexesStatisticsAndForeignKeysRunSideBySide() {
    group(Postgres.SERVER, "child1", "child2");
    List<CountDownLatch> stages =
        Stream.of(
                POSTGRES_READ_BACK, "_pkey\" PRIMARY KEY", "ANALYZE", POSTGRES_VALIDATE_CONSTRAINT)
            .map(this::twoAtOnce)
            .toList();
    AtomicInteger readBacks = new AtomicInteger();
    onRequest(List.of(POSTGRES_READ_BACK), passage -> readBacks.incrementAndGet());

    it.run(PARENT, CHILDREN).assertSucceeded();

    assertThat(stages).allMatch(both -> both.getCount() == 0);
    assertThat(cameAlone).isEmpty();
    assertThat(readBacks).hasValue(3);
    assertThat(
            it.targetQuery(
                "SELECT contype FROM pg_constraint WHERE convalidated AND connamespace = '%s'::regnamespace"
                    .formatted(it.targetSchema)))
        .containsExactlyInAnyOrder("p", "p", "p", "f", "f");
  }

  @Test
  void whatAThreadFindsStopsTheGroup() {
    group(Postgres.SERVER, "child1", "child2");
    once(
        List.of(POSTGRES_READ_BACK),
        passage ->
            it.workTables().stream()
                .filter(table -> passage.mentions(table))
                .forEach(table -> it.target.database().execute("UPDATE " + table + " SET n = 1")));
    it.run(PARENT, CHILDREN).assertFailed(Reason.VerificationFailed, "none of them is published");
    assertThat(it.targetTables()).doesNotContain("t", "child1", "child2");

    once(
        List.of("ANALYZE"),
        passage ->
            it.target.database().execute("DELETE FROM " + it.inTarget("t") + " WHERE n = 1"));
    it.run(PARENT, CHILDREN).assertFailed(Reason.ValueDoesNotFit, "some rows have no parent");
    assertThat(
            it.targetQuery(
                "SELECT conname FROM pg_constraint WHERE contype = 'f' AND connamespace = '%s'::regnamespace"
                    .formatted(it.targetSchema)))
        .isEmpty();
  }

  @Test
  void afterALostSnapshotOnlyTheTablesThatDifferAreCopiedAgainAndInParallel() {
    group(Postgres.SERVER, "child1", "child2");
    // Both workers are in the first snapshot when it ends, and their tables are read in the next.
    twoAtOnce(POSTGRES_LOAD);
    CountDownLatch changed = new CountDownLatch(1);
    once(
        List.of(POSTGRES_LOAD),
        passage -> {
          it.source
              .database()
              .column(
                  """
                  SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity a
                  WHERE application_name = 'tableferry' AND query ~ 'pg_export_snapshot|pg_blocking_pids'
                    AND EXISTS (SELECT FROM pg_locks l WHERE l.pid = a.pid AND l.relation = '%s'::regclass)"""
                      .formatted(it.inSource("t")));
          change("t");
          changed.countDown();
        });
    onRequest(List.of(POSTGRES_LOAD), passage -> changed.await());
    // The publish step loses its connection, and its retry finds that another table has changed.
    once(
        List.of("CREATE TABLE", "_2\""),
        passage -> {
          change("child2");
          passage.line().cut();
        });
    CountDownLatch loads = twoAtOnce("_2\"", POSTGRES_LOAD);
    once(List.of("_2\"", POSTGRES_LOAD), passage -> passage.line().cut());

    assertThat(it.run(PARENT, CHILDREN).assertSucceeded().out())
        .contains("Reading it again")
        .containsPattern("Succeeded.*consistency Snapshot as of \\S+Z\\.");

    assertThat(loads.getCount()).isZero();
    assertThat(cameAlone).isEmpty();
    assertThat(published()).containsExactly("1|1", "2|1", "2|4");
    assertThat(it.targetRows("t")).hasSize(ROWS).contains("1|2");
    assertThat(it.targetRows("child2")).hasSize(ROWS).contains("1|2");
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  void withoutASharedSnapshotPartitionsAreReadAgainAndAChangeCostsOnlyItsTable() {
    group(SqlServer.standIn(), "child1");
    assertThat(it.run(PARENT + ", targetName: quiet").assertSucceeded().out())
        .contains("consistency Unchanged");

    AtomicInteger receipts = new AtomicInteger();
    onRequest(
        List.of(STORE_RECEIPT),
        passage -> {
          if (receipts.incrementAndGet() == 5) {
            change("t");
          }
        });
    it.name = "changed";
    assertThat(it.run(PARENT, CHILDREN).assertSucceeded().out())
        .containsPattern("Succeeded.*consistency Snapshot as of \\S+Z\\.");

    assertThat(published()).containsExactly("1|1", "1|4", "2|1");
    assertThat(it.targetRows("t")).hasSize(ROWS).contains("1|2");
  }

  @Test
  void aFailureWhileAGroupIsCopiedAgainLeavesNoTableInTheOldSnapshot() {
    group(SqlServer.standIn(), "child1");
    // The target's own foreign key puts the parent first in the group.
    it.targetTable("t", "n int NOT NULL PRIMARY KEY, v int");
    it.targetTable(
        "child1", "n int NOT NULL PRIMARY KEY, v int REFERENCES " + it.inTarget("t") + " (n)");
    AtomicInteger receipts = new AtomicInteger();
    AtomicInteger replaced = new AtomicInteger();
    onRequest(
        List.of(STORE_RECEIPT),
        passage -> {
          if (receipts.incrementAndGet() == 5) {
            change("t");
          }
        });
    onRequest(
        List.of(STORE_PLAN),
        passage -> {
          int nth = receipts.get() < 5 ? 0 : replaced.incrementAndGet();
          if (nth == 1) {
            change("child1"); // just before the new snapshot
          } else if (nth == 2) {
            passage.line().cut(); // the child has been found to differ, but is not replaced
          }
        });

    it.run(PARENT, CHILDREN).assertSucceeded();

    assertThat(replaced).hasValue(3);
    assertThat(it.targetRows("t")).contains("1|2");
    assertThat(it.targetRows("child1")).contains("1|2");
  }
}
