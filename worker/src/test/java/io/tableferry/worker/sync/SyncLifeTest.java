package io.tableferry.worker.sync;

import static io.tableferry.testkit.FaultPoints.SET_COPY_STATE;
import static io.tableferry.testkit.FaultPoints.STORE_PLAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.CreatedTables;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RunningCli;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * A sync from its plan to its cut-over, between databases of its own, so that it can count their
 * slots.
 */
class SyncLifeTest extends OwnSourceTest {

  @BeforeEach
  void twoTables() {
    toSync("a", "b");
  }

  @AfterEach
  void cleaningUpDropsTheSlot() {
    Outcome.ofCli("clean", "--abandon", "-f", it.manifest("name: a").toString()).assertSucceeded();
    assertNothingStays();
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  void planningNamesWhatIsMissingAndTouchesNothing() {
    it.sourceTable("keyless", "id int");
    it.sourceTable("blind", "id int PRIMARY KEY");
    onSource("ALTER TABLE $.blind REPLICA IDENTITY NOTHING");
    it.run("name: '*', exclude: [a, b]")
        .assertFailed(Reason.NotCaptured, "ADD PRIMARY KEY", "blind", "REPLICA IDENTITY");
    it.run("name: a, keys: [v]").assertFailed(Reason.InvalidSpec, "unique index");
    it.run("name: a, columns: [{name: id, omit: true}]")
        .assertFailed(Reason.InvalidSpec, "part of the key");
    assertThat(slots("slot_name")).isEmpty();
  }

  @Test
  void tablesComeGoAndReloadWhileTheRestIsNeverCopiedAgain() throws Exception {
    try (RunningCli sync = start("name: a")) {
      sync.untilOutput("1 table flowing");
    }
    onSource("INSERT INTO $.a VALUES (2, 'while stopped')");
    it.spec.put("parallelism", "2");
    try (RunningCli sync = start("name: a", "name: b")) {
      sync.untilOutput("2 tables flowing");
      onSource("INSERT INTO $.b VALUES (2, 'two')");
      untilSame(sync, "a", "b");
    }

    // A table that cannot be planned does not stop the others.
    try (RunningCli sync = start("name: a", "name: b", "name: misspelt")) {
      sync.untilOutput("2 tables flowing, 1 stalled", "no such table");
      onSource("DELETE FROM $.a WHERE id = 1");
      untilSame(sync, "a");
    }

    target().database().execute("DELETE FROM " + it.inTarget("b"));
    try (RunningCli sync = start("name: a", "name: b, reload: again")) {
      untilSame(sync, "b");
      onSource("UPDATE $.a SET v = 'x'; UPDATE $.b SET v = 'y'");
      untilSame(sync, "a", "b");
    }
    try (RunningCli sync = start("name: a")) {
      onSource("UPDATE $.a SET v = 'z'; DELETE FROM $.b");
      untilSame(sync, "a");
      assertThat(it.targetRows("b")).containsExactlyInAnyOrder("1|y", "2|y");
    }
    try (RunningCli sync = start("name: a", "name: b")) {
      sync.untilOutput("ChangesLost", "reload", "1 table flowing, 1 stalled");
    }
    assertThat(it.targetQuery("SELECT count(*) FROM " + it.ledgerSchema + ".copies"))
        .containsExactly("3");
  }

  @Test
  void aQuietTableLetsTheSlotMoveOnAndALostSlotIsAGap() throws Exception {
    try (RunningCli sync = start("name: a")) {
      sync.untilOutput("1 table flowing");
    }
    onSource("INSERT INTO $.b SELECT n, 'busy' FROM generate_series(2, 1000) n");
    String end = from.database().column("SELECT pg_current_wal_lsn()").get(0);
    try (RunningCli sync = start("name: a")) {
      sync.until(
          () -> assertThat(slots("confirmed_flush_lsn >= '" + end + "'")).containsExactly("t"));
      assertThat(sync.out()).doesNotContain("talled");
    }

    onSource("INSERT INTO $.a VALUES (2, 'two'); DELETE FROM $.a WHERE id = 1");
    await().atMost(Duration.ofMinutes(2)).until(() -> slots("active").equals(List.of("f")));
    slots("pg_drop_replication_slot(slot_name)");
    assertThat(it.run("name: a").assertFailed(Reason.ChangesLost, "gap", "reload").out())
        .doesNotContain("1 table flowing");
    it.run("name: a, reload: r1").assertFailed(Reason.TargetNotEmpty, "mode: Replace");
    it.mode = "Replace";
    try (RunningCli sync = start("name: a, reload: r1")) {
      sync.untilOutput("1 table flowing");
      assertThat(it.targetRows("a")).containsExactly("2|two");
    }
  }

  @Test
  void aValueThatDoesNotFitStallsItsTableUntilTheTargetIsFixed() throws Exception {
    it.targetTable("a", "id int PRIMARY KEY, v varchar(3)");
    try (RunningCli sync = start("name: '*'")) {
      sync.untilOutput("2 tables flowing");
      onSource(
          "INSERT INTO $.a VALUES (2, 'a secret'), (3, 'ok'); INSERT INTO $.b VALUES (2, 'two')");
      sync.untilOutput("ValueDoesNotFit", "1 table flowing, 1 stalled");
      onSource("INSERT INTO $.b VALUES (3, 'three'); UPDATE $.b SET id = id + 10");
      untilSame(sync, "b");
      assertThat(it.targetRows("a")).containsExactly("1|one");
      assertThat(sync.out()).doesNotContain("secret");
    }
    try (RunningCli sync = start("name: '*'")) {
      sync.untilOutput("ValueDoesNotFit", "1 table flowing, 1 stalled");
      assertThat(sync.out()).doesNotContain("2 tables flowing");
    }
    target().database().execute("ALTER TABLE " + it.inTarget("a") + " ALTER v TYPE varchar(30)");
    try (RunningCli sync = start("name: '*'")) {
      sync.untilOutput("2 tables flowing");
      untilSame(sync, "a", "b");
    }
  }

  @Test
  void aNewEnumLabelFlowsUntilItIsRenamed() throws Exception {
    for (String table : List.of("a", "b")) {
      onSource(
          "CREATE TYPE $.@_mood AS ENUM ('one'); ALTER TABLE $.@ ALTER v TYPE $.@_mood USING v::$.@_mood"
              .replace("@", table));
    }
    it.sourceTable(
        "c", "id int PRIMARY KEY, v text, live boolean", "1, 'a', true", "2, 'A', false");
    onSource("CREATE UNIQUE INDEX one_live ON $.c (lower(v)) WHERE live");
    try (RunningCli sync = start("name: '*'")) {
      sync.untilOutput("3 tables flowing");
      onSource("ALTER TYPE $.a_mood ADD VALUE 'new'", "UPDATE $.a SET v = 'new'");
      // One batch moves a value of the unique index to another row.
      onSource("UPDATE $.c SET live = false; UPDATE $.c SET live = true WHERE id = 2");
      untilSame(sync, "a", "c");
      assertThat(new CreatedTables(it).indexes("c")).contains("one_live");
      assertThat(it.targetQuery("SELECT enum_range(v) FROM " + it.inTarget("a")))
          .containsExactly("{one,new}");
    }
    // No worker ever finds b's label in the catalog.
    onSource(
        "ALTER TYPE $.a_mood RENAME VALUE 'new' TO 'newer'",
        "ALTER TYPE $.b_mood ADD VALUE 'brief'",
        "UPDATE $.b SET v = 'brief'",
        "ALTER TYPE $.b_mood RENAME VALUE 'brief' TO 'lasting'");
    try (RunningCli sync = start("name: '*'")) {
      sync.untilOutput("1 table flowing, 2 stalled", "enums was renamed", "column v was renamed");
      assertThat(it.targetRows("b")).containsExactly("1|one");
    }
    try (RunningCli sync = start("name: a, reload: r1", "name: b, reload: r1", "name: c")) {
      sync.untilOutput("3 tables flowing");
      untilSame(sync, "a", "b");
    }
  }

  @Test
  void newPartitionsFlowWithNoReloadUpToTheCutOver() throws Exception {
    for (String table : List.of("p", "q")) {
      onSource(
          "CREATE TABLE $.@ (id int PRIMARY KEY, v text) PARTITION BY LIST (id); CREATE TABLE $.@1 PARTITION OF $.@ FOR VALUES IN (1); INSERT INTO $.@ VALUES (1, 'one')"
              .replace("@", table));
    }
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      FaultProxy.Hold planned = proxy.holdRequest(STORE_PLAN, 0);
      FaultProxy.Hold copied = proxy.holdRequest(SET_COPY_STATE, 0);
      try (RunningCli sync = start("name: p", "name: q")) {
        planned.awaitReached();
        onSource(
            "CREATE TABLE $.p5 PARTITION OF $.p FOR VALUES IN (5); INSERT INTO $.p VALUES (5, 'five')");
        planned.release();
        copied.awaitReached();
        onSource(
            "CREATE TABLE $.p6 PARTITION OF $.p FOR VALUES IN (6); UPDATE $.p SET id = 6 WHERE id = 5");
        copied.release();
        sync.untilOutput("2 tables flowing");
        onSource(
            "CREATE TABLE $.p2 PARTITION OF $.p FOR VALUES IN (2); INSERT INTO $.p VALUES (2, 'two')",
            "CREATE TABLE $.q2 PARTITION OF $.q FOR VALUES IN (2); INSERT INTO $.q VALUES (2, 'two')");
        untilSame(sync, "p", "q");
      }
    }
    it.targetLogin = target().database();
    onSource(
        "CREATE TABLE $.p3 PARTITION OF $.p FOR VALUES IN (3); UPDATE $.p SET id = 3 WHERE id = 2",
        "CREATE TABLE $.p4 (LIKE $.p); ALTER TABLE $.p ATTACH PARTITION $.p4 FOR VALUES IN (4)",
        "DROP TABLE $.q2");
    it.spec.put("sync", "{mode: Batch, interval: 1s}");
    try (RunningCli sync = start("name: p", "name: q")) {
      sync.untilOutput("1 table flowing, 1 stalled", "detached or dropped");
      untilSame(sync, "p");
    }
    onSource("INSERT INTO $.p VALUES (4, 'four')");
    it.mode = "Replace"; // the reload removes the rows of the dropped partition
    Outcome.ofCli("run", "--finish", "-f", it.manifest("name: p", "name: q, reload: r1").toString())
        .assertSucceeded();
    assertThat(it.targetRows("p")).containsExactlyInAnyOrder("1|one", "3|two", "4|four", "6|five");
    assertThat(it.targetQuery("SELECT count(*) FROM " + it.ledgerSchema + ".copies"))
        .containsExactly("3");
  }

  @Test
  void aForeignKeyThatWasDisabledAndIsBrokenStopsTheCutOver() throws Exception {
    assumeTrue(System.getenv("TABLEFERRY_TEST_POSTGRESQL_URL") == null, "needs a superuser");
    it.targetTable("a", "id int PRIMARY KEY, v text");
    it.targetTable("child", "a int CONSTRAINT needs_a REFERENCES " + it.inTarget("a"));
    it.targetLogin =
        PostgresServer.shared()
            .superuser(target().database().column("SELECT current_database()").get(0));
    try (RunningCli sync = start("name: a")) {
      sync.untilOutput("1 table flowing");
    }
    target().database().execute("INSERT INTO " + it.inTarget("child") + " VALUES (1), (NULL)");
    onSource("UPDATE $.a SET id = 2");
    String[] finish = {"run", "--finish", "-f", it.manifest("name: a").toString()};
    Outcome.ofCli(finish).assertFailed(Reason.VerificationFailed, "foreign key needs_a");
    assertThat(slots("slot_name")).hasSize(1);

    onSource("INSERT INTO $.a VALUES (1, 'back')");
    Outcome.ofCli(finish).assertSucceeded();
  }

  @Test
  void aSchemaChangeStallsItsTableAndANewTableJoins() throws Exception {
    try (RunningCli sync = start("name: '*'")) {
      sync.untilOutput("2 tables flowing");
      it.sourceTable("c", "id int PRIMARY KEY", "1");
      onSource("ALTER TABLE $.a ADD w int DEFAULT 5");
      sync.untilOutput("SchemaChanged", "2 tables flowing, 1 stalled");
      onSource("INSERT INTO $.b VALUES (2, 'two'); INSERT INTO $.c VALUES (2)");
      untilSame(sync, "b", "c");
    }
  }

  @Test
  void underTransactionConsistencyAStalledTableHoldsAllBack() throws Exception {
    it.spec.put("sync", "{mode: Batch, interval: 1s, transactionConsistency: true}");
    it.targetTable("a", "id int PRIMARY KEY, v varchar(3)");
    try (RunningCli sync = start("name: '*'")) {
      sync.untilOutput("2 tables flowing");
      onSource("INSERT INTO $.b VALUES (2, 'two')");
      untilSame(sync, "b");
      onSource("INSERT INTO $.a VALUES (2, 'too long'); INSERT INTO $.b VALUES (3, 'three')");
      sync.outcome().assertFailed(Reason.ValueDoesNotFit, "all other tables wait");
    }
    assertThat(it.targetRows("b")).hasSize(2);
  }

  @Test
  void rowsThatChangeKeysDuringTheLoadKeepTheirLargeValues() throws Exception {
    onSource(
        "ALTER TABLE $.a ALTER v SET STORAGE EXTERNAL",
        "INSERT INTO $.a SELECT n, repeat(n::text, 9000) FROM generate_series(2, 3) n");
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      FaultProxy.Hold planned = proxy.holdRequest(STORE_PLAN, 0);
      FaultProxy.Hold copied = proxy.holdRequest(SET_COPY_STATE, 0);
      try (RunningCli sync = start("name: a")) {
        planned.awaitReached();
        onSource("UPDATE $.a SET id = 20 WHERE id = 2");
        planned.release();
        copied.awaitReached();
        onSource("UPDATE $.a SET id = 200 WHERE id = 20; UPDATE $.a SET id = 30 WHERE id = 3");
        copied.release();
        sync.untilOutput("1 table flowing");
        untilSame(sync, "a");
      }
    }
    it.targetLogin = target().database();
  }

  @Test
  void aFrozenWorkerThatWakesWritesNothing() throws Exception {
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      try (RunningCli zombie = start("name: a")) {
        zombie.untilOutput("1 table flowing");
        FaultProxy.Hold frozen = proxy.holdRequest("INSERT INTO " + it.inTarget("a"), 0);
        onSource("UPDATE $.a SET v = 'stale'");
        frozen.awaitReached();
        onSource("UPDATE $.a SET v = 'fresh'");
        it.targetLogin = target().database();
        try (RunningCli successor = start("name: a")) {
          untilSame(successor, "a");
          frozen.release();
          zombie.outcome().assertFailed(Reason.Superseded);
          assertThat(it.targetRows("a")).containsExactly("1|fresh");
          onSource("UPDATE $.a SET v = 'fresher'");
          untilSame(successor, "a");
        }
      }
    }
  }

  @Test
  void aCutOverWaitsForQuietProvesAndIsFinal() throws Exception {
    it.sourceTable(
        "child",
        "id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, a int REFERENCES "
            + it.inSource("a")
            + " ON DELETE CASCADE");
    onSource("INSERT INTO $.child (a) VALUES (1)");
    it.mode = "Replace";
    try (RunningCli sync = start("name: '*'")) {
      sync.untilOutput("3 tables flowing");
      onSource("UPDATE $.a SET v = 'parent'; INSERT INTO $.child (a) VALUES (1), (1)");
      untilSame(sync, "a", "child");
    }

    assertThat(report().out()).contains("has not been cut over", "It has applied");
    target().database().execute("UPDATE " + it.inTarget("b") + " SET v = 'meddled'");
    it.spec.put("sync", "{mode: Continuous, finish: true}");
    it.run("name: '*'").assertFailed(Reason.VerificationFailed, it.targetSchema + ".b", "reload");
    try (RunningCli sync = start("name: '*'")) {
      sync.until(
          () -> {
            onSource("UPDATE $.b SET v = clock_timestamp()::text");
            assertThat(sync.out()).contains("Waiting for writes");
          });
      assertThat(sync.outcome().assertSucceeded().out()).contains("Succeeded. 3 tables, 5 rows");
    }
    assertThat(slots("slot_name")).isEmpty();
    assertThat(
            it.targetQuery("INSERT INTO " + it.inTarget("child") + " (a) VALUES (1) RETURNING id"))
        .containsExactly("4");
    report().assertSucceeded();
    Outcome fewer = Outcome.ofCli("status", "-f", it.manifest("name: a").toString());
    assertThat(fewer.exitCode()).isEqualTo(4);
    assertThat(fewer.out()).contains("have changed since the cut-over");
    assertThat(Outcome.ofCli("report", "--to", "-", "-f", it.manifest("name: '*'") + "").out())
        .contains("verdict good", "verified and cut over", "Rows verified</dt><dd>5<")
        .doesNotContain("first load");
    assertThatThrownBy(
            () ->
                target()
                    .database()
                    .execute("INSERT INTO " + it.inTarget("child") + " (a) VALUES (9)"))
        .hasMessageContaining("foreign key");

    // No earlier revision starts it again, and the source may be gone.
    it.sourceLogin = it.sourceLogin.withLogin("nobody", "nothing");
    it.spec.put("sync", "{mode: Continuous}");
    assertThat(it.run("name: '*'").assertSucceeded().out()).contains("final");
    it.run("name: '*'", "name: child, reload: r1").assertFailed(Reason.NewRunIdNeeded, "final");
    it.spec.remove("sync");
    it.spec.put("schedule", "{cron: '* * * * *'}");
    it.run("name: '*'").assertSucceeded();
    assertThat(it.targetRows("child")).hasSize(4);
    it.spec.remove("schedule");
    it.sourceLogin = from.database();
  }

  @Test
  void takingSyncOutOfTheSpecReleasesTheSource() throws Exception {
    try (RunningCli sync = start("name: a")) {
      sync.untilOutput("1 table flowing");
    }
    it.spec.remove("sync");
    it.run("name: a", "name: c").assertFailed(Reason.TableNotFound, "keeps its log");
    assertThat(slots("slot_name")).hasSize(1);
    it.run("name: a", "name: b").assertSucceeded();
    assertThat(slots("slot_name")).isEmpty();
    it.spec.put("sync", "{mode: Continuous}");
    it.run("name: b").assertFailed(Reason.ChangesLost, "without sync", "reload");
  }

  @Test
  void theSlotGoesEvenIfTheTargetIsAway() throws Exception {
    try (RunningCli sync = start("name: a")) {
      sync.untilOutput("1 table flowing");
    }
    it.targetLogin = it.targetLogin.withLogin("nobody", "nothing");
    assertThat(
            Outcome.ofCli("clean", "--abandon", "-f", it.manifest("name: a").toString()).exitCode())
        .isEqualTo(3);
    assertThat(slots("slot_name")).isEmpty();
    it.targetLogin = target().database();
  }

  private Outcome report() {
    return Outcome.ofCli(
        "report", "-o", "json", "--to", "-", "-f", it.manifest("name: '*'").toString());
  }

  private void untilSame(RunningCli sync, String... tables) {
    for (String table : tables) {
      sync.until(
          () ->
              assertThat(target().database().query("TABLE " + it.inTarget(table)))
                  .containsExactlyInAnyOrderElementsOf(
                      from.database().query("TABLE " + it.inSource(table))));
    }
  }
}
