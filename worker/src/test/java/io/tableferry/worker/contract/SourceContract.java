package io.tableferry.worker.contract;

import static io.tableferry.worker.contract.Scenario.numbers;
import static io.tableferry.worker.contract.Scenario.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import io.tableferry.contract.Reason;
import io.tableferry.worker.spi.Source;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What every source must do. Column names are quoted, since engines fold unquoted ones differently.
 */
public abstract class SourceContract extends RouteTest {
  /** Features that a source may lack. */
  protected enum Capability {
    CHANGE_CAPTURE,
    WATERMARKS,
    DEFINITIONS,
    SNAPSHOTS
  }

  protected Set<Capability> disclaimed() {
    return Set.of();
  }

  @Test
  protected void hasEveryCapabilityButThoseThatItDisclaims() {
    try (Source source = it.openSource()) {
      Map<Capability, Optional<?>> offered =
          Map.of(
              Capability.CHANGE_CAPTURE, source.capture("0123456789abcdef"),
              Capability.WATERMARKS, source.watermarks(),
              Capability.DEFINITIONS, source.catalog().definitions(),
              Capability.SNAPSHOTS, source.snapshots().transactions());

      assertThat(Maps.filterValues(offered, Optional::isEmpty).keySet()).isEqualTo(disclaimed());
    }
  }

  @Test
  protected void aSpecThatNeedsADisclaimedCapabilityFailsAtPlanning() {
    it.sourceTable("t", columns("`n` int NOT NULL PRIMARY KEY"), "1");

    if (disclaimed().contains(Capability.WATERMARKS)) {
      it.run("name: t, incremental: {column: n}").assertFailed(Reason.InvalidSpec, "incremental");
    }
    if (disclaimed().contains(Capability.CHANGE_CAPTURE)) {
      it.spec.put("sync", "{mode: Continuous}");
      Outcome refused = it.run("name: t");
      assertThat(refused.exitCode()).isEqualTo(2);
      assertThat(refused.err()).contains("cannot take part in a sync");
    }

    assertThat(it.targetTables()).isEmpty();
  }

  private String columns(String declarations) {
    return Pattern.compile("`(\\w+)`")
        .matcher(declarations)
        .replaceAll(match -> source().quote(match.group(1)));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 4, 7, 23, 40})
  protected void noRowIsLostAtPartitionEdges(int count) {
    it.sourceTable("crate", columns("`n` int NOT NULL PRIMARY KEY"), numbers(-3, 19));

    Outcome outcome = it.run("name: crate, partitioning: {count: " + count + "}").assertSucceeded();

    assertThat(outcome.out()).contains("in " + Math.min(count, 23) + " partition");
    assertThat(it.targetRows("crate")).containsExactlyInAnyOrderElementsOf(numbers(-3, 19));
  }

  @Test
  protected void cutsDecimalsDatesAndTimestamps() {
    it.sourceTable(
        "gauge",
        columns("`k` decimal(6,2) NOT NULL PRIMARY KEY"),
        "0.00",
        "4.50",
        "4.99",
        "5.00",
        "9.99");
    it.sourceTable(
        "days",
        columns("`d` date"),
        "'2024-02-27'",
        "'2024-02-28'",
        "'2024-02-29'",
        "'2024-03-01'",
        "NULL");
    it.sourceTable(
        "ticks",
        columns("`t` timestamp"),
        "'2024-01-01 00:00:00'",
        "'2024-01-01 00:00:01.999999'",
        "'2024-01-01 00:00:02'",
        "'2024-01-01 00:00:03.5'");

    Outcome outcome =
        it.run(
                "name: gauge, partitioning: {count: 2}",
                "name: days, partitioning: {column: d, count: 4}",
                "name: ticks, partitioning: {column: t, count: 2}")
            .assertSucceeded();

    assertThat(outcome.out()).contains("3 tables in 8 partitions");
    assertThat(it.targetRows("gauge"))
        .containsExactlyInAnyOrder("0.00", "4.50", "4.99", "5.00", "9.99");
    assertThat(it.targetRows("days"))
        .containsExactlyInAnyOrder(
            "2024-02-27", "2024-02-28", "2024-02-29", "2024-03-01", "<null>");
    assertThat(it.targetRows("ticks")).hasSize(4).doesNotHaveDuplicates();
  }

  @Test
  protected void copiesNullKeysAndEmptyTables() {
    it.sourceTable(
        "parcel", columns("`id` int, `bay` int"), "1, 10", "2, NULL", "3, 90", "4, NULL");
    it.sourceTable("unsorted", columns("`id` int, `bay` int"), "1, NULL", "2, NULL");
    it.sourceTable("vacant", columns("`id` int, `bay` int"));

    it.run("name: '*', partitioning: {column: bay, count: 3}").assertSucceeded();

    assertThat(it.targetRows("parcel"))
        .containsExactlyInAnyOrder("1|10", "2|<null>", "3|90", "4|<null>");
    assertThat(it.targetRows("unsorted")).containsExactlyInAnyOrder("1|<null>", "2|<null>");
    assertThat(it.targetRows("vacant")).isEmpty();
  }

  @Test
  protected void boundsLeaveRowsOutOnlyIfAsked() {
    it.sourceTable(
        "t",
        columns("`n` int"),
        Stream.concat(numbers(-2, 17).stream(), Stream.of("NULL")).toList());
    String range = "partitioning: {column: n, count: 3, lowerBound: 1, upperBound: 10";

    it.run(
            "name: t, targetName: whole, " + range + "}",
            "name: t, targetName: part, " + range + ", inRangeOnly: true}")
        .assertSucceeded();

    assertThat(it.targetRows("whole")).hasSize(21).containsAll(numbers(-2, 17)).contains("<null>");
    assertThat(it.targetRows("part")).containsExactlyInAnyOrderElementsOf(numbers(1, 10));
  }

  @Test
  protected void aConditionHoldsInEveryPartition() {
    it.sourceTable("t", columns("`n` int"), numbers(1, 12));

    it.run(
            "name: t, partitioning: {column: n, count: 4}, where: "
                + yaml(columns("`n` < 3 OR `n` > 10 -- why?")))
        .assertSucceeded();

    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "2", "11", "12");
  }

  @Test
  protected void wildcardsMatchTablesAndANamedEntryOverridesThem() {
    for (String table : List.of("sale_a", "sale_b", "sale_tmp", "salesman", "other")) {
      it.sourceTable(table, columns("`n` int"), "1");
    }
    source().createView(it.inSource("sale_view"), columns("`n`"), it.inSource("other"));

    it.run("name: 'SALE_*', exclude: ['*_tmp']", "name: sale_b, targetName: renamed")
        .assertSucceeded();
    assertThat(it.targetTables()).containsExactlyInAnyOrder("sale_a", "renamed");

    it.run("name: sale_view").assertSucceeded();
    assertThat(it.targetRows("sale_view")).containsExactly("1");
  }

  @Test
  protected void namesStayNames() {
    String table = "o'dd \"t\"]; --?";
    it.sourceTable(table, source().quote("se]lect \"?'") + " int", numbers(1, 4));

    it.run("name: " + yaml(table) + ", partitioning: {count: 2}").assertSucceeded();

    assertThat(it.targetRows(table)).containsExactlyInAnyOrderElementsOf(numbers(1, 4));
  }

  @Test
  protected void textArrivesCodePointForCodePoint() {
    List<String> texts =
        List.of(
            "",
            " ",
            "NULL",
            "\\N",
            "Ωμέγα\r\n\"x\",|",
            "\n\\.\n",
            "\t\\",
            ",,,,,,,,,,,,",
            "東京 Łódź 🙂",
            "o'clock ");
    it.sourceTable(
        "note",
        columns("`s` text(40)"),
        Stream.concat(texts.stream().map(source()::literal), Stream.of("NULL")).toList());

    it.run("name: note").assertSucceeded();

    assertThat(it.targetRows("note"))
        .hasSize(texts.size() + 1)
        .containsAll(texts)
        .contains("<null>");
  }

  @Test
  protected void aPatternSelectsSchemas() throws IOException {
    it.sourceTable("OrderLine", columns("`LineNo` int NOT NULL PRIMARY KEY"), "1");
    it.targetOptions = ", names: SnakeCase";
    Path manifest = it.manifest("name: '*'");
    Files.writeString(
        manifest, Files.readString(manifest).replace(it.sourceSchema, it.sourceSchema + "*"));

    Outcome.ofCli("run", "-f", manifest.toString()).assertSucceeded();

    assertThat(it.targetQuery("SELECT line_no FROM " + it.inTarget("order_line")))
        .containsExactly("1");
  }

  @Test
  protected void reportsEveryProblemAtOnceAndTouchesNothing() {
    it.sourceTable("fine", columns("`n` int"), "1");
    it.sourceTable("odd", columns("`n` int, `shape` " + source().unsupportedType()));

    it.run("name: fine", "name: absent", "name: odd")
        .assertFailed(
            Reason.TableNotFound,
            "2 problems",
            "absent: the source has no such table",
            "column shape has the type " + source().unsupportedType());

    assertThat(it.targetTables()).isEmpty();
    assertThat(target().tables(it.ledgerSchema)).isEmpty();
  }

  @Test
  protected void aConditionThatIsNotSqlFailsAtPlanning() {
    it.sourceTable("t", columns("`n` int"), "1");

    it.run("name: t, where: 'no_such_column = 1'")
        .assertFailed(Reason.StatementFailed, "no_such_column");

    assertThat(it.targetTables()).isEmpty();
  }

  @Test
  protected void aWrongSourcePasswordNamesTheSecret() {
    it.sourceLogin = it.sourceLogin.withLogin(it.sourceLogin.username(), "not-the-password");

    Outcome outcome =
        it.run("name: t")
            .assertFailed(Reason.AuthenticationFailed, "connection from", "Secret from");

    assertThat(outcome.toString()).doesNotContain("not-the-password");
  }
}
