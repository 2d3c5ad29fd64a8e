package io.tableferry.worker.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.engine.postgres.Postgres;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A spec's own SQL on every source: queries, expressions and conditions. */
@Tag("slow")
public abstract class QueryContract extends RouteTest {

  /** SQL that must not run, and words that the error message must contain. */
  public record Refusal(String field, String sql, List<String> words) {
    public Refusal(String field, String sql, String... words) {
      this(field, sql, List.of(words));
    }
  }

  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  /** Quotes each name in backticks for the source, and replaces $T with the source table t. */
  protected String sql(String text) {
    return Pattern.compile("`(\\w+)`")
        .matcher(text)
        .replaceAll(match -> source().quote(match.group(1)))
        .replace("$T", it.inSource("t"));
  }

  protected String entry(String name, String field, String text) {
    String value = Scenario.yaml(sql(text));
    return switch (field) {
      case "query" -> "name: %s, query: %s".formatted(name, value);
      case "where" -> "name: t, targetName: %s, where: %s".formatted(name, value);
      default ->
          "name: t, targetName: %s, columns: [{name: e, expression: %s}]".formatted(name, value);
    };
  }

  protected List<String> targetTypes(String table) {
    return it.targetQuery(
        "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attnum > 0 AND attrelid = '%s'::regclass ORDER BY attnum"
            .formatted(it.inTarget(table)));
  }

  protected void smallTable() {
    it.sourceTable(
        "t", sql("`n` int NOT NULL PRIMARY KEY, `s` text(9)"), "1, 'a;b?'", "2, '--)'", "3, NULL");
  }

  /**
   * Asserts that each SQL text is refused, and that the table of {@link #smallTable} is unchanged.
   */
  protected void assertRefused(Refusal... refusals) {
    for (Refusal refusal : refusals) {
      it.run(entry("x", refusal.field(), refusal.sql()))
          .assertFailed(Reason.InvalidSpec, refusal.words().toArray(String[]::new));
    }
    assertThat(source().database().number(sql("SELECT SUM(`n`) FROM $T"))).isEqualTo(6);
    assertThat(target().tables(it.ledgerSchema)).isEmpty();
  }

  @Test
  protected void queriesAreCopiedAsPeopleTypeThem() {
    smallTable();
    it.run(
            entry(
                "typed",
                "query",
                "SELECT `n`, CAST(`n` AS decimal(7,2)) AS `d` FROM $T ORDER BY `n`;"),
            entry(
                "commented",
                "query",
                "-- who's there?\n/* (; /* */ */ select `s` from $T where `s` in ('a;b?', '--)'); -- done"),
            entry(
                    "cut",
                    "query",
                    ";WITH `a` AS (SELECT `n` FROM $T), `b` AS (SELECT `n` + 10 AS `m` FROM `a`) SELECT `m` FROM `b`")
                + ", partitioning: {column: m, count: 2}, where: "
                + Scenario.yaml(sql("`m` > 11;"))
                + ", columns: [{name: twice, expression: "
                + Scenario.yaml(sql("`m` * 2 -- doubled"))
                + "}]")
        .assertSucceeded();
    assertThat(targetTypes("typed")).containsExactly("n|integer", "d|numeric(7,2)");
    assertThat(it.targetRows("typed")).containsExactlyInAnyOrder("1|1.00", "2|2.00", "3|3.00");
    assertThat(it.targetRows("commented")).containsExactlyInAnyOrder("a;b?", "--)");
    assertThat(it.targetRows("cut")).containsExactlyInAnyOrder("12|24", "13|26");
  }

  @Test
  protected void expressionsReplaceColumnsInPlaceAndConditionsSeeTheOriginals() {
    it.sourceTable(
        "t",
        sql("`odd` " + source().unsupportedType() + ", `n` int NOT NULL PRIMARY KEY"),
        "NULL, 1",
        "NULL, 2",
        "NULL, 3",
        "NULL, 4");
    String table =
        "name: t, where: %s, partitioning: {column: n, count: 3, lowerBound: 2, upperBound: 5}, columns: [{name: n, expression: %s}, {name: \"a'dd]\\\"ed\", expression: %s}, {name: odd, expression: %s}]"
            .formatted(
                Scenario.yaml(sql("`n` > 1")),
                Scenario.yaml(sql("CAST(0 - `n` AS bigint)")),
                Scenario.yaml(sql("`n`")),
                Scenario.yaml(sql("CASE WHEN `odd` IS NULL THEN 7 ELSE 8 END")));
    assertThat(it.run(table).assertSucceeded().out()).contains("in 3 partitions");
    assertThat(targetTypes("t")).containsExactly("odd|integer", "n|bigint", "a'dd]\"ed|integer");
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("7|-2|2", "7|-3|3", "7|-4|4");
  }

  @Test
  protected void noTextLeavesItsPlace() {
    smallTable();
    assertRefused(
        new Refusal("where", "1 = 1) DELETE FROM $T WHERE (1 = 1", "where", "parenthesis"),
        new Refusal("where", "1 = 1 /* /* */ ( */ ) DELETE FROM $T WHERE (1 = 1", "parenthesis"),
        new Refusal("where", "1 = 1 --\r) DELETE FROM $T WHERE (1 = 1", "parenthesis"),
        new Refusal("where", "1 = 1; COMMIT; DELETE FROM $T", "semicolon"),
        new Refusal("where", "WHERE `n` = 1", "only the condition"),
        new Refusal("where", "`s` = 'a", "quote"),
        new Refusal("where", "-- `n` = 1", "no SQL"),
        new Refusal(
            "expression",
            "1) AS `e` FROM $T; DELETE FROM $T; SELECT (1",
            "column e",
            "parenthesis"),
        new Refusal("expression", "`absent`", "column e", "absent"),
        new Refusal("query", "SELECT `n` FROM $T; DELETE FROM $T", "query", "semicolon"),
        new Refusal("query", "DROP TABLE $T", "one SELECT"),
        new Refusal("query", "SELECT `n` INTO `u` FROM $T", "INTO", "only read"));
  }
}
