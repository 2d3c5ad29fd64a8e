package io.tableferry.worker.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.cli.Nights;
import io.tableferry.worker.contract.CreatedTables;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The target never gives out a number that the source has given out. */
@Tag("slow")
class SequencesTest {
  private static final String ALL = "name: '*'";

  @TempDir Path folder;
  private Scenario it;
  private CreatedTables tables;

  private void route(TestServer source, TestServer target) {
    it = new Scenario(source, target, folder);
    tables = new CreatedTables(it);
  }

  private static TestServer server(String type) {
    return type.equals("PostgreSQL") ? Postgres.SERVER : SqlServer.SERVER;
  }

  /** The source has given out 1 to 100, and only the first half is left. */
  private void halfDeleted(String table) {
    tables.inSource(
        "CREATE TABLE $.%s (id serial PRIMARY KEY, n int)".formatted(table),
        "INSERT INTO $.%s (n) SELECT generate_series(1, 100)".formatted(table),
        "DELETE FROM $.%s WHERE id > 50".formatted(table));
  }

  /** What a new row gets in a column. */
  private String inserted(String table, String column) {
    tables.accept("INSERT INTO $.%s (n) VALUES (-1)".formatted(table));
    String value = tables.query("SELECT %s FROM $.%s WHERE n = -1".formatted(column, table)).get(0);
    tables.accept("DELETE FROM $.%s WHERE n = -1".formatted(table));
    return value;
  }

  private String drawn(String sequence) {
    return tables
        .query(
            (it.target == Postgres.SERVER ? "SELECT nextval('$.%s')" : "SELECT NEXT VALUE FOR $.%s")
                .formatted(sequence))
        .get(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"PostgreSQL", "SqlServer"})
  void createdTablesGetTheSourcesSequences(String target) {
    route(Postgres.SERVER, server(target));
    String other = it.sourceSchema + "_other";
    halfDeleted("own");
    tables.inSource(
        "CREATE SCHEMA " + other,
        "CREATE SEQUENCE %1$s.shared; SELECT setval('%1$s.shared', 500)".formatted(other),
        "CREATE TABLE $.a (id bigint DEFAULT nextval('%s.shared'), n int)".formatted(other),
        "CREATE TABLE $.b (id int DEFAULT nextval('%s.shared')::int, n int)".formatted(other),
        "INSERT INTO $.b VALUES (600, 0)",
        "CREATE TABLE $.lender (id serial, n int); SELECT setval('$.lender_id_seq', 30)",
        "CREATE TABLE $.borrower (id int DEFAULT nextval('$.lender_id_seq'), n int)",
        "CREATE SEQUENCE $.loose; SELECT setval('$.loose', 3000000000)",
        "CREATE SEQUENCE $.down INCREMENT -5; SELECT setval('$.down', -21)",
        "CREATE SEQUENCE $.cached CACHE 20; SELECT nextval('$.cached')",
        "CREATE SEQUENCE $.uncalled; ALTER SEQUENCE $.uncalled RESTART WITH 70",
        "CREATE SEQUENCE $.round MAXVALUE 9 CYCLE; SELECT setval('$.round', 9)",
        "CREATE SEQUENCE $.unwanted");

    String out =
        it.run(ALL + ", exclude: [unwanted]", "name: a, columns: [{name: id, targetName: num}]")
            .assertSucceeded()
            .out();

    assertThat(out).doesNotContain("defaults [", "unwanted");
    assertThat(inserted("own", "id")).isEqualTo("101");
    assertThat(List.of(inserted("a", "num"), inserted("b", "id"))).containsExactly("601", "602");
    assertThat(List.of(inserted("lender", "id"), inserted("borrower", "id")))
        .containsExactly("31", "32");
    assertThat(List.of("loose", "down", "cached", "uncalled", "round"))
        .map(this::drawn)
        .containsExactly("3000000001", "-26", "21", "70", "1");
  }

  @Test
  void aSequenceDoesNotTakeTheNameOfANewTable() {
    route(Postgres.SERVER, Postgres.SERVER);
    tables.inSource(
        "CREATE SEQUENCE $.shared",
        "CREATE TABLE $.a (id text DEFAULT 'A' || nextval('$.shared'), n int)",
        "CREATE TABLE $.b (n int); INSERT INTO $.b VALUES (7)");
    it.spec.put("parallelism", "1");

    String out = it.run(ALL, "name: b, targetName: shared").assertSucceeded().out();

    assertThat(out).contains("the sequence is not created").doesNotContain("sequence is created");
    assertThat(it.targetRows("shared")).containsExactly("7");
  }

  @Test
  void postgresKeepsAnExpressionAndAnOwner() {
    route(Postgres.SERVER, Postgres.SERVER);
    tables.inSource(
        "CREATE SEQUENCE $.\"o'dd ?\"; SELECT setval('$.\"o''dd ?\"', 41)",
        "CREATE TABLE $.t (id serial, code text DEFAULT 'INV-' || lpad(nextval('$.\"o''dd ?\"')::text, 4, '0'), n int)",
        "CREATE TABLE $.u (id int DEFAULT nextval('$.t_id_seq')); SELECT setval('$.t_id_seq', 7)");

    it.run("name: t").assertSucceeded();

    assertThat(inserted("t", "code")).isEqualTo("INV-0042");
    assertThat(tables.query("SELECT nextval(pg_get_serial_sequence('$.t', 'id'))"))
        .containsExactly("9");
  }

  @ParameterizedTest
  @CsvSource({
    "PostgreSQL, Create",
    "PostgreSQL, Replace",
    "PostgreSQL, Append",
    "PostgreSQL, Upsert",
    "SqlServer, Create",
    "SqlServer, Upsert"
  })
  void countersThatAreThereAlreadyOnlyMoveForward(String target, String mode) {
    route(Postgres.SERVER, server(target));
    boolean postgres = it.target == Postgres.SERVER;
    String draws = postgres ? "nextval('$.%s')" : "NEXT VALUE FOR $.%s";
    halfDeleted("t");
    tables.inSource(
        "CREATE TABLE $.empty (id serial PRIMARY KEY, n int); SELECT setval('$.empty_id_seq', 5000000)",
        "CREATE SEQUENCE $.loose; SELECT setval('$.loose', 800)");
    it.targetTable(
        "t",
        "id int %s PRIMARY KEY, n int"
            .formatted(postgres ? "GENERATED ALWAYS AS IDENTITY" : "IDENTITY"));
    tables.accept(
        "CREATE SEQUENCE $.other START WITH 1",
        "CREATE SEQUENCE $.ahead START WITH 9000",
        "CREATE SEQUENCE $.loose START WITH 3 INCREMENT BY 10",
        "CREATE TABLE $.empty (num int PRIMARY KEY DEFAULT %s, n int)"
            .formatted(draws.formatted("other")),
        "CREATE TABLE $.early (id int PRIMARY KEY DEFAULT %s, n int)"
            .formatted(draws.formatted("ahead")));
    it.mode = mode;

    it.run(
            "name: t",
            "name: t, targetName: early",
            "name: empty, columns: [{name: id, targetName: num}]")
        .assertSucceeded();

    // An identity of SQL Server that has never been used may skip one number.
    assertThat(inserted("t", "id")).isIn(postgres ? List.of("101") : List.of("101", "102"));
    assertThat(inserted("empty", "num")).isEqualTo("5000001");
    assertThat(inserted("early", "id")).isEqualTo("9000");
    assertThat(drawn("loose")).isEqualTo("803");
  }

  @ParameterizedTest
  @ValueSource(strings = {"PostgreSQL", "SqlServer"})
  void sqlServersCountersAreCarriedOverAndMovedAgain(String target) {
    route(SqlServer.SERVER, server(target));
    tables.inSource(
        "CREATE SEQUENCE $.ids START WITH 40",
        "CREATE SEQUENCE $.loose AS int START WITH -7 INCREMENT BY -1",
        "SELECT NEXT VALUE FOR $.loose",
        "CREATE TABLE $.t (id int IDENTITY PRIMARY KEY, num int DEFAULT NEXT VALUE FOR $.ids, n int)",
        "INSERT INTO $.t (n) VALUES (1), (2), (3)",
        "DELETE FROM $.t WHERE n > 1");
    it.run(ALL).assertSucceeded();
    assertThat(inserted("t", "CONCAT(id, '/', num)")).isEqualTo("4/43");
    assertThat(drawn("loose")).isEqualTo("-8");

    tables.inSource("INSERT INTO $.t (n) VALUES (4), (5), (6), (7)", "DELETE FROM $.t WHERE n > 1");
    it.mode = "Replace";
    it.spec.put("runId", "again");
    it.run(ALL).assertSucceeded();

    assertThat(inserted("t", "CONCAT(id, '/', num)")).isEqualTo("8/47");
  }

  @Test
  void aCutOverMovesThem() throws InterruptedException {
    route(Postgres.SERVER, Postgres.SERVER);
    halfDeleted("t");
    tables.inSource("CREATE SEQUENCE $.loose");
    it.spec.put("sync", "{mode: Continuous}");
    try (RunningCli sync = new RunningCli(it.manifest(ALL))) {
      sync.untilOutput("1 table flowing");
    }
    tables.inSource(
        "INSERT INTO $.t (n) SELECT generate_series(1, 100); DELETE FROM $.t WHERE id > 150",
        "SELECT setval('$.loose', 77)");

    Outcome.ofCli("run", "--finish", "-f", it.manifest(ALL).toString()).assertSucceeded();

    assertThat(inserted("t", "id")).isEqualTo("201");
    assertThat(drawn("loose")).isEqualTo("78");
  }

  @Test
  void anIncrementWithNoRowsMovesThem() throws InterruptedException {
    route(new Postgres(PostgresServer.shared().newDatabase()), Postgres.SERVER);
    halfDeleted("t");
    String table = "name: t, incremental: {column: id}";
    Nights nights = new Nights(it);
    nights.next(table).assertSucceeded();
    tables.inSource("SELECT setval('$.t_id_seq', 400)");

    nights.next(table).assertSucceeded();

    assertThat(inserted("t", "id")).isEqualTo("401");
  }

  @Test
  void anApplicationThatDrawsMeanwhileNeverGetsANumberTwice() {
    route(Postgres.SERVER, Postgres.SERVER);
    it.sourceTable("t", "n int");
    it.targetTable("t", "n int");
    tables.inSource("CREATE SEQUENCE $.s; SELECT setval('$.s', 90000)");
    tables.accept("CREATE SEQUENCE $.s");
    AtomicBoolean running = new AtomicBoolean(true);
    CompletableFuture<List<Long>> application =
        CompletableFuture.supplyAsync(
            () -> {
              List<Long> numbers = new ArrayList<>();
              do {
                tables.query("SELECT nextval('$.s') FROM generate_series(1, 20)").stream()
                    .map(Long::valueOf)
                    .forEach(numbers::add);
              } while (running.get());
              return numbers;
            });

    try {
      it.run(ALL).assertSucceeded();
    } finally {
      running.set(false);
    }

    assertThat(application.join()).isSorted().doesNotHaveDuplicates();
    assertThat(Long.valueOf(drawn("s"))).isGreaterThan(90000);
  }

  @Test
  void planningNamesTheGrantsAndLimitsThatWouldLeaveACounterBehind() {
    Database database = PostgresServer.shared().newDatabase("db_counters");
    Database admin = PostgresServer.shared().superuser("db_counters");
    Postgres server = new Postgres(database);
    route(server, server);
    it.targetTable("plain", "id int");
    admin.execute(
        "CREATE TABLE %1$s (id serial); GRANT SELECT ON %1$s TO PUBLIC; SELECT setval('%2$s', 40000)"
            .formatted(it.inSource("t"), it.inSource("t_id_seq")),
        "CREATE TABLE %1$s (id smallserial); GRANT ALL ON %1$s TO PUBLIC"
            .formatted(it.inTarget("t")));

    it.run("name: t, targetName: plain").assertSucceeded();
    String toRead =
        "GRANT SELECT ON ALL SEQUENCES IN SCHEMA %s TO %s"
            .formatted(it.sourceSchema, database.username());
    it.run("name: t, targetName: created").assertFailed(Reason.PermissionDenied, toRead);
    admin.execute(toRead);
    String toMove =
        "GRANT SELECT, UPDATE ON SEQUENCE %s.t_id_seq TO %s"
            .formatted(it.targetSchema, database.username());
    it.run("name: t").assertFailed(Reason.PermissionDenied, toMove);
    admin.execute(toMove);
    it.run("name: t").assertFailed(Reason.TargetIncompatible, "ends at 32767");
    assertThat(it.workTables()).isEmpty();
  }
}
