package io.tableferry.worker.engine.postgres;

import static io.tableferry.testkit.FaultPoints.POSTGRES_VALIDATE_CONSTRAINT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tableferry.api.ConnectionType;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.ConnectionSpecs;
import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.contract.Scenario;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * What an application feels of our locks. Its statements fail if they wait as long as they once
 * did.
 */
@Tag("slow")
class PostgresLockTest {
  private static final String IMPATIENT = "SET lock_timeout = '20s'";
  private static final long MID_COPY = 8_000_000;
  private static final String[] BOTH = {"name: p", "name: c"};

  private final Database database = Postgres.SERVER.database();
  private Scenario it;

  @BeforeEach
  void parentAndChildInTheSource(@TempDir Path folder) {
    it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    it.sourceTable("p", "id int PRIMARY KEY, n int", "1, 1", "2, 2");
    it.sourceTable("c", "id int PRIMARY KEY, p int REFERENCES " + it.inSource("p"), "1, 1", "2, 2");
  }

  private void replacingParentAndChild() {
    it.targetTable("p", "id int PRIMARY KEY, n int", "1, 0");
    it.targetTable("c", "id int PRIMARY KEY, p int REFERENCES " + it.inTarget("p"), "1, 1");
    it.mode = "Replace";
  }

  private static Connection inTransaction(Database database, String sql) throws SQLException {
    Connection connection = database.connect();
    connection.setClientInfo("ApplicationName", "nightly report");
    connection.setAutoCommit(false);
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
    return connection;
  }

  @Test
  void aPublishNamesWhoBlocksItAndKeepsTrying() throws Exception {
    replacingParentAndChild();
    try (Connection report =
            inTransaction(database, "SELECT 'top secret' FROM " + it.inTarget("c"));
        RunningCli cli = new RunningCli(it.manifest(BOTH))) {
      cli.until(() -> assertThat(cli.out().split("is locked by pid")).hasSizeGreaterThan(2));
      database.execute(
          IMPATIENT, "UPDATE " + it.inTarget("p") + " SET n = 5", "TABLE " + it.inTarget("c"));
      assertThat(cli.out())
          .contains(
              it.targetSchema + ".c is locked",
              "user ferry",
              "nightly report",
              "in a transaction of")
          .doesNotContain("top secret", "Trying again");
      assertThat(it.targetRows("c")).containsExactly("1|1");

      report.commit();

      cli.outcome().assertSucceeded();
    }
    assertThat(it.targetRows("c")).containsExactlyInAnyOrder("1|1", "2|2");
  }

  /** The application locks the tables in the opposite order to ours, and without a pause. */
  @Test
  void anApplicationNeverLosesADeadlockToAPublish() {
    replacingParentAndChild();
    AtomicBoolean published = new AtomicBoolean();
    AtomicInteger transactions = new AtomicInteger();
    Runnable client =
        () -> {
          try (Connection connection = database.connect();
              Statement statement = connection.createStatement()) {
            while (!published.get()) {
              statement.execute(
                  "BEGIN; TABLE %s; SELECT pg_sleep(0.02); UPDATE %s SET p = 1 WHERE id = 1; COMMIT"
                      .formatted(it.inTarget("p"), it.inTarget("c")));
              transactions.incrementAndGet();
            }
          } catch (SQLException e) {
            throw new IllegalStateException(e);
          }
        };
    List<CompletableFuture<Void>> clients =
        Stream.generate(() -> CompletableFuture.runAsync(client, task -> new Thread(task).start()))
            .limit(3)
            .toList();
    try {
      await().atMost(Duration.ofMinutes(2)).until(() -> transactions.get() > 0);
      it.run(BOTH).assertSucceeded();
    } finally {
      published.set(true);
    }

    clients.forEach(CompletableFuture::join);
    assertThat(it.targetRows("p")).containsExactlyInAnyOrder("1|1", "2|2");
  }

  @Test
  void aStatementOfPostSqlDoesNotQueueEither() throws Exception {
    it.targetTable("other", "id int");
    it.targetOptions =
        ", postSql: [" + Scenario.yaml("ALTER TABLE " + it.inTarget("other") + " ADD n int") + "]";
    try (Connection report = inTransaction(database, "TABLE " + it.inTarget("other"));
        RunningCli cli = new RunningCli(it.manifest("name: p"))) {
      cli.untilOutput("another session holds a lock");
      database.execute(IMPATIENT, "INSERT INTO " + it.inTarget("other") + " VALUES (1)");
      report.commit();

      cli.outcome().assertSucceeded();
    }
    assertThat(it.targetRows("other")).containsExactly("1|<null>");
  }

  @Test
  void theServerEndsAFrozenPublisher() throws Exception {
    replacingParentAndChild();
    try (FaultProxy proxy = new FaultProxy(database)) {
      it.targetLogin = database.withUrl(proxy.url());
      FaultProxy.Hold frozen = proxy.holdRequest("DELETE FROM " + it.inTarget("p"), 0);
      try (RunningCli cli = new RunningCli(it.manifest(BOTH))) {
        frozen.awaitReached();
        database.execute(IMPATIENT, "INSERT INTO " + it.inTarget("c") + " VALUES (9, 1)");
        assertThat(it.targetRows("c")).containsExactlyInAnyOrder("1|1", "9|1");
        frozen.release();

        cli.outcome().assertSucceeded();
      }
    }
    assertThat(it.targetRows("c")).containsExactlyInAnyOrder("1|1", "2|2");
  }

  @Test
  void aNewForeignKeyIsValidatedBesideWritersAndAfterACrash() throws Exception {
    String validated =
        "SELECT convalidated, obj_description(oid, 'pg_constraint') IS NULL FROM pg_constraint WHERE contype = 'f' AND conrelid = '%s'::regclass"
            .formatted(it.inTarget("c"));
    try (FaultProxy proxy = new FaultProxy(database)) {
      it.targetLogin = database.withUrl(proxy.url());
      FaultProxy.Hold validating = proxy.holdReply(POSTGRES_VALIDATE_CONSTRAINT, 0, 0);
      try (RunningCli cli = new RunningCli(it.manifest(BOTH))) {
        validating.awaitReached();
        database.execute(
            "BEGIN; LOCK %s, %s IN ROW EXCLUSIVE MODE NOWAIT; COMMIT"
                .formatted(it.inTarget("p"), it.inTarget("c")));
        assertThat(it.targetQuery(validated)).containsExactly("f|f");
        validating.cut();

        cli.outcome().assertSucceeded();
      }
    }
    assertThat(it.targetQuery(validated)).containsExactly("t|t");
  }

  /** The reader stands still in mid-stream, and its server process cannot send. */
  @ParameterizedTest
  @CsvSource({"'', 1", "', maxConnections: 2', 2"})
  void aFrozenReaderGivesWayToDdl(String limit, int partitions) throws Exception {
    String table = it.inSource("wide");
    database.execute(
        "CREATE TABLE %s AS SELECT id, repeat('x', 1000) AS filler FROM generate_series(1, 20000) id"
            .formatted(table));
    try (FaultProxy proxy = new FaultProxy(database)) {
      it.sourceLogin = database.withUrl(proxy.url());
      Path manifest =
          it.manifest("name: wide, partitioning: {column: id, count: " + partitions + "}");
      Files.writeString(
          manifest,
          Files.readString(manifest).replace("secretName: from", "secretName: from" + limit));
      AtomicLong bytes = new AtomicLong();
      CountDownLatch thaw = new CountDownLatch(1);
      proxy.tap(
          passage -> {
            if (passage.mentions("xxxxxxxx")
                && bytes.addAndGet(passage.bytes().length()) > MID_COPY) {
              thaw.await();
            }
          });
      try (RunningCli cli = new RunningCli(manifest)) {
        cli.until(() -> assertThat(bytes).hasValueGreaterThan(MID_COPY));
        database.execute(IMPATIENT, "ALTER TABLE " + table + " ALTER filler SET DEFAULT ''");
        database.execute("DELETE FROM " + table + " WHERE id % 2 = 0");
        cli.untilOutput("waited for a lock on " + it.sourceSchema + ".wide");
        thaw.countDown();

        cli.outcome().assertSucceeded();
      }
    }
    assertThat(
            it.targetQuery(
                "SELECT count(*), count(*) FILTER (WHERE id % 2 = 0) FROM " + it.inTarget("wide")))
        .containsExactly("10000|0");
  }

  @Test
  void theWatchdogLeavesALoginsLastConnectionToTheWork() throws Exception {
    String login = it.sourceSchema;
    PostgresServer.shared()
        .superuser("postgres")
        .execute(
            "CREATE ROLE " + login + " LOGIN PASSWORD 'only-one' CONNECTION LIMIT 1 IN ROLE ferry");
    it.sourceLogin = database.withLogin(login, "only-one");
    CompletableFuture<String> note = new CompletableFuture<>();
    try (PostgresWatchdog unused =
        new PostgresWatchdog(
            ConnectionSpecs.withSecret(
                "from", ConnectionType.valueOf("PostgreSQL"), database.url(), "from"),
            (secret, key) -> Optional.ofNullable(it.sourceLogin.secret().get(key)),
            note::complete)) {
      assertThat(note.get()).contains("CONNECTION LIMIT. Set maxConnections");
    }

    it.run("name: p").assertSucceeded();

    assertThat(it.targetRows("p")).hasSize(2);
  }
}
