package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.Database;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.TargetContract;
import io.tableferry.worker.contract.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Also has the cases that are the same on every engine, and so run only here. */
class PostgresTargetTest extends TargetContract {
  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  private void onTarget(String... statements) {
    target()
        .database()
        .execute(
            Stream.of(statements)
                .map(sql -> sql.replace("$.", it.targetSchema + "."))
                .toArray(String[]::new));
  }

  @Test
  void replaceKeepsGrantsIndexesAndConstraintsAndMovesTheIdentityOn() {
    it.sourceTable("t", "id int", "4", "5", "900");
    it.targetTable(
        "t", "id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY CHECK (id > 0)", "DEFAULT");
    onTarget("GRANT SELECT ON $.t TO PUBLIC");
    String definition =
        "SELECT oid, relacl, relchecks, relhasindex FROM pg_class WHERE oid = '"
            + it.inTarget("t")
            + "'::regclass";
    List<String> before = it.targetQuery(definition);
    it.mode = "Replace";

    it.run("name: t").assertSucceeded();

    assertThat(it.targetQuery(definition)).isEqualTo(before);
    onTarget("INSERT INTO $.t VALUES (DEFAULT)");
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("4", "5", "900", "901");
  }

  @Test
  void aReaderWithAnOlderSnapshotStillSeesTheOldRows() throws SQLException {
    it.sourceTable("t", "n int", "1");
    it.targetTable("t", "n int", "99");
    it.mode = "Replace";
    try (Connection reader = target().database().connect();
        Statement statement = reader.createStatement()) {
      statement.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");

      it.run("name: t").assertSucceeded();

      try (ResultSet rows =
          statement.executeQuery("SELECT array_agg(n)::text FROM " + it.inTarget("t"))) {
        rows.next();
        assertThat(rows.getString(1)).isEqualTo("{99}");
      }
    }
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      row security   | ALTER TABLE $.t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY p ON $.t USING (true)
      """)
  void refusesATableOnWhichReplacingWouldDoMore(String problem, String ddl) {
    it.sourceTable("t", "n int", "1");
    it.targetTable("t", "n int PRIMARY KEY", "99");
    onTarget(ddl);
    it.mode = "Replace";

    it.run("name: t").assertFailed(Reason.TargetIncompatible, problem);

    assertThat(it.targetRows("t")).containsExactly("99");
  }

  @Test
  void aBrokenConstraintLeavesTheOldRowsAndQuotesNone() {
    it.sourceTable("t", "n int", "7654321", "7654321");
    it.targetTable("t", "n int PRIMARY KEY", "99");
    it.mode = "Replace";

    Outcome outcome = it.run("name: t").assertFailed(Reason.ValueDoesNotFit, "t_pkey");

    assertThat(outcome.toString()).doesNotContain("7654321");
    assertThat(it.targetRows("t")).containsExactly("99");
  }

  @Test
  void refusesANameThatTheServerWouldCut() {
    it.sourceTable("t", "n int", "1");

    it.run("name: t, targetName: " + "é".repeat(32))
        .assertFailed(Reason.TargetIncompatible, "63 bytes");
  }

  @Test
  void neverWritesOverItsOwnSource() throws IOException {
    it.sourceTable("t", "n int", "1", "2");
    it.mode = "Replace";
    Path manifest = it.manifest("name: t, where: n = 1");
    Files.writeString(
        manifest, Files.readString(manifest).replace(it.targetSchema, it.sourceSchema));

    Outcome.ofCli("run", "-f", manifest.toString())
        .assertFailed(Reason.InvalidSpec, "is itself a source");
  }

  @Test
  void domainsAndEnumsLoadIntoExistingAndCreatedTables() {
    it.targetTable("unrelated", "n int");
    onTarget(
        "CREATE TYPE $.mood AS ENUM ('ok', 'sad')",
        "CREATE DOMAIN $.code AS varchar(3) CHECK (VALUE <> '')");
    String columns = "m %1$s.mood, c %1$s.code".formatted(it.targetSchema);
    it.sourceTable("t", columns, "'sad', 'abc'");
    it.targetTable("t", columns);

    it.run("name: t", "name: t, targetName: created").assertSucceeded();

    assertThat(it.targetRows("t")).containsExactly("sad|abc");
    assertThat(
            it.targetQuery(
                "SELECT pg_typeof(m), pg_typeof(c), m, c FROM " + it.inTarget("created")))
        .containsExactly("%1$s.mood|%1$s.code|sad|abc".formatted(it.targetSchema));
  }

  @Test
  void goingBackToNoRunIdNeverCopiesOverAPublish() {
    it.sourceTable("t", "n int", "1");
    it.mode = "Replace";
    it.spec.put("runId", "cutover");
    it.run("name: t").assertSucceeded();
    it.spec.remove("runId");

    it.run("name: t").assertFailed(Reason.NewRunIdNeeded, "cutover");
  }

  @Test
  void goingBackToARunIdThatNeverGotPastPlanningNeverCopiesOverAPublish() {
    it.sourceTable("t", "n int", "1");
    it.mode = "Replace";
    Database source = it.sourceLogin;
    it.spec.put("runId", "failed");
    it.sourceLogin = source.withLogin("nobody", "wrong-password");
    it.run("name: t").assertFailed(Reason.AuthenticationFailed);
    it.sourceLogin = source;
    for (String runId : List.of("mended", "dropped", "mended")) {
      it.spec.put("runId", runId);
      it.run("name: missing").assertFailed(Reason.TableNotFound);
    }
    it.run("name: t").assertSucceeded();
    addToTarget("99");

    for (String runId : List.of("failed", "dropped")) {
      it.spec.put("runId", runId);
      it.run("name: t").assertFailed(Reason.NewRunIdNeeded, "mended");
    }
    it.spec.put("runId", "mended");
    it.run("name: t").assertSucceeded();
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "99");

    // A failed plan does not spend the runId of a copy that is still wanted.
    it.spec.put("runId", "new");
    it.run("name: missing").assertFailed(Reason.TableNotFound);
    it.run("name: t").assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("1");
  }

  @Test
  void aCountedPublishIsNeverReportedAsChecksummed() {
    it.sourceTable("t", "n int", "1");
    it.spec.put("verify", "Count");
    assertThat(it.run("name: t").assertSucceeded().out()).contains("verified by Count");

    it.spec.remove("verify");
    assertThat(it.run("name: t").assertSucceeded().out()).contains("verified by Count");
  }

  @Test
  void refusesTwoTablesForOneName() {
    it.sourceTable("t", "n int", "1");
    it.sourceTable("u", "n int", "2");

    it.run("name: t", "name: u, targetName: t")
        .assertFailed(Reason.InvalidSpec, "both", "targetName");
  }
}
