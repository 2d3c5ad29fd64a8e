package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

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
    it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    tables = new CreatedTables(it);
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
  void aReplaceFollowsPartitionsThatAreAddedDetachedOrWidened() {
    tables.inSource(LOG);
    it.run(ALL).assertSucceeded();
    tables.accept("CREATE TABLE $.mine PARTITION OF $.log FOR VALUES FROM (90) TO (99)");
    tables.inSource(
        """
        ALTER TABLE $.log DETACH PARTITION $.log_0;
        CREATE TABLE $.log_2 PARTITION OF $.log FOR VALUES FROM (20) TO (30);
        ALTER INDEX $.log_2_pkey RENAME TO two;
        INSERT INTO $.log VALUES (21)""");
    it.mode = "Replace";
    it.spec.put("runId", "2");

    it.run(ALL).assertSucceeded();

    tables.accept("DROP TABLE $.mine");
    assertAlike();
    assertThat(placed("log")).containsExactly("11|log_1", "21|log_2");
    assertThat(placed("log_0")).containsExactly("1|log_0");

    tables.inSource(
        """
        DROP TABLE $.log_2;
        CREATE TABLE $.wide PARTITION OF $.log FOR VALUES FROM (20) TO (50);
        INSERT INTO $.log VALUES (22), (41)""");
    it.mode = "Upsert";
    it.spec.put("runId", "3");

    assertThat(it.run("name: log").assertSucceeded().out()).contains("wide was not added");
    assertThat(placed("log")).containsExactly("11|log_1", "21|log_2", "22|log_2", "41|log_default");
  }

  @Test
  void aSyncAddsANewPartitionBeforeItsRows() throws InterruptedException {
    tables.inSource(LOG, "CREATE TABLE $.rest PARTITION OF $.log DEFAULT");
    it.spec.put("sync", "{mode: Continuous}");
    try (RunningCli sync = new RunningCli(it.manifest(ALL))) {
      sync.untilOutput("1 table flowing");
    }
    tables.inSource(
        "CREATE TABLE $.log_2 PARTITION OF $.log FOR VALUES FROM (20) TO (30)",
        "CREATE TABLE $.log_3 PARTITION OF $.log FOR VALUES FROM (30) TO (40)",
        "INSERT INTO $.log VALUES (21), (99)");

    Outcome.ofCli("run", "--finish", "-f", it.manifest(ALL).toString()).assertSucceeded();

    assertAlike();
    assertThat(placed("log")).containsExactly("1|log_0", "11|log_1", "21|log_2", "99|rest");
  }
}
