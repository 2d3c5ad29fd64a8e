package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A table that fails holds back only the tables that must be published with it. */
@Tag("slow")
class FailedTablesTest {
  private static final String ALL = "name: '*'";
  private static final String NARROW = ", columns: [{name: n, targetType: smallint}]";

  private Scenario it;

  @BeforeEach
  void scenario(@TempDir Path folder) {
    it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
  }

  private void onSource(String sql) {
    it.source.database().execute(sql.replace("$", it.sourceSchema));
  }

  private List<String> published() {
    return it.targetTables().stream().filter(name -> !name.startsWith("_tableferry_")).toList();
  }

  @Test
  void theRestFinishAndARetryDoesOnlyWhatIsLeft() {
    onSource(
        """
        CREATE TABLE $.bad (id int PRIMARY KEY, n int); INSERT INTO $.bad VALUES (7, 70000);
        CREATE TABLE $.child (id int REFERENCES $.bad); INSERT INTO $.child VALUES (7);
        CREATE TABLE $.big (id int, n int); INSERT INTO $.big VALUES (1, 1), (9, 70000);
        CREATE TABLE $.good (id int PRIMARY KEY); INSERT INTO $.good VALUES (1);
        CREATE TABLE $.good_child (id int REFERENCES $.good); INSERT INTO $.good_child VALUES (1);
        CREATE TABLE $.twice (id int); INSERT INTO $.twice VALUES (1), (1)""");
    it.targetTable("twice", "id int PRIMARY KEY");
    it.targetOptions = ", postSql: ['CREATE TABLE " + it.targetSchema + ".after ()']";
    it.spec.put("parallelism", "1");
    String[] tables = {
      ALL,
      "name: bad" + NARROW,
      "name: big, partitioning: {column: id, count: 2, lowerBound: 0, upperBound: 10}" + NARROW
    };

    Outcome first =
        it.run(tables).assertFailures(".big, partition 2 of 2: ", ".twice: ", ".bad: column n");
    assertThat(first.err()).contains("must be published together", ".child");
    assertThat(first.out()).contains("2 of 6 tables are published");
    assertThat(published()).containsExactlyInAnyOrder("good", "good_child", "twice");

    onSource("UPDATE $.bad SET n = 7; UPDATE $.big SET n = 9 WHERE id = 9; DELETE FROM $.twice");
    onSource("INSERT INTO $.good VALUES (2)");
    assertThat(it.run(tables).assertSucceeded().out()).contains("Copying 4 tables");
    assertThat(published()).hasSize(7).contains("after");
    assertThat(it.targetRows("good")).containsExactly("1");
    assertThat(it.targetRows("big")).containsExactlyInAnyOrder("1|1", "9|9");
    assertThat(foreignKeys()).isEqualTo(2);
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  void aProblemInPlanningHoldsBackItsForeignKeyGroupAndThePostLoadWork() {
    onSource(
        """
        CREATE TABLE $.parent (id int PRIMARY KEY);
        CREATE TABLE $.bad (id int PRIMARY KEY REFERENCES $.parent);
        CREATE TABLE $.child (id int REFERENCES $.bad);
        CREATE TABLE $.heir () INHERITS ($.bad);
        CREATE TABLE $.good (id int, secret int); INSERT INTO $.good VALUES (1, 1);
        REVOKE SELECT ON $.bad FROM current_user""");
    it.run(ALL + ", columns: [{name: secert, omit: true}]")
        .assertFailed(Reason.PermissionDenied, "secert");
    it.targetOptions = ", publish: Together";
    it.run(ALL).assertFailed(Reason.PermissionDenied);
    assertThat(it.targetTables()).isEmpty();

    it.targetOptions = ", postSql: ['CREATE TABLE " + it.targetSchema + ".after ()']";
    Outcome first = it.run(ALL).assertFailures(".bad: ", "were not copied, since foreign keys");
    assertThat(first.err()).contains(".parent", ".child", ".heir");
    assertThat(first.out()).contains("1 of 5 tables are published");
    it.run(ALL).assertFailed(Reason.PermissionDenied, ".bad: ");
    assertThat(it.targetTables()).containsExactly("good");

    onSource("GRANT SELECT ON $.bad TO current_user");
    it.run(ALL).assertSucceeded();
    assertThat(it.targetTables()).hasSize(6).contains("after");
    assertThat(foreignKeys()).isEqualTo(2);
  }

  @Test
  void aTableThatIsDroppedAfterPlanningFailsAlone() {
    for (String table : List.of("first", "a", "gone", "z")) {
      it.sourceTable(table, "id int", "1");
    }
    it.spec.put("parallelism", "1");
    it.run("name: first").assertSucceeded();
    it.target
        .database()
        .execute(
            """
            CREATE FUNCTION %1$s.meddle() RETURNS trigger LANGUAGE plpgsql AS
              'BEGIN DROP TABLE IF EXISTS %2$s.gone; RETURN NULL; END';
            CREATE TRIGGER meddle AFTER INSERT ON %1$s.units EXECUTE FUNCTION %1$s.meddle()"""
                .formatted(it.ledgerSchema, it.sourceSchema));

    assertThat(it.run(ALL).assertFailures(".gone").out()).contains("3 of 4 tables are published");
    assertThat(published()).containsExactlyInAnyOrder("first", "a", "z");
  }

  @Test
  void onlyTheUsersOwnTerminalGetsTheKeys() {
    it.sourceTable("unfit", "id text PRIMARY KEY, n int", "'key-1', 1", "E'key-\\0332', 70000");
    it.sourceTable(
        "changed", "id text PRIMARY KEY, n int, m int", "'key-3', 1, 1", "'key-4', 2, 2");
    String[] tables = {"name: changed", "name: unfit" + NARROW};
    String ledger = it.ledgerSchema;
    Outcome plain = it.run("name: unfit" + NARROW).assertFailed(Reason.ValueDoesNotFit);
    assertThat(plain.out() + plain.err()).doesNotContain("key-");
    // Changes a row of the work table when its receipt is stored.
    it.target
        .database()
        .execute(
            """
            CREATE FUNCTION %1$s.meddle() RETURNS trigger LANGUAGE plpgsql AS $$
            DECLARE work text;
            BEGIN
              SELECT table_name INTO work FROM information_schema.columns WHERE table_schema = '%2$s' AND column_name = 'm';
              EXECUTE format('UPDATE %2$s.%%I SET m = 0 WHERE n = 2', work);
              RETURN NULL;
            END $$;
            CREATE TRIGGER meddle AFTER INSERT ON %1$s.receipts EXECUTE FUNCTION %1$s.meddle()"""
                .formatted(ledger, it.targetSchema));

    Outcome shown;
    System.setProperty("tableferry.stderrIsTerminal", "true");
    try {
      shown = it.run(tables);
    } finally {
      System.clearProperty("tableferry.stderrIsTerminal");
    }

    shown.assertFailures(
        "Columns that differ: m. Unless",
        "ValueDoesNotFit",
        "changed rows are at id: key-4",
        "the value of n that does not fit is in the row with id = key- 2");
    assertThat(shown.err().lines().filter(line -> line.contains("key-")))
        .allMatch(line -> line.startsWith("row: "));
    assertThat(shown.out()).doesNotContain("key-");
    for (String table : it.target.tables(ledger)) {
      assertThat(it.targetQuery("SELECT * FROM " + ledger + "." + table))
          .noneMatch(row -> row.contains("key-"));
    }
  }

  private long foreignKeys() {
    return it.target
        .database()
        .number(
            "SELECT count(*) FROM pg_constraint WHERE contype = 'f' AND connamespace = '"
                + it.targetSchema
                + "'::regnamespace");
  }
}
