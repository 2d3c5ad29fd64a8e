package io.tableferry.worker.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RouteTest;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What a report says where all is not well. InspectionContract has the plain case on every target.
 */
@Tag("slow")
class SignOffTest extends RouteTest {
  private static final String ALL = "name: '*'";

  @TempDir Path pages;

  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @Test
  void lossesAreCountedAndNamesStayText() throws IOException {
    it.sourceTable(
        "<img src=x>&%s",
        "id int, \"<b>\" text(30), s text(30), gone int",
        "1, 'private one', 'a', 0",
        "2, 'b', 'private two', 0",
        "3, 'c', 'c', 0");
    it.spec.put("maxRejectedRows", "1");
    String table =
        ALL
            + ", where: \"s <> 'private three'\", columns: [{name: '<b>', targetType: 'varchar(2)', allow: [Truncate, ToNull]}, {name: s, targetType: 'varchar(2)'}, {name: gone, omit: true}]";
    it.run(table).assertSucceeded();
    source().database().execute("ALTER TABLE " + it.inSource("<img src=x>&%s") + " ADD added int");
    Path file = pages.resolve("page.html");

    assertThat(report(table, "--to", file.toString()).assertSucceeded().out())
        .contains("The table is verified and published", "Wrote " + file);

    String page = Files.readString(file);
    assertThat(page)
        .contains(
            "&lt;img src=x&gt;&amp;%s",
            "1 row was rejected",
            "1 value was altered",
            "Truncate in &lt;b&gt;: 1",
            "ToNull in &lt;b&gt;: allowed, not needed",
            "only rows that meet its where",
            "columns not copied: gone, added<",
            "<svg")
        .doesNotContain(
            "<img", "<script", "private", it.sourceLogin.password(), it.targetLogin.password());
    assertThat(report(table, "--to", file.toString()).err()).contains("exists");
    assertThat(file).hasContent(page);
    assertThat(report(table, "--to", pages.resolve("no/page.html").toString()).exitCode())
        .isEqualTo(3);
    assertThat(report(table, "--link-mbps", "0").exitCode()).isEqualTo(2);
  }

  @Test
  void onlyWhatARunWouldAcceptCountsAsPublished() throws IOException {
    it.sourceTable("a", "n int", "1");
    it.sourceTable("b", "n int", "1");
    assertThat(states(ALL)).containsExactly("a NotStarted", "b NotStarted");
    assertThat(target().tables(it.ledgerSchema)).isEmpty();

    it.run(ALL).assertSucceeded();
    it.sourceTable("late", "n int", "1", "70000");
    assertThat(states(ALL)).containsExactly("late NotStarted", "a Published", "b Published");
    assertThat(states("name: a, where: n > 0")).containsExactly("a Unconfirmed", "b NotInSpec");
    assertThat(report("name: a", "-o", "json").exitCode()).isZero();

    it.spec.put("parallelism", "1");
    String narrow =
        "name: late, columns: [{name: n, targetType: smallint}], partitioning: {column: n, count: 2, lowerBound: 0, upperBound: 10}";
    it.run(narrow).assertFailed(Reason.ValueDoesNotFit);
    assertThat(report(narrow, "--to", "-").out())
        .contains(
            "Not complete: 0 of 1 table published", "1 of 2 partitions copied, with 1 row", "<svg");
    Outcome.ofCli("clean", "--abandon", "-f", it.manifest(narrow).toString()).assertSucceeded();
    target().database().execute("DELETE FROM " + it.inTarget("b"));
    assertThat(states(ALL)).containsExactly("late Abandoned", "b Unconfirmed", "a Published");
    assertThat(report(ALL, "--to", "-").out())
        .contains("1 of 3 tables confirmed", "has been emptied since", "given up by a clean-up");

    it.spec.put("runId", "second");
    it.mode = "Replace";
    assertThat(report("name: a", "--to", "-").out())
        .contains("Not complete", "published under another runId");
  }

  @Test
  void unfinishedPostSqlAndASourceThatIsGoneAreSaid() throws IOException {
    it.sourceTable("a", "n int", "1");
    it.targetOptions = ", postSql: ['SELECT 1 / 0']";
    assertThat(it.run(ALL).exitCode()).isEqualTo(3);
    assertThat(states(ALL)).containsExactly("a Published");
    assertThat(report(ALL, "--to", "-").out()).contains("target.postSql has not run");

    it.targetOptions = "";
    it.sourceLogin = it.sourceLogin.withLogin(it.sourceLogin.username(), "no longer valid");
    assertThat(states(ALL)).containsExactly("a Unconfirmed");
    assertThat(report(ALL, "--to", "-").out())
        .contains("tables may be missing from this report", "The ledger has a publish of 1 row")
        .doesNotContain("no longer valid");
  }

  @Test
  void aFreshComparisonSignsOffAnotherToolsCopyAndNothingElse() {
    it.sourceTable("a", "id int PRIMARY KEY, s text(9)", "1, 'x'", "7654321, 'private'");
    it.targetTable("a", "id int PRIMARY KEY, s text(9)");
    it.target.insert(it.inTarget("a"), List.of("1, 'x'", "7654321, 'other'"));
    Outcome differs = report(ALL, "--verify", "--to", "-");
    assertThat(differs.exitCode()).isEqualTo(4);
    assertThat(differs.out())
        .contains("verdict bad", "1 differs", "1 row changed; columns that differ: s")
        .doesNotContain("7654321", "private");
    assertThat(report(ALL + ", where: id = 1", "--verify", "--to", "-").out())
        .contains("verdict bad", "1 row only in the target");

    target().database().execute("UPDATE " + it.inTarget("a") + " SET s = 'private' WHERE id > 1");
    assertThat(report(ALL, "--verify", "--to", "-").assertSucceeded().out())
        .contains("verdict good", "is equal to the source", "1 equal table was not copied by");
    assertThat(report(ALL + ", columns: [{name: s, omit: true}]", "--verify", "--to", "-").out())
        .contains("verdict qualified", "columns not copied: s");
    it.sourceTable("b", "n int", "1");
    assertThat(report(ALL, "--verify", "--to", "-").out())
        .contains("verdict bad", "the target has no such table");
    assertThat(target().tables(it.ledgerSchema)).isEmpty();
  }

  @Test
  void aTableThatIsItsOwnSourceIsNotSignedOff() throws IOException {
    it.sourceTable("a", "n int", "1");
    it.targetLogin = it.sourceLogin;
    Path manifest = it.manifest(ALL);
    Files.writeString(
        manifest, Files.readString(manifest).replace(it.targetSchema, it.sourceSchema));

    assertThat(Outcome.ofCli("report", "--verify", "--to", "-", "-f", manifest.toString()).out())
        .contains("verdict bad", "is itself a source");
    Outcome verified = Outcome.ofCli("verify", "-f", manifest.toString());
    assertThat(verified.exitCode()).isEqualTo(3);
    assertThat(verified.out()).contains("is itself a source");
  }

  @Test
  void statusReadsTheLedgerAndOnlyAFreshComparisonSeesALaterChange() {
    it.sourceTable("a", "n int", "1");
    String manifest = it.manifest(ALL).toString();
    Outcome before = Outcome.ofCli("status", "-f", manifest);
    assertThat(before.exitCode()).isEqualTo(4);
    assertThat(before.out()).contains(".a: NotStarted", "0 of 1 table published");

    it.run(ALL).assertSucceeded();
    assertThat(report(ALL, "--verify", "--to", "-").assertSucceeded().out())
        .contains("verdict good", "compared now");
    target().database().execute("UPDATE " + it.inTarget("a") + " SET n = 2");
    assertThat(Outcome.ofCli("status", "-f", manifest).assertSucceeded().out())
        .contains(".a: Published. 1 row as of");
    assertThat(report(ALL, "--verify", "--to", "-").out())
        .contains("verdict bad", "Differs", "The ledger has a publish of 1 row");
  }

  private Outcome report(String table, String... options) {
    return Outcome.ofCli(
        Stream.concat(Stream.of("report", "-f", it.manifest(table).toString()), Stream.of(options))
            .toArray(String[]::new));
  }

  /** Of a report that must not be complete. */
  private List<String> states(String table) throws IOException {
    Outcome outcome = report(table, "-o", "json");
    assertThat(outcome.exitCode()).as("%s", outcome).isEqualTo(4);
    JsonNode report = new ObjectMapper().readTree(outcome.out()).get(0);
    assertThat(report.get("complete").asBoolean()).isFalse();
    return report
        .get("tables")
        .valueStream()
        .map(
            row ->
                row.get("target").asText().replace(it.targetSchema + ".", "")
                    + " "
                    + row.get("state").asText())
        .toList();
  }
}
