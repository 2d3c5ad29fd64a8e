package io.tableferry.worker.planning;

import static io.tableferry.testkit.FaultPoints.POSTGRES_CHECK_CONSTRAINTS;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.cli.Nights;
import io.tableferry.worker.contract.CliProcess;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.db2.Db2;
import io.tableferry.worker.engine.fabric.Warehouse;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import io.tableferry.worker.engine.synapse.Pool;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class IncrementalTest {
  /** A database of its own, since any open transaction holds watermarks back. */
  private static final Postgres QUIET = new Postgres(PostgresServer.shared().newDatabase());

  private static final String JOB = "name: job, incremental: {column: changed}";

  @TempDir Path folder;
  private Scenario it;
  private Nights nights;

  private void route(TestServer source, TestServer target) {
    it = new Scenario(source, target, folder);
    nights = new Nights(it);
  }

  @ParameterizedTest
  @CsvSource({"PostgreSQL, Upsert", "SqlServer, Create", "Synapse, Create", "Fabric, Replace"})
  void aRowThatCommitsLateIsNotSkipped(String target, String mode) throws Exception {
    route(
        QUIET,
        switch (target) {
          case "PostgreSQL" -> Postgres.SERVER;
          case "SqlServer" -> SqlServer.SERVER;
          case "Synapse" -> Pool.newStandInWithReadCommittedSnapshot();
          default -> Warehouse.STAND_IN;
        });
    it.mode = mode;
    it.sourceTable("job", "id int PRIMARY KEY, changed timestamp");
    try (Connection late = begin("INSERT INTO %s VALUES (1, '2024-01-01 09:00')")) {
      write("INSERT INTO %s VALUES (2, '2024-01-01 09:05')");
      assertThat(copies(1, JOB))
          .contains("Deletes are not carried", "hold its watermark back", "reads all rows again")
          .doesNotContain("09:0");
      late.commit();
    }
    write("INSERT INTO %s VALUES (3, '2024-01-01 09:05')");
    copies(3, JOB);
    write("UPDATE %s SET changed = '2024-01-01 09:06' WHERE id = 3");
    copies(2, JOB);
    assertThat(ids()).containsExactly("1", "2", "3");
    assertThat(cli("verify", JOB).exitCode()).isZero();
  }

  @Test
  void aTransactionCountsBeforeItHasWritten() throws Exception {
    route(QUIET, Postgres.SERVER);
    it.sourceTable(
        "job", "id int PRIMARY KEY, changed timestamptz NOT NULL DEFAULT now()", "0, '2020-01-01'");
    copies(1, JOB);
    try (Connection late = begin("SELECT count(*) FROM %s");
        Statement statement = late.createStatement()) {
      write("INSERT INTO %s VALUES (2)");
      copies(2, JOB);
      statement.execute("INSERT INTO " + it.inSource("job") + " VALUES (1)");
      late.commit();
    }
    assertThat(copies(3, JOB)).doesNotContain("rows must be copied again");
    copies(1, JOB);
    assertThat(ids()).containsExactly("0", "1", "2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      timestamptz | '2024-01-01 10:00:00.000001+02' | '2024-01-01 08:00:00.000002+00' | '2024-01-01 03:00:00.000003-05' | '2999-01-01'
      timestamp | '-infinity' | '2024-01-01' | '2024-01-02' | 'infinity'
      date | '2024-01-01' | '2024-01-02' | '2024-01-03' | '9999-12-31'
      numeric | -1.5 | 1.25 | 1.26 | 'NaN'
      """)
  void nullsAndValuesFromTheFutureAreCopiedEachTimeAndHideNothing(
      String type, String first, String second, String third, String future) throws Exception {
    route(QUIET, Postgres.SERVER);
    it.sourceTable(
        "job",
        "id int PRIMARY KEY, changed " + type,
        "1, " + first,
        "2, " + second,
        "8, NULL",
        "9, " + future);
    String table = JOB + ", partitioning: {count: 2}";
    copies(4, table);
    write("INSERT INTO %s VALUES (3, " + third + "), (7, NULL)");
    copies(5, table);
    copies(4, table);
    assertThat(ids()).containsExactly("1", "2", "3", "7", "8", "9");
  }

  @Test
  void anotherUsersTransactionCountsUntilItsSecondPhase() throws Exception {
    try (PostgresServer server = PostgresServer.start(Map.of("max_prepared_transactions", "2"))) {
      route(new Postgres(server.newDatabase("shop")), Postgres.SERVER);
      it.sourceTable("job", "id int PRIMARY KEY, changed int", "0, 0");
      copies(1, JOB);
      try (Connection late = server.superuser("shop").connect();
          Statement statement = late.createStatement()) {
        statement.execute("BEGIN; INSERT INTO " + it.inSource("job") + " VALUES (1, 1)");
        write("INSERT INTO %s VALUES (2, 2)");
        copies(2, JOB);
        statement.execute("PREPARE TRANSACTION 'late'");
        copies(2, JOB);
        statement.execute("COMMIT PREPARED 'late'");
      }
      assertThat(copies(3, JOB)).doesNotContain("rows must be copied again");
    }
  }

  @Test
  void whateverSpoilsTheWatermarkBringsAFullCopy() throws Exception {
    route(QUIET, Postgres.SERVER);
    it.sourceTable("job", "id int PRIMARY KEY, changed bigint NOT NULL", "1, 1", "2, 2", "3, 3");
    copies(3, JOB);
    write("DELETE FROM %s WHERE id = 3");
    copies(0, JOB);
    assertThat(cli("report", JOB).assertSucceeded().out()).contains("deletes are not carried");
    assertThat(cli("verify", JOB).exitCode()).as("the deleted row is still there").isNotZero();

    it.target.database().execute("DELETE FROM " + it.inTarget("job"));
    assertThat(cli("report", JOB).exitCode()).isNotZero();
    copies(2, JOB);
    copies(2, "name: job, incremental: {column: id}");
    copies(2, JOB + ", where: id > 0");
    copies(2, JOB);
    write("INSERT INTO %s VALUES (9, 999999)");
    copies(2, JOB);
    write("INSERT INTO %s VALUES (4, 4)");
    assertThat(copies(4, JOB)).contains("behind the watermark").doesNotContain("999999");

    write("DELETE FROM %s WHERE id = 9");
    it.spec.put("runId", "purge");
    copies(3, JOB);
    assertThat(ids()).containsExactly("1", "2", "4");
  }

  @Test
  void anAppendTakesEachRowOnceThoughItIsKilledBeforeItsPublish() throws Exception {
    route(QUIET, Postgres.SERVER);
    it.mode = "Append";
    it.sourceTable("job", "id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int");
    it.targetTable("job", "id int, n int");
    String table = "name: job, incremental: {column: id}";
    String insert = "INSERT INTO %s (n) VALUES (0)";
    copies(0, table);
    write(insert);
    copies(1, table);
    try (Connection late = begin(insert)) {
      write(insert);
      assertThat(copies(0, table)).contains("wait for a later run");
      late.commit();
    }
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      FaultProxy.Hold publish = proxy.holdRequest(POSTGRES_CHECK_CONSTRAINTS, 0);
      try (CliProcess process =
          new CliProcess(List.of(), "run", "--now", "-f", it.manifest(table).toString())) {
        publish.awaitReached();
        process.kill();
      }
      assertThat(ids()).containsExactly("1");
      write(insert);
      for (int run = 0; run < 2; run++) {
        Outcome.ofCli("run", "--now", "-f", it.manifest(table).toString()).assertSucceeded();
        assertThat(ids()).containsExactly("1", "2", "3", "4");
      }
      Outcome.ofCli("run", "--now", "-f", it.manifest(table + ", where: n = 0").toString())
          .assertFailed(Reason.NewRunIdNeeded, "would double");
      write("TRUNCATE %s RESTART IDENTITY");
      write(insert);
      Outcome.ofCli("run", "--now", "-f", it.manifest(table).toString())
          .assertFailed(Reason.NewRunIdNeeded, "behind the watermark");
    }
  }

  @Test
  void anAppendWaitsForNoReaderAndIsNeverRepeated() throws Exception {
    route(QUIET, Postgres.SERVER);
    it.mode = "Append";
    it.sourceTable("job", "id serial PRIMARY KEY");
    it.targetTable("job", "id int");
    String table = "name: job, incremental: {column: id}";
    String insert = "INSERT INTO %s DEFAULT VALUES";
    try (Connection report = begin("SELECT count(*) FROM %s");
        Statement statement = report.createStatement()) {
      write(insert);
      assertThat(copies(1, table)).doesNotContain("later run");
      statement.execute("SELECT nextval('" + it.inSource("job_id_seq") + "')");
      write(insert);
      assertThat(copies(0, table)).contains("later run");
      statement.execute("INSERT INTO " + it.inSource("job") + " VALUES (2)");
      report.commit();
    }
    copies(2, table);

    nights.next("name: job").assertFailed(Reason.NewRunIdNeeded, "incremental was removed");
    it.target
        .database()
        .execute(
            "CREATE TABLE %s AS TABLE %s".formatted(it.inTarget("restored"), it.inTarget("job")),
            "DROP TABLE " + it.inTarget("job"),
            "ALTER TABLE " + it.inTarget("restored") + " RENAME TO job");
    nights.next(table).assertFailed(Reason.NewRunIdNeeded, "made again", "would double");
    assertThat(ids()).containsExactly("1", "2", "3");
    it.target.database().execute("TRUNCATE " + it.inTarget("job"));
    copies(3, table);
  }

  @Test
  void whatOnlyTheServersOwnerCanArrange() throws Exception {
    try (PostgresServer server = PostgresServer.start()) {
      route(new Postgres(server.newDatabase("shop")), Postgres.SERVER);
      Database admin = server.superuser("shop");
      String job = it.inSource("job");
      String utc = "now() AT TIME ZONE 'UTC'";
      it.sourceTable("job", "id int PRIMARY KEY, changed timestamp, n int");
      write(
          "INSERT INTO %s VALUES (1, "
              + utc
              + " - interval '21 hours'), (2, "
              + utc
              + " - interval '20 hours')");
      copies(2, JOB);

      // A clock that is set back, with older rows above the new one.
      admin.execute("ALTER SYSTEM SET log_timezone = 'FAR+23'", "SELECT pg_reload_conf()");
      write("INSERT INTO %s VALUES (3, " + utc + " - interval '23 hours')");
      assertThat(copies(3, JOB)).contains("behind the watermark");

      admin.execute(
          "CREATE SEQUENCE public.numbers",
          "ALTER TABLE " + job + " ALTER n SET DEFAULT nextval('public.numbers')");
      nights
          .next("name: job, incremental: {column: n}")
          .assertFailed(Reason.PermissionDenied, "GRANT SELECT ON SEQUENCE", "numbers");

      server
          .newDatabase("origin")
          .execute(
              "CREATE SCHEMA " + it.sourceSchema,
              "CREATE TABLE " + job + " (id int PRIMARY KEY)",
              "CREATE PUBLICATION jobs FOR TABLE " + job);
      admin.execute(
          "CREATE SUBSCRIPTION jobs CONNECTION 'host=127.0.0.1 port=%d dbname=origin user=postgres' PUBLICATION jobs WITH (slot_name = NONE, create_slot = false, enabled = false)"
              .formatted(server.port()));
      nights.next(JOB).assertFailed(Reason.InvalidSpec, "subscription", "lookback");
    }
  }

  @Test
  void aRowVersionStaysBehindTheOldestActiveOne() throws Exception {
    route(SqlServer.standIn(), Postgres.SERVER);
    it.sourceTable("job", "id int PRIMARY KEY, n int, changed rowversion");
    write("INSERT INTO %s (id, n) VALUES (0, 0)");
    try (Connection late = begin("INSERT INTO %s (id, n) VALUES (1, 0)")) {
      write("INSERT INTO %s (id, n) VALUES (2, 0)");
      copies(2, JOB);
      late.commit();
    }
    copies(2, JOB);
    copies(0, JOB);
    write("UPDATE %s SET n = 7 WHERE id = 0");
    copies(1, JOB);
    assertThat(it.targetQuery("SELECT id, n FROM " + it.inTarget("job")))
        .containsExactlyInAnyOrder("0|7", "1|0", "2|0");
  }

  @ParameterizedTest
  @CsvSource({"SqlServer", "Db2"})
  void aSourceThatCannotTellNeedsALookback(String source) throws Exception {
    route(source.equals("Db2") ? Db2.SERVER : SqlServer.SERVER, Postgres.SERVER);
    it.sourceTable(
        "job",
        "%s int NOT NULL PRIMARY KEY, %s timestamp"
            .formatted(it.source.quote("id"), it.source.quote("changed")),
        "0, '2024-01-01 08:00:00'",
        "2, '2024-01-01 09:05:00'");
    nights.next(JOB).assertFailed(Reason.InvalidSpec, "lookback");
    String table = "name: job, incremental: {column: changed, lookback: 10m}";
    copies(2, table);
    write("INSERT INTO %s VALUES (1, '2024-01-01 09:00:00'), (3, '2024-01-01 09:05:00')");
    copies(3, table);
    assertThat(ids()).containsExactly("0", "1", "2", "3");
  }

  @Test
  void refusesWhatCannotWork() throws Exception {
    route(QUIET, Postgres.SERVER);
    it.sourceTable(
        "job",
        "id int PRIMARY KEY, changed timestamp, word text(9), cached int GENERATED ALWAYS AS IDENTITY (CACHE 20), pooled int GENERATED BY DEFAULT AS IDENTITY (INCREMENT 50)");
    it.sourceTable("keyless", "changed timestamp");
    write("CREATE VIEW " + it.inSource("seen") + " AS SELECT * FROM %s");
    nights
        .next("name: job, incremental: {column: nope}")
        .assertFailed(Reason.InvalidSpec, "spelling");
    nights
        .next("name: job, incremental: {column: word}")
        .assertFailed(Reason.InvalidSpec, "Name a timestamp");
    nights
        .next("name: job, incremental: {column: cached}")
        .assertFailed(Reason.InvalidSpec, "CACHE", "lookback");
    nights
        .next("name: job, incremental: {column: pooled}")
        .assertFailed(Reason.InvalidSpec, "INCREMENT", "lookback");
    nights
        .next("name: job, incremental: {column: id, lookback: 5m}")
        .assertFailed(Reason.InvalidSpec, "does not suit");
    nights
        .next("name: seen, incremental: {column: changed}")
        .assertFailed(Reason.InvalidSpec, "view", "lookback");
    nights
        .next("name: keyless, incremental: {column: changed}")
        .assertFailed(Reason.InvalidSpec, "key");

    it.mode = "Append";
    nights.next(JOB).assertFailed(Reason.InvalidSpec, "Upsert");
    nights
        .next("name: job, incremental: {column: cached}")
        .assertFailed(Reason.InvalidSpec, "CACHE", "Upsert");
    assertThat(it.targetTables()).isEmpty();

    route(QUIET, Warehouse.STAND_IN);
    it.sourceTable("job", "id int PRIMARY KEY, changed timestamp");
    nights
        .next(JOB + ", transform: SELECT 1")
        .assertFailed(Reason.InvalidSpec, "only the changed rows");
  }

  /** Runs the next night, which must publish so many rows, and returns what it printed. */
  private String copies(int rows, String table) throws InterruptedException {
    String out = nights.next(table).assertSucceeded().out();
    assertThat(out).contains(".job: " + rows + " row");
    return out;
  }

  private Outcome cli(String command, String table) {
    return Outcome.ofCli(command, "-o", "json", "-f", it.manifest(table).toString());
  }

  private List<String> ids() {
    return it.targetQuery("SELECT id FROM " + it.inTarget("job") + " ORDER BY id");
  }

  private void write(String sql) {
    it.source.database().execute(sql.formatted(it.inSource("job")));
  }

  private Connection begin(String sql) throws SQLException {
    Connection connection = it.source.database().connect();
    connection.setAutoCommit(false);
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql.formatted(it.inSource("job")));
    }
    return connection;
  }
}
