package io.tableferry.worker.contract;

import static io.tableferry.worker.contract.Scenario.numbers;
import static io.tableferry.worker.contract.Scenario.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.engine.postgres.Postgres;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What every target must do. The source is PostgreSQL. */
public abstract class TargetContract extends RouteTest {

  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  private void addToSource(String row) {
    source().insert(it.inSource("t"), List.of(row));
  }

  protected void addToTarget(String row) {
    target().insert(it.inTarget("t"), List.of(row));
  }

  @Test
  protected void createsSchemaAndTablesAndKeepsRealDuplicates() {
    it.sourceTable("hit", "n int, s text(5)", "1, 'a'", "1, 'a'", "2, ''", "3, NULL");
    it.sourceTable("vacant", "n int");

    Outcome outcome =
        it.run("name: hit, partitioning: {column: n, count: 2}", "name: vacant").assertSucceeded();

    assertThat(outcome.out())
        .contains("2 tables, 4 rows; verified by Checksum; consistency Snapshot as of 2");
    assertThat(it.targetRows("hit")).containsExactlyInAnyOrder("1|a", "1|a", "2|", "3|<null>");
    assertThat(it.targetTables()).containsExactlyInAnyOrder("hit", "vacant");
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  protected void oddNamesAndTextStayText() {
    String table = "o'dd \"t\"]; --?";
    List<String> texts =
        List.of("", " ", "\\N", "Ωμέγα\r\n\"x\",|", "\n\\.\n", "🙂".repeat(12), "'); DROP --");
    it.sourceTable(
        table,
        source().quote("se]lect \"?'") + " text(12)",
        texts.stream().map(source()::literal).toList());

    it.run("name: " + yaml(table)).assertSucceeded();

    assertThat(it.targetRows(table)).containsExactlyInAnyOrderElementsOf(texts);
  }

  @Test
  protected void createFillsAnEmptyTableByColumnName() {
    it.sourceTable("t", "n int, s text(5)", "1, 'a'", "2, 'b'");
    it.targetTable("t", "extra int, " + target().quote("S") + " text(50), n bigint");

    it.run("name: t").assertSucceeded();

    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("<null>|a|1", "<null>|b|2");
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  protected void createRefusesATableWithRows() {
    it.sourceTable("t", "n int", "1");
    it.targetTable("t", "n int", "99");

    it.run("name: t").assertFailed(Reason.TargetNotEmpty, it.targetSchema + ".t", "Replace");

    assertThat(it.targetRows("t")).containsExactly("99");
    assertThat(target().tables(it.ledgerSchema)).isEmpty();
  }

  @Test
  protected void replaceSwapsTheRowsAndKeepsViews() {
    it.sourceTable("t", "n int", numbers(1, 5));
    it.targetTable("t", "n int", "99");
    target()
        .database()
        .execute("CREATE VIEW " + it.inTarget("v") + " AS SELECT n FROM " + it.inTarget("t"));
    it.mode = "Replace";

    it.run("name: t, partitioning: {count: 2}").assertSucceeded();

    assertThat(it.targetRows("v")).containsExactlyInAnyOrderElementsOf(numbers(1, 5));
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  protected void replaceWithNoRowsEmptiesTheTable() {
    it.sourceTable("t", "n int");
    it.targetTable("t", "n int", "99");
    it.mode = "Replace";
    it.targetOptions = ", allow: [EmptySource]";

    it.run("name: t").assertSucceeded();

    assertThat(it.targetRows("t")).isEmpty();
  }

  @Test
  protected void aSecondRunReportsThePublishAndCopiesOnlyAddedTables() {
    it.sourceTable("t", "n int", "1");
    it.sourceTable("added", "n int", "7");
    it.mode = "Replace";
    it.run("name: t").assertSucceeded();
    addToSource("2");
    addToTarget("99");
    it.spec.put("parallelism", "1");

    Outcome outcome = it.run("name: t, partitioning: {count: 3}", "name: added").assertSucceeded();

    assertThat(outcome.out()).contains("2 tables, 2 rows");
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "99");
    assertThat(it.targetRows("added")).containsExactly("7");
  }

  @Test
  protected void onlyANewRunIdCopiesOverAPublish() {
    it.sourceTable("t", "n int", "1", "2");
    it.mode = "Replace";
    it.run("name: t").assertSucceeded();

    it.run("name: t, where: n > 1").assertFailed(Reason.NewRunIdNeeded, "runId");
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "2");

    it.spec.put("runId", "second");
    it.run("name: t, where: n > 1").assertSucceeded();
    addToTarget("99");

    it.spec.remove("runId"); // as a git revert would
    it.run("name: t").assertFailed(Reason.NewRunIdNeeded, "second");
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("2", "99");
  }

  @Test
  protected void aPublishedTableThatWasDroppedIsCopiedAgain() {
    it.sourceTable("t", "n int", "1");
    it.run("name: t").assertSucceeded();
    target().database().execute("DROP TABLE " + it.inTarget("t"));

    it.run("name: t").assertSucceeded();

    assertThat(it.targetRows("t")).containsExactly("1");
  }

  @Test
  protected void aPublishedTableThatWasEmptiedIsNeitherReportedNorRefilled() {
    it.sourceTable("t", "n int", "1");
    it.run("name: t").assertSucceeded();
    target().database().execute("DELETE FROM " + it.inTarget("t"));

    it.run("name: t").assertFailed(Reason.NewRunIdNeeded, "emptied");

    assertThat(it.targetRows("t")).isEmpty();
  }

  @Test
  protected void aTableThatWasMadeAgainIsNotTakenForThePublishedOne() {
    it.sourceTable("t", "n int", "1");
    it.targetTable("t", "n int");
    it.run("name: t").assertSucceeded();
    target().database().execute("DROP TABLE " + it.inTarget("t"));
    it.targetTable("t", "n int", "99");

    it.run("name: t").assertFailed(Reason.NewRunIdNeeded, "dropped and made again");
  }

  @ParameterizedTest(name = "{0} {1} into {2}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      bigint    | 7654321                       | smallint      | outside
      numeric   | 7.654321e-7                   | decimal(20,6) | digits
      numeric   | 7654321                       | decimal(8,2)  | digits
      float8    | 0.7654321                     | real          | single precision
      text(20)  | '7654321'                     | text(6)       | longer than 6
      int       | NULL                          | int NOT NULL  | NULL
      """)
  protected void aValueThatDoesNotFitStopsTheTableAndIsNotQuoted(
      String from, String value, String to, String complaint) {
    it.sourceTable("t", "v " + from, value);
    it.targetTable("t", "v " + to);

    Outcome outcome =
        it.run("name: t").assertFailed(Reason.ValueDoesNotFit, ".t", "column v", complaint);

    assertThat(outcome.toString()).doesNotContain("654321").doesNotContain("Trying again");
    assertThat(it.targetRows("t")).isEmpty();
  }

  @Test
  protected void decimalsOfAnyScaleFitAWiderColumn() {
    it.sourceTable(
        "fee",
        "amt numeric",
        "7",
        "7.5",
        "0.000125",
        "1200",
        "NULL",
        "-99999999999999.999999",
        "0.10000000");
    it.targetTable("fee", "amt decimal(20,6)");

    it.run("name: fee").assertSucceeded();

    assertThat(it.targetRows("fee"))
        .containsExactlyInAnyOrder(
            "7.000000",
            "7.500000",
            "0.000125",
            "1200.000000",
            "<null>",
            "-99999999999999.999999",
            "0.100000");
  }

  @Test
  protected void refusesColumnsThatDoNotMatch() {
    it.sourceTable("t", "n int, s text(5), missing int", "1, 'a', 1");
    it.targetTable("t", "n int, s int");
    it.sourceTable("u", "n int", "1");
    it.targetTable("u", "n int, needed int NOT NULL");

    it.run("name: '*'")
        .assertFailed(
            Reason.TargetIncompatible,
            "3 problems",
            "has s as int",
            "has no column missing",
            "needs a value for column needed");
  }

  @Test
  protected void aWrongTargetPasswordNamesTheSecret() {
    it.sourceTable("t", "n int", "1");
    it.targetLogin = it.targetLogin.withLogin(it.targetLogin.username(), "not-the-password");

    Outcome outcome =
        it.run("name: t").assertFailed(Reason.AuthenticationFailed, "connection to", "Secret to");

    assertThat(outcome.toString()).doesNotContain("not-the-password");
    assertThat(it.targetTables()).isEmpty();
  }

  @Test
  protected void refusesALedgerOfALaterFormat() {
    it.sourceTable("t", "n int", "1");
    it.run("name: t").assertSucceeded();
    target()
        .database()
        .execute("UPDATE " + target().quote(it.ledgerSchema) + ".ledger SET format_version = 99");

    it.run("name: t").assertFailed(Reason.LedgerIncompatible, "format 99");
  }
}
