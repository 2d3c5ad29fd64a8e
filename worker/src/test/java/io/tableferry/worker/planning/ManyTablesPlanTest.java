package io.tableferry.worker.planning;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Planning reads ahead for many tables at once. That must save requests, and change no plan. */
@Tag("slow")
class ManyTablesPlanTest {
  /** Every character that could end a literal or a name, or be taken for a parameter. */
  private static final String ODD = "a_'\\\";]?$1";

  @TempDir Path folder;
  private Scenario it;

  @Test
  void requestsToPostgresDoNotGrowWithTheTables() {
    requestsDoNotGrow(Postgres.SERVER, 24);
  }

  @Test
  void requestsToSqlServerDoNotGrowWithTheTables() {
    requestsDoNotGrow(SqlServer.SERVER, 4);
  }

  private void requestsDoNotGrow(TestServer server, int more) {
    it = new Scenario(server, server, folder);
    tables("a", 4);
    it.sourceTable(ODD, "id int NOT NULL PRIMARY KEY", "1");
    it.targetTable("a0", "id int NOT NULL PRIMARY KEY, parent int");
    tables("b", 4);
    Outcome oneByOne = plan("a*");
    Outcome together = plan("*");
    tables("c", more);

    assertThat(together.out().lines()).containsSubsequence(tableLines(oneByOne));
    assertThat(requests(plan("*"))).isEqualTo(requests(together));
  }

  @Test
  void aQueryThatFailsIsTheProblemOfItsTableAlone() {
    it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    tables("a", 8);
    it.source
        .database()
        .execute(
            "CREATE MATERIALIZED VIEW "
                + it.inSource("unfilled")
                + " AS SELECT 1 AS id WITH NO DATA");

    Outcome plan =
        Outcome.ofCli("plan", "-f", it.manifest("name: 'a*'", "name: unfilled").toString());

    assertThat(plan.out()).contains("8 tables to copy, about 36 rows", "1 problem");
    assertThat(plan.out()).containsPattern("Problems:\\s+.*unfilled: .*populated");
  }

  /** Table n has n + 1 rows, and every second one has a foreign key. */
  private void tables(String prefix, int count) {
    for (int n = 0; n < count; n++) {
      String key = n % 2 == 0 ? "" : " REFERENCES " + it.inSource(prefix + (n - 1)) + " (id)";
      List<String> rows = Scenario.numbers(0, n).stream().map(id -> id + ", 0").toList();
      it.sourceTable(prefix + n, "id int NOT NULL PRIMARY KEY, parent int" + key, rows);
    }
  }

  private Outcome plan(String pattern) {
    Outcome plan =
        Outcome.ofCli("plan", "--debug", "-f", it.manifest("name: '" + pattern + "'").toString());
    assertThat(plan.exitCode()).as(plan.toString()).isZero();
    assertThat(plan.err()).doesNotContain(": failed, ");
    return plan;
  }

  private static List<String> tableLines(Outcome plan) {
    List<String> lines =
        plan.out()
            .lines()
            .filter(line -> line.matches("src_.*|  (rows|method|CREATE|ALTER) .*"))
            .toList();
    assertThat(lines).hasSizeGreaterThan(15);
    return lines;
  }

  private static long requests(Outcome plan) {
    return plan.err().lines().filter(line -> line.contains(": done, ")).count();
  }
}
