package io.tableferry.worker.contract;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.tableferry.contract.Reason;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.ReadSpec;
import io.tableferry.worker.model.TablePlan;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** How every source's tables are split into partitions, as the ledger's plans and receipts show. */
@Tag("slow")
public abstract class PartitionContract extends RouteTest {

  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  /** Replaces each name in backticks with the name quoted for the source. */
  protected String sql(String text) {
    return Pattern.compile("`(\\w+)`")
        .matcher(text)
        .replaceAll(match -> source().quote(match.group(1)));
  }

  private List<String> ofCopy(String table, String what, String join) {
    return it.targetQuery(
        "SELECT %s FROM %s.copies %s WHERE copy_state = 'Published' AND table_plan::json #>> '{target,name}' = '%s'"
            .formatted(what, it.ledgerSchema, join, table));
  }

  protected ReadSpec reading(String table) {
    return LedgerJson.read(ofCopy(table, "table_plan", "").get(0), TablePlan.class).reading();
  }

  /** How many rows each partition had, from the receipts. */
  protected List<Long> sizes(String table) {
    return ofCopy(
            table, "row_count", "JOIN " + it.ledgerSchema + ".receipts USING (table_key, epoch)")
        .stream()
        .map(Long::valueOf)
        .toList();
  }

  protected void assertEven(String table, String method, int partitions, long rows) {
    assertThat(reading(table).partitions().method()).as(table).isEqualTo(method);
    List<Long> sizes = sizes(table);
    assertThat(sizes)
        .as(table)
        .hasSize(partitions)
        .allMatch(size -> size <= 1.5 * rows / partitions);
    // This form sorts. SELECT DISTINCT hashes, which at some sizes takes the server minutes.
    assertThat(it.targetQuery("SELECT count(DISTINCT d) FROM " + it.inTarget(table) + " d"))
        .containsExactly(Long.toString(rows));
    assertThat(sizes.stream().mapToLong(Long::longValue).sum()).isEqualTo(rows);
  }

  @Test
  protected void sparseAndSkewedKeysGiveEvenPartitions() {
    it.sourceTable(
        "sparse",
        sql("`k` bigint NOT NULL PRIMARY KEY"),
        LongStream.range(0, 10_000)
            .mapToObj(n -> "" + (n < 9000 ? n + 1 : 700_000_000_000_000_000L + n - 9000))
            .toList());
    // Nine rows in ten lie in the middle hundredth of the range.
    it.sourceTable(
        "skewed",
        sql("`k` int NOT NULL PRIMARY KEY"),
        IntStream.range(0, 10_000)
            .mapToObj(
                n -> "" + (n < 9000 ? 500_001 + n : (n - 9000) * 999 + (n > 9500 ? 10_000 : 0)))
            .toList());

    it.run("name: '*', partitioning: {count: 10}").assertSucceeded();

    assertEven("sparse", "ranges of k", 10, 10_000);
    assertEven("skewed", "ranges of k", 10, 10_000);
    assertThat(reading("skewed").estimatedRows()).isEqualTo(10_000);
    assertThat(reading("skewed").estimatedBytes()).isBetween(40_000L, 1_000_000L);
  }

  @Test
  protected void textCompositeKeysViewsAndQueriesAreCutByTheSourcesOrder() {
    it.sourceTable(
        "words",
        sql("`w` text(12) NOT NULL PRIMARY KEY"),
        Stream.of("7up", "apple", "Berry", "o'); --", "Date", "éclair", "Yam\\", "%?{x}")
            .map(source()::literal)
            .toList());
    it.sourceTable(
        "lines",
        sql("`tenant` int NOT NULL, `line` int NOT NULL, PRIMARY KEY (`tenant`, `line`)"),
        IntStream.range(0, 100).mapToObj(n -> (n < 90 ? 1 : 2) + ", " + n).toList());
    it.sourceTable(
        "loose",
        sql("`a` int, `b` decimal(5,1)"),
        IntStream.range(0, 40)
            .mapToObj(n -> (n < 30 ? "NULL" : "5") + ", " + (n % 30 == 0 ? "NULL" : n + ".5"))
            .toList());
    String select = sql("SELECT `line` FROM ") + it.inSource("lines");
    source().database().execute("CREATE VIEW " + it.inSource("seen") + " AS " + select);

    Outcome outcome =
        it.run(
                "name: '*', partitioning: {count: 4}",
                "name: seen, partitioning: {count: 4}",
                "name: asked, partitioning: {count: 2}, query: " + Scenario.yaml(select))
            .assertSucceeded();

    assertEven("words", "ranges of w", 4, 8);
    assertEven("lines", "ranges of tenant, line", 4, 100);
    assertEven("loose", "ranges of a, b", 4, 40);
    assertEven("seen", "ranges of line", 4, 100);
    assertEven("asked", "ranges of line", 2, 100);
    assertThat(outcome.toString()).doesNotContain("apple", "Berry", "Date", "clair", "Yam");
  }

  @Test
  protected void noBoundComesFromAColumnThatStaysBehind() {
    it.sourceTable(
        "t",
        sql("`ssn` text(9) NOT NULL PRIMARY KEY, `pin` text(9), `n` int"),
        "'hidden1', 'hidden3', 1",
        "'hidden2', 'hidden4', 2");

    it.run(
            "name: t, partitioning: {count: 2}, columns: [{name: ssn, omit: true}, {name: pin, expression: '0'}]")
        .assertSucceeded();

    assertEven("t", "ranges of n", 2, 2);
    assertThat(ofCopy("t", "table_plan", "").get(0)).doesNotContain("hidden");
  }

  @Test
  protected void boundsNeedAColumnWithWidths() {
    it.sourceTable("t", sql("`s` text(9)"), "'a'");

    it.run("name: t, partitioning: {column: s, lowerBound: 1}")
        .assertFailed(Reason.InvalidSpec, "lowerBound", "Leave the bounds out");
  }

  /**
   * Copies one table for each case, and asserts that each value gets its own partition. A case is
   * "type | value; value".
   */
  protected void assertEachValueCanBeABound(String... cases) {
    List<Integer> counts = new ArrayList<>();
    for (String each : cases) {
      List<String> parts = Splitter.on(" | ").trimResults().splitToList(each);
      List<String> values = Splitter.on("; ").splitToList(parts.get(1) + "; NULL");
      String table = "t" + counts.size();
      it.sourceTable(table, sql("`k` ") + parts.get(0));
      values.forEach(value -> source().insert(it.inSource(table), List.of(value)));
      counts.add(values.size());
    }

    it.run("name: '*', partitioning: {column: k, count: 9}").assertSucceeded();

    for (int index = 0; index < cases.length; index++) {
      assertThat(sizes("t" + index)).as(cases[index]).hasSize(counts.get(index)).containsOnly(1L);
    }
  }
}
