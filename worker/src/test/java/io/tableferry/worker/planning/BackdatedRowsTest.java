package io.tableferry.worker.planning;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.cli.Nights;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.db2.Db2;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class BackdatedRowsTest {
  /** A database of its own, since any open transaction holds watermarks back. */
  private static final Postgres QUIET = new Postgres(PostgresServer.shared().newDatabase());

  private static final String JOB = "name: job, incremental: {column: changed}";

  @TempDir Path folder;
  private Scenario it;
  private Nights nights;

  /** Rows 1 to 9, changed at 100 to 900. */
  private void nineRowsIn(TestServer source) {
    it = new Scenario(source, Postgres.SERVER, folder);
    nights = new Nights(it);
    it.sourceTable(
        "job",
        "%s int NOT NULL PRIMARY KEY, %s int NOT NULL"
            .formatted(source.quote("id"), source.quote("changed")),
        IntStream.rangeClosed(1, 9).mapToObj(id -> id + ", " + id * 100).toArray(String[]::new));
  }

  @Test
  void postgresCopiesJustTheRowsThatWereWritten() throws Exception {
    nineRowsIn(QUIET);
    copies(9, JOB);
    write(
        "INSERT INTO %s VALUES (0, 300)",
        "DELETE FROM %s WHERE id = 3",
        "UPDATE %s SET changed = 1000 WHERE id = 4",
        "UPDATE %s SET changed = 499 WHERE id = 5");
    assertThat(report(JOB).out()).contains("behind its watermark", "Not complete");

    assertThat(copies(4, JOB + ", partitioning: {count: 2}")).contains("They are copied too");
    assertThat(rows()).contains("0|300", "4|1000", "5|499").hasSize(10);
    report(JOB).assertSucceeded();
    assertThat(copies(1, JOB)).doesNotContain("behind the watermark");
  }

  @ParameterizedTest
  @ValueSource(strings = {"PostgreSQL view", "SqlServer", "Db2"})
  void countsShowARowThatCameWhileOthersLeft(String source) throws Exception {
    nineRowsIn(
        switch (source) {
          case "SqlServer" -> SqlServer.SERVER;
          case "Db2" -> Db2.SERVER;
          default -> QUIET;
        });
    String table = "name: job, incremental: {column: changed, lookback: \"1\"}";
    if (source.endsWith("view")) {
      write("CREATE VIEW " + it.inSource("seen") + " AS TABLE %s");
      table = table.replace("job", "seen, targetName: job, keys: [id]");
    }
    copies(9, table);
    write("DELETE FROM %s WHERE \"id\" = 2", "UPDATE %s SET \"changed\" = 1000 WHERE \"id\" = 3");
    assertThat(copies(2, table)).doesNotContain("behind the watermark");

    write("DELETE FROM %s WHERE \"id\" = 6", "INSERT INTO %s VALUES (0, 600)");
    assertThat(report(table).out()).contains("behind its watermark");
    assertThat(copies(5, table)).contains("They are copied too");
    assertThat(rows()).contains("0|600").hasSize(10);
  }

  @Test
  void anAppendStops() throws Exception {
    nineRowsIn(QUIET);
    it.mode = "Append";
    String table = "name: job, incremental: {column: id}";
    write("DELETE FROM %s WHERE id = 3");
    copies(8, table);
    write("DELETE FROM %s WHERE id = 5", "INSERT INTO %s VALUES (3, 0)");
    nights.next(table).assertFailed(Reason.NewRunIdNeeded, "behind the watermark");
    assertThat(report(table).out()).contains("Not complete");
  }

  @Test
  void aWatermarkWithNoBaselineIsCheckedAgainstTheTarget() throws Exception {
    nineRowsIn(QUIET);
    copies(9, JOB);
    forgetBaselines();
    copies(1, JOB);
    forgetBaselines();
    write("INSERT INTO %s VALUES (0, 300)");
    assertThat(copies(10, JOB)).contains("behind the watermark");
  }

  @Test
  void theReportRemembersRowsThatAnEarlierRunRejected() throws Exception {
    nineRowsIn(QUIET);
    it.targetTable("job", "id smallint PRIMARY KEY, changed int");
    it.spec.put("maxRejectedRows", "1");
    write("INSERT INTO %s VALUES (99999, 1)");
    copies(9, JOB);
    copies(1, JOB);
    assertThat(report(JOB).out()).contains("may still be missing");
  }

  private void forgetBaselines() {
    it.target
        .database()
        .execute(
            "UPDATE %s.copies SET table_plan = (table_plan::jsonb #- '{reading,increment,baseline}')::text"
                .formatted(it.ledgerSchema));
  }

  private String copies(int rows, String table) throws InterruptedException {
    String out = nights.next(table).assertSucceeded().out();
    assertThat(out).contains(".job: " + rows + " row");
    return out;
  }

  private Outcome report(String table) {
    return Outcome.ofCli("report", "-o", "json", "-f", it.manifest(table).toString());
  }

  private List<String> rows() {
    return it.targetQuery("SELECT id, changed FROM " + it.inTarget("job"));
  }

  private void write(String... statements) {
    for (String sql : statements) {
      it.source.database().execute(sql.formatted(it.inSource("job")));
    }
  }
}
