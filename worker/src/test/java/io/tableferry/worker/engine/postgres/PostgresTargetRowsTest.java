package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.cli.Nights;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TargetRowsContract;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.files.FileScenario;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Also the cases that are the same on every engine. */
class PostgresTargetRowsTest extends TargetRowsContract {
  private static final String ALL = "name: \"*\"";

  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @Test
  void aSequenceIsFoundInTheSchemaAsTheTargetSpellsIt() {
    it.sourceTable("t", "id int", "1");
    it.source.database().execute("CREATE SEQUENCE " + it.inSource("No") + " START 70");
    String schema = '"' + it.targetSchema.toUpperCase(Locale.ROOT) + '"';
    it.target.database().execute("CREATE SCHEMA " + schema + " CREATE SEQUENCE no");

    it.run("name: '*'").assertSucceeded();

    assertThat(it.targetQuery("SELECT nextval('" + schema + ".no')")).containsExactly("70");
  }

  @Test
  void planningRefusesAScheduleInModeCreateOverAnotherWritersRow() throws Exception {
    it.sourceTable("t", "id int", "1");
    it.run(T).assertSucceeded();
    it.target.insert(it.inTarget("t"), List.of("9"));
    it.spec.put("schedule", "{cron: \"* * * * *\"}");

    assertThat(Outcome.ofCli("plan", "-f", it.manifest(T).toString()).out())
        .contains("has 2 rows", "target.mode: Replace");
    it.run(T).assertFailed(Reason.TargetNotEmpty);
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "9");

    it.mode = "Replace";
    it.run(T).assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("1");
  }

  @Test
  void createKeepsARowThatCommitsWhileThePublishWaitsForItsLock() throws Exception {
    it.sourceTable("t", "id int", "1");
    it.run(T).assertSucceeded();
    it.spec.put("schedule", "{cron: \"* * * * *\"}");

    try (Connection writer = it.target.database().connect();
        Statement statement = writer.createStatement()) {
      writer.setAutoCommit(false);
      statement.execute("INSERT INTO " + it.inTarget("t") + " VALUES (9)");
      CompletableFuture<Outcome> run = CompletableFuture.supplyAsync(() -> it.run(T));
      String waiting =
          "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = '%s'::regclass"
              .formatted(it.inTarget("t"));
      while (!run.isDone() && it.target.database().number(waiting) == 0) {
        Thread.sleep(10);
      }
      writer.commit();
      run.get().assertFailed(Reason.TargetNotEmpty);
    }
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "9");
  }

  @Test
  void incrementsInModeCreateNeitherOverwriteNorRemoveAnotherWritersRow() throws Exception {
    it.sourceTable("t", "id int PRIMARY KEY, v int NOT NULL", "1, 1", "2, 2");
    String table = T + ", incremental: {column: v}";
    Nights nights = new Nights(it);
    nights.next(table).assertSucceeded();
    it.source.insert(it.inSource("t"), List.of("3, 3"));
    nights.next(table).assertSucceeded();
    it.spec.put("runId", "whole");
    nights.next(table).assertSucceeded();
    it.source.insert(it.inSource("t"), List.of("4, 4"));
    nights.next(table).assertSucceeded();

    it.target.insert(it.inTarget("t"), List.of("5, 0"));
    it.source.insert(it.inSource("t"), List.of("5, 5"));
    nights.next(table).assertFailed(Reason.TargetNotEmpty, "has 5 rows", "only 4");
    assertThat(it.targetRows("t")).contains("5|0");

    it.target.database().execute("UPDATE " + it.inTarget("t") + " SET id = 9 WHERE id = 5");
    it.target.database().execute("DELETE FROM " + it.inTarget("t") + " WHERE id = 1");
    it.spec.put("runId", "whole again");
    nights.next(table).assertFailed(Reason.TargetNotEmpty, "rows that the source lacks (1)");
    assertThat(it.targetRows("t")).contains("9|0");
  }

  @Test
  void aReloadInModeCreateKeepsAnotherWritersRow(@TempDir Path folder) throws Exception {
    it = new Scenario(new Postgres(PostgresServer.shared().newDatabase()), target(), folder);
    it.sourceTable("t", "id int PRIMARY KEY", "1");
    it.spec.put("sync", "{mode: Continuous}");
    try {
      syncUntilPublished(T);
      syncUntilPublished(T + ", reload: a");
      it.target.insert(it.inTarget("t"), List.of("9"));
      try (RunningCli sync = new RunningCli(it.manifest(T + ", reload: b"))) {
        assertThat(sync.outcome().err()).contains("TargetNotEmpty", "target.mode: Replace");
      }
      assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "9");
      it.mode = "Replace";
      syncUntilPublished(T + ", reload: b");
      assertThat(it.targetRows("t")).containsExactly("1");
    } finally {
      Outcome.ofCli("clean", "--abandon", "-f", it.manifest(T).toString());
    }
  }

  @Test
  void anEmptyTableIsCopiedOnlyWhileAnotherHasRows() {
    it.sourceTable("a", "id int");
    it.sourceTable("b", "id int");
    it.sourceTable("new", "id int");
    it.targetTable("a", "id int", "1");
    it.targetTable("b", "id int", "1");
    it.mode = "Replace";
    it.run("name: new").assertSucceeded();

    it.run(ALL).assertFailures(".a: the source gives no rows", ".b: the source gives no rows");
    assertThat(it.targetRows("a")).containsExactly("1");
    assertThat(it.targetRows("b")).containsExactly("1");

    // The first run has read b as empty.
    it.source.insert(it.inSource("b"), List.of("2"));
    assertThat(it.run(ALL).assertSucceeded().out()).contains(".a: the source table has no rows");
    assertThat(it.targetRows("a")).isEmpty();
    assertThat(it.targetRows("b")).containsExactly("2");
  }

  @Test
  void rowsThatAreAllFilteredOrRejectedAreAnEmptySource() {
    it.sourceTable("a", "id int", "1");
    it.sourceTable("b", "id int", "100000");
    it.targetTable("a", "id int", "1");
    it.targetTable("b", "id smallint", "1");
    it.mode = "Replace";
    it.spec.put("maxRejectedRows", "5");

    it.run("name: a, where: id < 0", "name: b")
        .assertFailures(".a: the source gives no rows", ".b: the source gives no rows");
    assertThat(it.targetRows("a")).containsExactly("1");
    assertThat(it.targetRows("b")).containsExactly("1");
  }

  @Test
  void aFileThatHasLostItsRowsOrAColumnReplacesNothing(@TempDir Path folder) throws Exception {
    FileScenario files = new FileScenario(target(), folder);
    String table = T + ", files: {path: t.csv}";
    files.it.targetTable("t", "id int, seen timestamptz DEFAULT now()");
    files.it.mode = "Replace";
    files.put("t.csv", "id,seen\n1,2020-01-01T00:00:00Z\n");
    files.run(table).assertSucceeded();

    files.it.spec.put("runId", "2");
    files.put("t.csv", "id,seen\n");
    files.run(table).assertFailed(Reason.TargetNotEmpty, "EmptySource");
    files.put("t.csv", "id\n2\n");
    files.run(table).assertFailed(Reason.TargetIncompatible, "column seen");
    assertThat(files.it.targetQuery("SELECT id FROM " + files.it.inTarget("t")))
        .containsExactly("1");
  }

  @Test
  void columnsThatEachLoadFillsAreNoLoss() {
    it.sourceTable("t", "id int, secret int", "2, 2");
    it.targetTable(
        "t",
        """
        id int, secret int, n serial, m int GENERATED ALWAYS AS IDENTITY,
        loaded_at timestamptz DEFAULT now(), state varchar(9) DEFAULT 'it''s', price numeric(5,2) DEFAULT -1,
        doc json DEFAULT '{}', twice int GENERATED ALWAYS AS (id * 2) STORED""");
    it.target.database().execute("INSERT INTO " + it.inTarget("t") + " (id) VALUES (1)");
    it.mode = "Replace";
    assertThat(it.run(T).assertSucceeded().out())
        .contains("column loaded_at is not copied", "column n is", "column m is")
        .doesNotContain("column state", "column price", "column doc", "column twice");

    it.spec.put("runId", "2");
    it.target.database().execute("UPDATE " + it.inTarget("t") + " SET state = 'vip', price = 3");
    it.run(T + ", columns: [{name: secret, omit: true}]")
        .assertFailed(Reason.TargetIncompatible, "column secret", "column state", "column price");
  }

  @Test
  void theSameRowsAreAppendedAgainOnlyForANewRunId() throws Exception {
    it.sourceTable("t", "id int", "1", "2");
    it.mode = "Append";
    it.spec.put("verify", "Count");
    it.spec.put("runId", "first");
    it.run(T).assertSucceeded();

    it.name = "other";
    it.run(T).assertFailed(Reason.NewRunIdNeeded, "these very rows", "default/test");
    it.spec.remove("runId");
    withAnotherLedger().assertFailed(Reason.NewRunIdNeeded, "these very rows");
    assertThat(it.targetRows("t")).hasSize(2);
    assertThat(it.workTables()).isEmpty();
    assertThat(verify()).isZero();

    it.spec.put("runId", "again");
    it.run(T).assertSucceeded();
    assertThat(it.targetRows("t")).hasSize(4);
    assertThat(verify()).isEqualTo(4);
  }

  @Test
  void rowsThatHaveBeenDeletedSinceAreNoRepeat() {
    it.sourceTable("t", "id int", "1", "2");
    it.mode = "Append";
    it.run(T + ", where: id = 1").assertSucceeded();
    it.target.database().execute("TRUNCATE " + it.inTarget("t"));

    it.name = "second";
    it.run(T + ", where: id = 2").assertSucceeded();
    it.name = "third";
    it.run(T + ", where: id = 1").assertSucceeded();
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "2");
  }

  @Test
  void anotherLedgerSchemaCopiesOverAPublishOnlyWithANewRunId() throws Exception {
    it.sourceTable("t", "id int", "1");
    it.mode = "Replace";
    it.run(T).assertSucceeded();
    it.target.insert(it.inTarget("t"), List.of("9"));

    withAnotherLedger().assertFailed(Reason.NewRunIdNeeded, "ledgerSchema " + it.ledgerSchema);
    assertThat(it.targetRows("t")).hasSize(2);
    it.spec.put("runId", "moved");
    withAnotherLedger().assertSucceeded();
    it.run(T).assertFailed(Reason.NewRunIdNeeded, "ledgerSchema " + it.ledgerSchema + "_b");
  }

  @Test
  void aTableAndItsSchemaAreFoundInAnotherLetterCase() throws Exception {
    String upper = it.targetSchema.toUpperCase(Locale.ROOT);
    it.sourceTable("Orders", "id int", "1");
    it.targetTable("orders", "id int");
    Path manifest = it.manifest(ALL);
    Files.writeString(manifest, Files.readString(manifest).replace(it.targetSchema, upper));

    for (String command : List.of("run", "run", "verify")) {
      Outcome.ofCli(command, "-f", manifest.toString()).assertSucceeded();
    }
    Outcome.ofCli("report", "-o", "json", "-f", manifest.toString()).assertSucceeded();
    assertThat(it.targetTables()).containsExactly("orders");
    assertThat(it.targetRows("orders")).containsExactly("1");
    assertThat(it.target.tables(upper)).isEmpty();
  }

  @Test
  void twinsOfTheSourceStayApartAndTwinsOfTheTargetMustBeSpeltOut() {
    it.sourceTable("Orders", "id int", "1");
    it.sourceTable("orders", "id int", "2");
    it.sourceTable("Items", "id int", "3");
    it.targetTable("orders", "id int");
    it.targetTable("items", "id int");
    it.targetTable("ITEMS", "id int");

    it.run(ALL).assertFailed(Reason.InvalidSpec, "could be ITEMS or items", "targetName");
    it.run("name: Orders").assertSucceeded();
    it.run("name: Orders", "name: orders").assertSucceeded();
    assertThat(it.targetRows("Orders")).containsExactly("1");
    assertThat(it.targetRows("orders")).containsExactly("2");
  }

  @Test
  void aSchemaThatTheServerReservesIsRefused() throws Exception {
    it.sourceTable("t", "id int", "1");
    Path manifest = it.manifest(T);
    Files.writeString(manifest, Files.readString(manifest).replace(it.targetSchema, "pg_mine"));

    Outcome.ofCli("run", "-f", manifest.toString())
        .assertFailed(Reason.InvalidSpec, "reserves the name pg_mine", "target.schema");
  }

  private void syncUntilPublished(String table) throws InterruptedException {
    try (RunningCli sync = new RunningCli(it.manifest(table))) {
      sync.untilOutput("Published");
    }
  }

  private int verify() {
    return Outcome.ofCli("verify", "-f", it.manifest(T).toString()).exitCode();
  }

  private Outcome withAnotherLedger() throws Exception {
    Path manifest = it.manifest(T);
    Files.writeString(
        manifest, Files.readString(manifest).replace(it.ledgerSchema, it.ledgerSchema + "_b"));
    return Outcome.ofCli("run", "-f", manifest.toString());
  }
}
