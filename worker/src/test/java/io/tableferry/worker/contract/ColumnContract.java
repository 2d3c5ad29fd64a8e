package io.tableferry.worker.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.engine.postgres.Postgres;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Settings for columns, allowed losses and rejected rows, on every target. */
@Tag("slow")
public abstract class ColumnContract extends RouteTest {

  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  @Test
  protected void renamesAndOmitsWhereverAWildcardFindsTheColumn() {
    it.sourceTable(
        "t", "n int, secret text(9), spot " + source().unsupportedType(), "1, 'hidden', NULL");
    it.sourceTable("u", "other int", "2");

    it.run(
            "name: '*', columns: [{name: N, targetName: id}, {name: secret, omit: true}, {name: spot, omit: true}]")
        .assertSucceeded();

    assertThat(it.targetRows("t")).containsExactly("1");
    assertThat(it.targetQuery("SELECT id FROM " + it.inTarget("t"))).containsExactly("1");
    assertThat(it.targetRows("u")).containsExactly("2");
  }

  @Test
  protected void allowedLossesAreMadeAndCounted() {
    it.sourceTable(
        "t",
        "amt numeric, s text(9), f float8",
        "1.005, 'abcdef', 1e9",
        "2.5, 'ab', 1.5",
        "-0.004, NULL, NULL");
    it.targetTable("t", "amt decimal(5,2), s text(3), f decimal(3,1)");
    it.spec.put(
        "typeRules",
        "[{sourceType: NUMERIC, allow: [Round]}, {sourceType: 'double*', allow: [ToNull]}]");

    Outcome outcome =
        it.run(
                "name: t, partitioning: {column: amt, count: 2}, columns: [{name: s, allow: [Truncate]}]")
            .assertSucceeded();

    assertThat(it.targetRows("t"))
        .containsExactlyInAnyOrder("1.01|abc|<null>", "2.50|ab|1.5", "0.00|<null>|<null>");
    assertThat(outcome.out())
        .contains("Round in amt: 2; ToNull in f: 1; Truncate in s: 1", "4 values altered");
  }

  @Test
  protected void rejectedRowsAreListedAndTheRestPublished() {
    it.sourceTable(
        "t", "n int, s text(9)", "1, 'ok'", "2, 'too long'", "3, 'ok'", "4, 'far 🙂 off'");
    it.targetTable("t", "n int, s text(3)");
    String table = "name: t, partitioning: {column: n, count: 2}";
    it.spec.put("maxRejectedRows", "1");
    it.run(table).assertFailed(Reason.ValueDoesNotFit, "2 rows were rejected", "column s");
    assertThat(it.targetRows("t")).isEmpty();

    it.spec.put("maxRejectedRows", "2");
    Outcome outcome = it.run(table).assertSucceeded();

    assertThat(outcome.out())
        .contains("2 rows; verified by Checksum; 2 rejected")
        .doesNotContain("too long");
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1|ok", "3|ok");
    assertThat(
            it.targetQuery(
                "SELECT column_name, row_values FROM "
                    + target().quote(it.ledgerSchema)
                    + ".rejects"))
        .containsExactlyInAnyOrder(
            "s|{\"n\":\"2\",\"s\":\"too long\"}", "s|{\"n\":\"4\",\"s\":\"far 🙂 off\"}");
    assertThat(it.run(table).assertSucceeded().out()).contains("2 rejected");
  }

  @Test
  protected void aPartitionMayLoseEveryRow() {
    it.sourceTable("t", "n int", "NULL", "NULL");
    it.targetTable("t", "n int NOT NULL");
    it.spec.put("maxRejectedRows", "5");

    assertThat(it.run("name: t").assertSucceeded().out()).contains("0 rows", "2 rejected");
  }

  @Test
  protected void valuesCrossToAnotherKindOfTypeIfTheyStayTheSame() {
    it.sourceTable(
        "t",
        "a int, b numeric, c boolean, d date, e float8",
        "7, 12.00, true, '2024-02-29', 0.1",
        "NULL, NULL, NULL, NULL, NULL");
    it.targetTable("t", "a decimal(5,1), b int, c smallint, d text(10), e decimal(5,3)");

    it.run("name: t").assertSucceeded();

    assertThat(it.targetRows("t"))
        .containsExactlyInAnyOrder(
            "7.0|12|1|2024-02-29|0.100", "<null>|<null>|<null>|<null>|<null>");
  }

  @Test
  protected void aColumnOrATypeGetsTheTargetTypeThatIsAskedFor() {
    it.sourceTable(
        "t",
        "n int, amt numeric, fee numeric, s text(9), t timestamp",
        "7, 1.5, 2.25, 'é', '2024-02-29 10:00'");
    it.spec.put("typeRules", "[{sourceType: numeric, targetType: ' DEC ( 9 , 3 ) '}]");

    it.run(
            "name: t, columns: [{name: n, targetType: 'Numeric(4,1)'}, {name: fee, targetType: 'double  precision'},"
                + " {name: s, targetType: 'Character Varying(3)'}, {name: t, targetType: 'varchar(19)'}]")
        .assertSucceeded();

    assertThat(it.targetRows("t")).containsExactly("7.0|1.500|2.25|é|2024-02-29T10:00:00");
  }

  @Test
  protected void aTargetTypeIsATypeAndNothingElse() {
    it.sourceTable("t", "a int, b int, c int, d int, e text(9), f text(9)");

    it.run(
            "name: t, columns: [{name: a, targetType: 'int, x int'}, {name: b, targetType: 'int NOT NULL'},"
                + " {name: c, targetType: 'int(3)'}, {name: d, targetType: 'decimal(0)'},"
                + " {name: e, targetType: 'varchar(9) COLLATE nowhere'}, {name: f, targetType: 'varchar(9)) --'}]")
        .assertFailed(Reason.InvalidSpec, "6 problems", "not a type that Tableferry can write");

    assertThat(it.targetTables()).isEmpty();
  }
}
