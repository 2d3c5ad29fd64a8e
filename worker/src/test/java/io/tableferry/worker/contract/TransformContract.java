package io.tableferry.worker.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A warehouse publishes a SELECT's result in place of the verified rows. */
@Tag("slow")
public abstract class TransformContract extends RouteTest {
  private static final String TOTALS =
      "SELECT kind, SUM(amount) AS total FROM staged GROUP BY kind";

  private static String orders(String transform) {
    return "name: orders, keys: [kind], transform: " + Scenario.yaml(transform);
  }

  @BeforeEach
  void createOrders() {
    it.sourceTable("orders", "kind int, amount int", "1, 10", "1, 20", "2, 5");
  }

  @Test
  void createsTheTableOfTheResultAndKnowsItAgain() {
    String table =
        orders(
            "WITH big AS (SELECT * FROM staged WHERE amount > 5) "
                + TOTALS.replace("staged", "big")
                + ";");

    assertThat(it.run(table).assertSucceeded().out())
        .contains("3 rows, checksum verified; transformed into 1 row");
    assertThat(it.targetRows("orders")).containsExactly("1|30");
    assertThat(it.workTables()).isEmpty();

    it.run(table).assertSucceeded();
    it.run(orders(TOTALS)).assertFailed(Reason.NewRunIdNeeded);
    assertThat(Outcome.ofCli("verify", "-f", it.manifest(table).toString()).exitCode()).isNotZero();
    assertThat(it.targetRows("orders")).containsExactly("1|30");
  }

  @ParameterizedTest
  @CsvSource({"Replace, 1|30 2|5", "Append, 1|0 9|9 1|30 2|5", "Upsert, 1|30 2|5 9|9"})
  void writesAnExistingTableByName(String mode, String rows) {
    it.targetTable("orders", "kind int, total bigint", "1, 0", "9, 9");
    it.mode = mode;

    it.run(orders("SELECT SUM(amount) AS Total, kind FROM staged GROUP BY kind")).assertSucceeded();

    assertThat(it.targetRows("orders")).containsExactlyInAnyOrder(rows.split(" "));
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  void textAndTimesKeepTheirTypes() {
    it.sourceTable("notes", "s text(5), d date", "'é語', '1582-10-09'");
    String table = "name: notes, transform: 'SELECT s, d FROM staged'";
    it.run(table).assertSucceeded();
    it.mode = "Replace";
    it.spec.put("runId", "again");
    it.run(table).assertSucceeded();
    assertThat(
            it.targetQuery("SELECT s, CONVERT(varchar(10), d, 121) FROM " + it.inTarget("notes")))
        .containsExactly("é語|1582-10-09");
  }

  @Test
  void anEmptyResultEmptiesTheTableOnlyIfAllowedAndStaysPublished() {
    it.targetTable("orders", "kind int, amount int", "9, 9");
    it.mode = "Replace";
    String table = orders("SELECT * FROM staged WHERE amount < 0");
    it.run(table).assertFailed(Reason.TargetNotEmpty, "the transform gives no rows");
    assertThat(it.targetRows("orders")).containsExactly("9|9");
    assertThat(it.workTables()).isEmpty();
    it.targetOptions += ", allow: [EmptySource]";

    it.run(table).assertSucceeded();
    it.run(table).assertSucceeded();

    assertThat(it.targetRows("orders")).isEmpty();
  }

  @Test
  void whatCouldGoWrongLeavesTheTableAsItWas() {
    it.targetTable("orders", "kind int, total decimal(9,1)", "9, 9.5");
    it.mode = "Replace";
    it.targetOptions += ", allow: [ClearedColumns]";

    it.run(orders("SELECT kind, CAST(amount AS decimal(9,2)) AS total FROM staged"))
        .assertFailed(Reason.TargetIncompatible, "might round");
    it.run(orders("SELECT kind, amount FROM staged"))
        .assertFailed(Reason.TargetIncompatible, "no column amount");
    it.run(orders("SELECT 1 AS kind")).assertFailed(Reason.InvalidSpec, "FROM staged");
    it.run(orders("SELECT knid FROM staged")).assertFailed(Reason.InvalidSpec, "kind, amount");
    it.run(orders("SELECT kind FROM staged; DROP TABLE orders"))
        .assertFailed(Reason.InvalidSpec, "second statement");
    assertThat(it.run(orders("SELECT CAST(amount AS decimal(1,0)) AS total FROM staged")).err())
        .contains("the transform failed");

    assertThat(it.targetRows("orders")).containsExactly("9|9.5");

    it.run(orders("SELECT kind FROM staged")).assertSucceeded();
    assertThat(it.workTables()).isEmpty();
  }
}
