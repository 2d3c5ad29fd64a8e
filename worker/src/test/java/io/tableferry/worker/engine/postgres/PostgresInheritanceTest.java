package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.cli.Nights;
import io.tableferry.worker.contract.CreatedTables;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.contract.Scenario;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each row of a tree of tables arrives once. */
@Tag("slow")
class PostgresInheritanceTest {
  private static final String ALL = "name: '*'";
  private static final String TREE =
      """
      CREATE TABLE $.vehicle (id serial PRIMARY KEY, n int);
      CREATE TABLE $.asset (n int PRIMARY KEY);
      CREATE TABLE $.truck (PRIMARY KEY (id)) INHERITS ($.vehicle);
      CREATE TABLE $.tanker (PRIMARY KEY (id)) INHERITS ($.truck, $.asset)""";

  @TempDir Path folder;
  private Scenario it;
  private CreatedTables tables;

  @BeforeEach
  void fillSource() {
    fill(Postgres.SERVER);
  }

  private void fill(Postgres source) {
    it = new Scenario(source, Postgres.SERVER, folder);
    tables = new CreatedTables(it);
    tables.inSource(
        TREE,
        "INSERT INTO $.vehicle (n) VALUES (10); INSERT INTO $.truck (n) VALUES (20), (30)",
        "INSERT INTO $.tanker VALUES (1, 40)");
  }

  private List<String> own(String table) {
    return tables.query("SELECT id, n FROM ONLY $." + table + " ORDER BY id, n");
  }

  private void assertVerified(String... spec) {
    Outcome outcome = Outcome.ofCli("verify", "-f", it.manifest(spec).toString());
    assertThat(outcome.exitCode()).as(outcome.toString()).isZero();
  }

  @Test
  void eachTableGetsItsOwnRowsAndItsKeys() {
    tables.inSource("CREATE TABLE $.trip (v int CONSTRAINT in_a REFERENCES $.vehicle)");
    String[] spec = {ALL, "name: vehicle, partitioning: {count: 2}"};

    it.run(spec).assertSucceeded();

    assertThat(own("vehicle")).containsExactly("1|10");
    assertThat(own("truck")).containsExactly("2|20", "3|30");
    assertThat(own("tanker")).containsExactly("1|40");
    assertThat(tables.query("SELECT n FROM ONLY $.asset")).isEmpty();
    assertThat(tables.indexes("vehicle")).containsExactly("vehicle_pkey");
    assertThat(tables.foreignKeys("trip")).containsExactly("in_a");
    assertThat(tables.query("SELECT n FROM $.vehicle"))
        .containsExactlyInAnyOrder("10", "20", "30", "40");
    assertThat(tables.query("SELECT n FROM $.asset")).containsExactly("40");
    assertVerified(spec);
  }

  @Test
  void aReplaceFollowsASourceThatDropsAnInheritedCheckOrAChild() {
    tables.inSource("ALTER TABLE $.vehicle ADD CONSTRAINT small CHECK (n < 100)");
    it.run(ALL).assertSucceeded();
    tables.inSource(
        "ALTER TABLE $.vehicle DROP CONSTRAINT small; INSERT INTO $.truck (n) VALUES (200)",
        "DROP TABLE $.tanker");
    it.mode = "Replace";
    it.spec.put("runId", "2");

    assertThat(it.run(ALL).assertSucceeded().out()).contains("no longer inherits");

    assertThat(tables.query("SELECT n FROM $.vehicle"))
        .containsExactlyInAnyOrder("10", "20", "30", "200");
    assertThat(tables.query("SELECT n FROM $.asset")).isEmpty();
    assertThat(own("tanker")).containsExactly("1|40");

    tables.inSource("ALTER TABLE $.truck RENAME TO lorry");
    it.spec.put("runId", "3");
    it.run("name: vehicle", "name: lorry, targetName: truck").assertSucceeded();
    assertThat(tables.query("SELECT n FROM $.vehicle")).hasSize(4);
  }

  @Test
  void aTargetWithTheSameTreeIsWrittenTableByTable() {
    tables.accept("CREATE SCHEMA $", TREE, "INSERT INTO $.truck VALUES (1, 99)");
    it.run("name: vehicle").assertSucceeded();
    tables.inSource("UPDATE ONLY $.vehicle SET n = 11");

    for (String mode : List.of("Upsert", "Replace")) {
      it.mode = mode;
      it.spec.put("runId", mode);
      assertThat(it.run("name: vehicle").assertSucceeded().out()).contains("truck", "not copied");
      assertThat(own("vehicle")).containsExactly("1|11");
      assertThat(own("truck")).containsExactly("1|99");
    }

    it.spec.put("runId", "all");
    it.run(ALL).assertSucceeded();
    assertThat(tables.query("SELECT n FROM $.vehicle"))
        .containsExactlyInAnyOrder("11", "20", "30", "40");
    assertVerified(ALL);
  }

  @Test
  void aTableWhoseDescendantsTheSpecDoesNotMentionKeepsTheirRows() {
    assertThat(it.run("name: truck", "name: 'v*'").assertSucceeded().out())
        .contains("truck: the table is copied with the rows of " + it.sourceSchema + ".tanker")
        .doesNotContain("not copied");
    assertThat(own("vehicle")).containsExactly("1|10");
    assertThat(own("truck")).containsExactly("1|40", "2|20", "3|30");

    it.run(ALL).assertFailed(Reason.TargetNotEmpty, "in the target twice");
    it.mode = "Append";
    it.spec.put("runId", "2");
    it.run(ALL).assertFailed(Reason.TargetNotEmpty, "in the target twice");

    it.mode = "Replace";
    it.run(ALL).assertSucceeded();
    assertThat(own("truck")).containsExactly("2|20", "3|30");
    assertThat(own("tanker")).containsExactly("1|40");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Create", "Append"})
  void anIncrementBringsEachTableItsOwnNewRows(String mode) throws InterruptedException {
    // A database of its own, since any open transaction holds watermarks back.
    fill(new Postgres(PostgresServer.shared().newDatabase()));
    tables.accept("CREATE SCHEMA $", TREE);
    it.mode = mode;
    Nights nights = new Nights(it);
    String[] spec = {
      "name: vehicle, incremental: {column: id}", "name: truck, incremental: {column: id}"
    };
    nights.next(spec).assertSucceeded();
    tables.inSource("INSERT INTO $.truck (n) VALUES (50); INSERT INTO $.vehicle (n) VALUES (60)");

    nights.next(spec).assertSucceeded();

    assertThat(own("vehicle")).containsExactly("1|10", "5|60");
    assertThat(own("truck")).containsExactly("2|20", "3|30", "4|50");
  }

  @Test
  void anExcludedTableIsLeftOut() {
    assertThat(it.run(ALL + ", exclude: [tanker]").assertSucceeded().out())
        .contains("The rows of " + it.sourceSchema + ".tanker, which inherit from it, are not");

    assertThat(own("truck")).containsExactly("2|20", "3|30");
  }

  @Test
  void aSyncFollowsEachTableByItself() throws InterruptedException {
    it.spec.put("sync", "{mode: Continuous}");
    assertThat(Outcome.ofCli("plan", "-f", it.manifest("name: vehicle").toString()).out())
        .contains(Reason.InvalidSpec.name(), "so that each is synced by itself");
    tables.accept("CREATE SCHEMA $", TREE);
    try (RunningCli sync = new RunningCli(it.manifest(ALL))) {
      sync.untilOutput("4 tables flowing");
    }
    tables.inSource(
        "UPDATE ONLY $.vehicle SET n = 11; UPDATE $.vehicle SET n = 21 WHERE id = 2",
        "TRUNCATE ONLY $.asset");

    Outcome.ofCli("run", "--finish", "-f", it.manifest(ALL).toString()).assertSucceeded();

    assertThat(own("vehicle")).containsExactly("1|11");
    assertThat(own("truck")).containsExactly("2|21", "3|30");
    assertThat(own("tanker")).containsExactly("1|40");
    assertThat(tables.query("SELECT n FROM $.vehicle"))
        .containsExactlyInAnyOrder("11", "21", "30", "40");
  }
}
