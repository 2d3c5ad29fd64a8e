package io.tableferry.worker.engine.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.worker.contract.ModeContract;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.TestServer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SqlServerModeTest extends ModeContract {
  private static final String IN_SCHEMA =
      " JOIN sys.objects o ON o.object_id = x.object_id WHERE o.schema_id = SCHEMA_ID('%s')";

  @Override
  protected TestServer target() {
    return SqlServer.SERVER;
  }

  /** The stand-in runs no trigger; it refuses to write a table that has an enabled one. */
  @Override
  protected void addMeddlingTriggers(String table) {
    onTarget(
        "CREATE TRIGGER $.meddle ON $.%s AFTER INSERT, UPDATE, DELETE AS INSERT INTO $.audit VALUES (1)"
            .formatted(table),
        "CREATE TRIGGER $.dormant ON $.%1$s AFTER INSERT AS UPDATE $.%1$s SET n = 0"
            .formatted(table),
        "ALTER TABLE $.%s DISABLE TRIGGER dormant".formatted(table));
  }

  @Override
  protected List<String> triggersAndKeys() {
    return Stream.of(
            "SELECT x.name, x.is_disabled FROM sys.triggers x",
            "SELECT x.name, x.is_disabled, x.is_not_trusted FROM sys.foreign_keys x")
        .flatMap(query -> it.targetQuery(query + IN_SCHEMA.formatted(it.targetSchema)).stream())
        .sorted()
        .toList();
  }

  @Override
  protected long untrustedKeys() {
    return target()
        .database()
        .number(
            "SELECT COUNT(*) FROM sys.foreign_keys x"
                + IN_SCHEMA.formatted(it.targetSchema)
                + " AND x.is_not_trusted = 1");
  }

  @Override
  protected void addUntrustedKey() {
    onTarget(
        "ALTER TABLE $.c ADD CONSTRAINT loose FOREIGN KEY (p) REFERENCES $.p (id)",
        "ALTER TABLE $.c NOCHECK CONSTRAINT loose",
        "ALTER TABLE $.c CHECK CONSTRAINT loose");
  }

  @Override
  protected String identity() {
    return "int IDENTITY";
  }

  @Override
  protected String caseBlindText() {
    return "nvarchar(6) COLLATE SQL_Latin1_General_CP1_CI_AS";
  }

  @Test
  void keysThatDifferOnlyInPaddingOrOffsetAreNotMerged() {
    it.sourceTable("t", "s text(5), z timestamptz, b bytea", "'a ', '2020-01-01 00:00Z', '\\x01'");
    it.targetTable(
        "t",
        "s varchar(5), z datetimeoffset, b varbinary(5)",
        "'a', '2020-01-01 01:00 +01:00', 0x01");
    it.mode = "Upsert";

    it.run("name: t, keys: [s]").assertFailed(Reason.ValueDoesNotFit, "key column s", "padding");
    it.run("name: t, keys: [z]").assertFailed(Reason.ValueDoesNotFit, "key column z", "offset");
    it.run("name: t, keys: [b]").assertSucceeded();

    assertThat(it.targetQuery("SELECT s FROM " + it.inTarget("t"))).containsExactly("a ");
  }

  @Test
  void planningNamesMissingRights() {
    Database owner = SqlServer.standIn().database();
    String schema = it.targetSchema;
    it.sourceTable("t", "n int", "1");
    owner.execute(
        "CREATE SCHEMA " + schema,
        "CREATE TABLE " + schema + ".t (n int IDENTITY PRIMARY KEY, m int)",
        "INSERT INTO " + schema + ".t (m) VALUES (1)",
        "CREATE TABLE %1$s.outside (n int CONSTRAINT needs_t REFERENCES %1$s.t (n))"
            .formatted(schema),
        "CREATE TRIGGER %1$s.meddle ON %1$s.t AFTER INSERT AS SELECT 1".formatted(schema));
    it.targetLogin = TdsServer.shared().newReader(owner, "VIEW DEFINITION", "INSERT");
    it.mode = "Replace";

    Outcome outcome = it.run("name: t");

    assertThat(outcome.exitCode()).isEqualTo(3);
    assertThat(outcome.err())
        .contains(
            "DELETE privilege",
            "identity column n",
            "trigger meddle is disabled",
            "ALTER on " + schema + ".outside")
        .doesNotContain("INSERT privilege");
  }
}
