package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.FaultProxy.Hold;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.cli.Nights;
import io.tableferry.worker.contract.CreatedTables;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.contract.Scenario;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A created table is partitioned like its source, and keeps working when those change. */
@Tag("slow")
class PartitionedTablesTest {
  private static final String ALL = "name: '*'";
  private static final String LOG =
      """
      CREATE TABLE $.log (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
      CREATE TABLE $.log_0 PARTITION OF $.log FOR VALUES FROM (0) TO (10);
      CREATE TABLE $.log_1 PARTITION OF $.log FOR VALUES FROM (10) TO (20);
      INSERT INTO $.log VALUES (1), (11)""";

  @TempDir Path folder;
  private Scenario it;
  private CreatedTables tables;

  @BeforeEach
  void connect() {
    connect(Postgres.SERVER);
  }

  private void connect(Postgres server) {
    it = new Scenario(server, server, folder);
    tables = new CreatedTables(it);
  }

  /** Other tests' transactions would hold back watermarks and VACUUM. */
  private void useOwnDatabase() {
    connect(new Postgres(PostgresServer.shared().newDatabase()));
  }

  private void nextRun(String mode) {
    it.mode = mode;
    it.spec.merge("runId", "1", String::concat);
  }

  private static String layoutOf(String schema) {
    return """
        SELECT concat_ws(' ', relname, pg_get_expr(relpartbound, 0), pg_get_partkeydef(oid),
          (SELECT p.relname FROM pg_inherits JOIN pg_class p ON p.oid = inhparent WHERE inhrelid = c.oid))
        FROM pg_class c WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = '%s') ORDER BY 1"""
        .formatted(schema);
  }

  private void assertAlike() {
    assertThat(it.targetQuery(layoutOf(it.targetSchema)))
        .isEqualTo(it.source.database().column(layoutOf(it.sourceSchema)));
  }

  private List<String> placed(String table) {
    return tables.query(
        "SELECT id, relname FROM $.%s t JOIN pg_class c ON c.oid = t.tableoid ORDER BY id"
            .formatted(table));
  }

  @Test
  void everyKindOfPartitionArrivesWithItsNameAndItsIndexes() {
    tables.inSource(
        LOG,
        """
        CREATE TABLE $.sale (id int, day date, region text, log int CONSTRAINT logged REFERENCES $.log) PARTITION BY RANGE (day, id);
        CREATE INDEX by_region ON $.sale (region);
        CREATE TABLE $.old PARTITION OF $.sale FOR VALUES FROM (MINVALUE, MINVALUE) TO ('2020-01-01', -5) PARTITION BY LIST (lower(region));
        CREATE TABLE $."it's, east" PARTITION OF $.old FOR VALUES IN ('e', 'it''s', NULL) PARTITION BY HASH (id);
        CREATE TABLE $.h0 PARTITION OF $."it's, east" FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE $.h1 PARTITION OF $."it's, east" FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        CREATE TABLE $.rest PARTITION OF $.sale (CONSTRAINT own CHECK (id > 0)) DEFAULT;
        ALTER INDEX $.h1_region_idx RENAME TO renamed;
        INSERT INTO $.sale VALUES (1, '2019-01-01', 'E', 1), (2, NULL, 'w', 11)""");

    assertThat(it.run(ALL).assertSucceeded().out())
        .contains("not carried over: checks of single partitions [rest.own].");

    assertAlike();
    assertThat(placed("sale")).containsExactly("1|h0", "2|rest");
    assertThat(tables.foreignKeys("sale")).contains("logged");
    tables.refuse("INSERT INTO $.log VALUES (20)", "INSERT INTO $.sale (id, log) VALUES (3, 2)");
  }

  @Test
  void whatCannotBeCarriedIsListedAndTheRowsArrive() {
    tables.inSource(
        LOG,
        """
        CREATE FUNCTION $.f(v int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1 + abs(v)';
        CREATE TABLE $.own (id int) PARTITION BY LIST ($.f(id));
        CREATE TABLE $.class (t text) PARTITION BY RANGE (t text_pattern_ops);
        CREATE TABLE $.half (id int) PARTITION BY HASH (id);
        CREATE TABLE $.half_0 PARTITION OF $.half FOR VALUES WITH (MODULUS 2, REMAINDER 0)""");
    tables.accept("CREATE SCHEMA $", "CREATE TABLE $.copy_1 (mine int)");

    String out =
        it.run(
                "name: own",
                "name: class",
                "name: half",
                "name: log, columns: [{name: id, targetType: text}]",
                "name: log, targetName: copy, columns: [{name: id, targetName: n}]")
            .assertSucceeded()
            .out();

    for (String table : List.of("own", "class", "half", "log")) {
      assertThat(out).contains(table + ": not carried over: partitioning [");
    }
    assertThat(placed("log")).containsExactly("1|log", "11|log");
    assertThat(tables.query("SELECT n FROM $.copy_0")).containsExactly("1");
    assertThat(tables.query("SELECT tableoid::regclass FROM $.copy WHERE n = 11"))
        .singleElement()
        .asString()
        .matches(".*copy_1_\\p{XDigit}{8}");
  }

  @Test
  void aReplaceFollowsPartitionsThatAreAddedDetachedOrWidened() throws SQLException {
    useOwnDatabase();
    tables.inSource(LOG);
    it.run(ALL).assertSucceeded();
    tables.accept("CREATE TABLE $.mine PARTITION OF $.log FOR VALUES FROM (90) TO (99)");
    tables.inSource(
        """
        ALTER TABLE $.log DETACH PARTITION $.log_0;
        CREATE TABLE $.log_2 PARTITION OF $.log FOR VALUES FROM (20) TO (30);
        ALTER INDEX $.log_2_pkey RENAME TO two;
        INSERT INTO $.log VALUES (21)""");
    nextRun("Replace");

    try (Connection reader = it.target.database().connect();
        Statement statement = reader.createStatement()) {
      statement.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
      it.run(ALL).assertSucceeded();
      ResultSet sum = statement.executeQuery(tables.inTarget("SELECT sum(id) FROM $.log"));
      sum.next();
      assertThat(sum.getInt(1)).as("an older snapshot sees all old rows").isEqualTo(1 + 11);
      statement.execute("COMMIT");
    }
    nextRun("Replace");
    it.run("name: log", "name: log_0, targetName: mine")
        .assertFailed(Reason.TargetIncompatible, "mine is a partition of");

    tables.accept("DROP TABLE $.mine");
    it.run(ALL).assertSucceeded();
    assertAlike();
    assertThat(placed("log")).containsExactly("11|log_1", "21|log_2");
    assertThat(placed("log_0")).containsExactly("1|log_0");

    tables.inSource(
        """
        DROP TABLE $.log_2;
        CREATE TABLE $.wide PARTITION OF $.log FOR VALUES FROM (20) TO (50);
        INSERT INTO $.log VALUES (22), (41)""");
    nextRun("Upsert");

    assertThat(it.run("name: log").assertSucceeded().out()).contains("wide was not added");
    assertThat(placed("log")).containsExactly("11|log_1", "21|log_2", "22|log_2", "41|log_default");
  }

  @Test
  void anIncrementGetsItsNewPartitionUnlessALargeDefaultWouldBeRead() throws InterruptedException {
    useOwnDatabase();
    tables.inSource(LOG, "CREATE TABLE $.rest PARTITION OF $.log DEFAULT");
    Nights nights = new Nights(it);
    String spec = "name: log, incremental: {column: id}";
    it.mode = "Append";
    nights.next(spec).assertSucceeded();
    String add =
        "CREATE TABLE $.log_%1$d PARTITION OF $.log FOR VALUES FROM (%1$d0) TO (%1$d9); INSERT INTO $.log VALUES (%1$d1)";
    tables.inSource(add.formatted(2));
    nights.next(spec).assertSucceeded();
    tables.inSource(add.formatted(3));
    tables.accept(
        "ALTER TABLE $.rest SET (fillfactor = 10, autovacuum_enabled = off)",
        "INSERT INTO $.rest SELECT -n, repeat('x', 600) FROM generate_series(1, 4200) n",
        "DELETE FROM $.rest");

    assertThat(nights.next(spec).assertSucceeded().out()).contains("log_3 was not added", "large");

    assertThat(placed("log")).containsExactly("1|log_0", "11|log_1", "21|log_2", "31|rest");
  }

  @Test
  void enumsAndBooleansAreKeysToo() {
    tables.inSource(
        """
        CREATE TYPE $.size AS ENUM ('small', 'large');
        CREATE TABLE $.box (id int, s $.size, open boolean) PARTITION BY RANGE (s);
        CREATE TABLE $.box_s PARTITION OF $.box FOR VALUES FROM ('small') TO ('large') PARTITION BY LIST (open);
        CREATE TABLE $.box_open PARTITION OF $.box_s FOR VALUES IN (true) PARTITION BY HASH (s);
        CREATE TABLE $.box_0 PARTITION OF $.box_open FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        INSERT INTO $.box VALUES (1, 'small', true)""");
    it.run(ALL).assertSucceeded();
    tables.inSource(
        "ALTER TYPE $.size ADD VALUE 'huge'",
        """
        CREATE TABLE $.box_h PARTITION OF $.box FOR VALUES FROM ('huge') TO (MAXVALUE) PARTITION BY LIST (s);
        CREATE TABLE $.box_huge PARTITION OF $.box_h FOR VALUES IN ('huge');
        CREATE TABLE $.bag (s $.size) PARTITION BY LIST (s);
        CREATE TABLE $.bag_huge PARTITION OF $.bag FOR VALUES IN ('huge');
        INSERT INTO $.box VALUES (2, 'huge')""");
    nextRun("Replace");

    assertThat(it.run(ALL).assertSucceeded().out()).doesNotContain("was not added");

    assertAlike();
    assertThat(placed("box")).containsExactly("1|box_0", "2|box_huge");
  }

  @Test
  void aRunGoesOnAfterEachLostConnection() throws Exception {
    tables.inSource(
        LOG,
        "CREATE TABLE $.kind (name text PRIMARY KEY)",
        "ALTER TABLE $.log ADD CONSTRAINT of_kind FOREIGN KEY (v) REFERENCES $.kind");
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      List<Hold> holds =
          Stream.of("PARTITION OF", "RENAME TO \"log_1\"", "VALIDATE CONSTRAINT")
              .map(text -> proxy.holdReply(text, 0, 0))
              .toList();
      CompletableFuture<Outcome> run = inBackground();
      for (Hold hold : holds) {
        hold.awaitReached();
        if (hold.equals(holds.get(2))) {
          tables.accept("SET LOCAL lock_timeout = 1; INSERT INTO $.kind VALUES ('not waiting')");
        }
        hold.cut();
      }
      run.get().assertSucceeded();

      tables.inSource("CREATE TABLE $.log_2 PARTITION OF $.log FOR VALUES FROM (20) TO (30)");
      nextRun("Upsert");
      Hold attaching = proxy.holdReply("ATTACH PARTITION", 0, 0);
      run = inBackground();
      attaching.awaitReached();
      attaching.cut();
      run.get().assertSucceeded();
    }

    assertAlike();
    assertThat(placed("log")).containsExactly("1|log_0", "11|log_1");
    assertThat(tables.foreignKeys("log")).containsExactly("of_kind");
    assertThat(tables.foreignKeys("log_0")).containsExactly("of_kind");
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  void aForeignKeyThatRowsBreakIsLeftOnNoPartition() {
    tables.inSource(
        LOG,
        """
        CREATE TABLE $.kind (name text PRIMARY KEY);
        ALTER TABLE $.log ADD CONSTRAINT of_kind FOREIGN KEY (v) REFERENCES $.kind""");
    it.run("name: kind").assertSucceeded();
    tables.inSource("INSERT INTO $.kind VALUES ('none'); INSERT INTO $.log VALUES (12, 'none')");

    it.run(ALL).assertFailed(Reason.ValueDoesNotFit, "of_kind", "no parent");

    tables.accept("INSERT INTO $.log VALUES (2, 'none')", "INSERT INTO $.kind VALUES ('none')");
    it.run(ALL).assertSucceeded();
    tables.refuse("INSERT INTO $.log VALUES (3, 'other')");
  }

  private CompletableFuture<Outcome> inBackground() {
    return CompletableFuture.supplyAsync(() -> it.run(ALL), task -> new Thread(task).start());
  }

  @Test
  void aSyncAddsANewPartitionBeforeItsRowsOrElseADefault() throws InterruptedException {
    tables.inSource(
        LOG, "CREATE TABLE $.rest PARTITION OF $.log DEFAULT", LOG.replace("log", "taken"));
    it.spec.put("sync", "{mode: Continuous}");
    try (RunningCli sync = new RunningCli(it.manifest(ALL))) {
      sync.untilOutput("2 tables flowing");
    }
    tables.inSource(
        "CREATE TABLE $.log_2 PARTITION OF $.log FOR VALUES FROM (20) TO (30)",
        "CREATE TABLE $.log_3 PARTITION OF $.log FOR VALUES FROM (30) TO (40)",
        "INSERT INTO $.log VALUES (21), (99)",
        "CREATE TABLE $.wide PARTITION OF $.taken FOR VALUES FROM (20) TO (40)",
        "INSERT INTO $.taken VALUES (21), (31)");
    tables.accept("CREATE TABLE $.mine PARTITION OF $.taken FOR VALUES FROM (20) TO (30)");

    Outcome.ofCli("run", "--finish", "-f", it.manifest(ALL).toString()).assertSucceeded();

    assertThat(placed("taken"))
        .containsExactly("1|taken_0", "11|taken_1", "21|mine", "31|taken_default");
    tables.inSource("DROP TABLE $.taken");
    tables.accept("DROP TABLE $.taken");
    assertAlike();
    assertThat(placed("log")).containsExactly("1|log_0", "11|log_1", "21|log_2", "99|rest");
  }
}
