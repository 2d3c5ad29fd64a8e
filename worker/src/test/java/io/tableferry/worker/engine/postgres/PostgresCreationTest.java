package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.CreationContract;
import io.tableferry.worker.contract.TestServer;
import org.junit.jupiter.api.Test;

class PostgresCreationTest extends CreationContract {
  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @Test
  void longNamesStayApartAndPostgresOwnFeaturesStay() {
    String name = "ü".repeat(31);
    tables.inSource(
        "CREATE TABLE $.p (id int PRIMARY KEY) PARTITION BY RANGE (id)",
        "CREATE TABLE $.p1 PARTITION OF $.p DEFAULT",
        "CREATE TABLE $.t (a int CONSTRAINT \""
            + name
            + "\" UNIQUE NULLS NOT DISTINCT, n numeric(20), p int CONSTRAINT up REFERENCES $.p DEFERRABLE INITIALLY DEFERRED)",
        "CREATE SEQUENCE $.s OWNED BY $.t.n; ALTER TABLE $.t ALTER n SET DEFAULT nextval('$.s')",
        "INSERT INTO $.t VALUES (NULL, 40, NULL)",
        "CREATE TABLE $.base (id int PRIMARY KEY); CREATE TABLE $.heir () INHERITS ($.base)",
        "INSERT INTO $.base VALUES (1); INSERT INTO $.heir VALUES (1)");

    it.run("name: p", "name: base", "name: t", "name: t, targetName: u").assertSucceeded();

    assertThat(tables.indexes("t")).containsExactly(name);
    assertThat(tables.indexes("u")).singleElement().asString().matches("ü{27}_\\p{XDigit}{8}");
    assertThat(tables.foreignKeys("u")).containsExactly("up");
    assertThat(it.targetRows("base")).hasSize(2);
    tables.refuse("INSERT INTO $.u (a, n) VALUES (NULL, 1)");
    tables.accept(
        "BEGIN; INSERT INTO $.u (a, p) VALUES (1, 7); INSERT INTO $.p VALUES (7); COMMIT");
    assertThat(tables.query("SELECT n FROM $.u WHERE a = 1")).containsExactly("41");
  }

  @Test
  void aKeyThatTheUserAddsUncheckedIsLeftAlone() {
    it.sourceTable("parent", "id int PRIMARY KEY");
    it.run("name: parent").assertSucceeded();
    tables.inSource("INSERT INTO $.parent VALUES (1)");
    it.sourceTable("child", "p int CONSTRAINT up REFERENCES " + it.inSource("parent"), "1");
    it.targetOptions = ", publish: Together";

    it.run(ALL).assertFailed(Reason.ValueDoesNotFit, "foreign key up", "as NOT VALID");
    tables.accept(
        "ALTER TABLE $.child ADD CONSTRAINT up FOREIGN KEY (p) REFERENCES $.parent NOT VALID");
    it.run(ALL).assertSucceeded();
  }

  @Test
  void statisticsAreFreshAfterATableIsCreatedOrReplaced() {
    String rows = "SELECT reltuples::int FROM pg_class WHERE oid = '$.t'::regclass";
    it.sourceTable("t", "n int", "1", "2");
    it.run("name: t").assertSucceeded();
    assertThat(tables.query(rows)).containsExactly("2");

    tables.inSource("INSERT INTO $.t VALUES (3)");
    it.mode = "Replace";
    it.spec.put("runId", "second");
    it.run("name: t").assertSucceeded();
    assertThat(tables.query(rows)).containsExactly("3");
  }

  @Test
  void missingRightsAreFoundAtPlanning() {
    it.sourceTable("t", "n int");
    String name = "db_" + it.targetSchema;
    it.targetLogin = PostgresServer.shared().newDatabase(name);
    PostgresServer.shared()
        .superuser(name)
        .execute(
            "ALTER DATABASE " + name + " OWNER TO postgres",
            tables.inTarget("CREATE SCHEMA $"),
            tables.inTarget("GRANT USAGE ON SCHEMA $ TO PUBLIC"));

    it.run(ALL)
        .assertFailed(
            Reason.PermissionDenied,
            "2 problems",
            "the ledger",
            "CREATE on database",
            "CREATE on schema " + it.targetSchema);
  }
}
