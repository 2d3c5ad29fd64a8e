package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.cli.Nights;
import io.tableferry.worker.contract.CreatedTables;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Created tables keep their enums and domains. SchemaArrivesTest compares their definitions. */
@Tag("slow")
class PostgresUserTypesTest {
  private Scenario it;
  private CreatedTables tables;

  @BeforeEach
  void scenario(@TempDir Path folder) {
    it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    tables = new CreatedTables(it);
  }

  @Test
  void typesFollowTargetNamesAndALaterLoadAddsNewLabelsInTheirOrder() {
    tables.inSource(
        "CREATE TYPE $.\"MyMood\" AS ENUM ('ok', 'it''s')",
        "CREATE DOMAIN $.\"GoodMood\" AS $.\"MyMood\"",
        "CREATE DOMAIN $.\"PostCode\" AS varchar(5) NOT NULL DEFAULT 'a' CONSTRAINT \"IsKnown\" CHECK (VALUE IN ('a', 'b'))",
        "CREATE SEQUENCE $.ids; CREATE DOMAIN $.id AS int",
        "CREATE TABLE $.t (k $.\"GoodMood\" PRIMARY KEY, ms $.\"MyMood\"[], c $.\"PostCode\", cs $.\"PostCode\"[], n $.id NOT NULL DEFAULT nextval('$.ids'))",
        "ALTER SEQUENCE $.ids OWNED BY $.t.n",
        "INSERT INTO $.t VALUES ('ok', '{it''s}', 'b', '{a}')");
    it.targetOptions = ", names: SnakeCase";

    assertThat(it.run("name: t", "name: t, targetName: u").assertSucceeded().out())
        .doesNotContain("not carried over");

    assertThat(types("t"))
        .containsExactly("good_mood", "_my_mood", "post_code", "_post_code", "id");
    assertThat(tables.query("INSERT INTO $.t (k) VALUES ('it''s') RETURNING c, n"))
        .containsExactly("a|2");
    tables.refuse("UPDATE $.t SET c = 'z'", "UPDATE $.t SET c = NULL");

    tables.inSource(
        "ALTER TYPE $.\"MyMood\" ADD VALUE 'first' BEFORE 'ok'; ALTER TYPE $.\"MyMood\" ADD VALUE 'mid' AFTER 'ok'",
        "INSERT INTO $.t VALUES ('first', '{mid}', 'a', NULL, 7)");
    it.mode = "Upsert";
    it.spec.put("runId", "second");
    it.run("name: t", "name: t, targetName: later").assertSucceeded();

    assertThat(tables.query("SELECT enum_range(NULL::$.my_mood)"))
        .containsExactly("{first,ok,mid,it's}");
    assertThat(it.targetRows("t")).hasSize(3).contains("first|{mid}|a|<null>|7");
    assertThat(types("later")).isEqualTo(types("t"));
  }

  @Test
  void theTargetsOwnTypesAreUsedOnlyIfTheyAreTheSameAndNeverChanged() {
    String alike =
        "CREATE TYPE $.same AS ENUM ('a'); CREATE DOMAIN $.twin AS varchar(3) CHECK (VALUE IN ('a', 'b'))";
    tables.inSource(
        alike,
        "CREATE TYPE $.other AS ENUM ('a', 'b'); CREATE DOMAIN $.strict AS int CHECK (VALUE > 0)",
        "CREATE DOMAIN $.above AS $.other; CREATE TYPE $.kind AS ENUM ('a')",
        "CREATE DOMAIN $.odd AS int CONSTRAINT own CHECK (true)",
        "CREATE FUNCTION $.f(int) RETURNS boolean LANGUAGE sql AS 'SELECT true'",
        "CREATE TABLE $.kinds (k $.kind PRIMARY KEY); INSERT INTO $.kinds VALUES ('a')",
        "CREATE TABLE $.t (a $.same, b $.twin, c $.other, d $.strict, e $.above, f $.odd, g $.kind REFERENCES $.kinds, h $.same)",
        "INSERT INTO $.t VALUES ('a', 'a', 'b', 1, 'b', 1, 'a', 'a')",
        "ALTER DOMAIN $.odd ADD CONSTRAINT calls CHECK ($.f(VALUE)); ALTER DOMAIN $.odd ADD CONSTRAINT broken CHECK (VALUE > 5) NOT VALID");
    it.targetTable("kinds", "k text PRIMARY KEY");
    tables.accept(
        alike,
        "CREATE TYPE $.other AS ENUM ('a'); CREATE DOMAIN $.strict AS int CHECK (VALUE > 1)");
    String[] both = {"name: kinds", "name: t, columns: [{name: h, targetType: text}]"};

    assertThat(it.run(both).assertSucceeded().out())
        .contains(
            "a different type or a table named " + it.targetSchema + ".other",
            "a different type or a table named " + it.targetSchema + ".strict",
            "does not get its base type",
            "odd.broken (it is NOT VALID",
            "odd.calls (",
            "its foreign key refers to a column of another type");
    assertThat(types("t"))
        .containsExactly("same", "twin", "text", "int4", "text", "odd", "text", "text");
    assertThat(tables.foreignKeys("t")).hasSize(1);

    tables.inSource("ALTER TYPE $.same ADD VALUE 'secret'", "UPDATE $.t SET a = 'secret'");
    it.mode = "Replace";
    it.spec.put("runId", "second");
    assertThat(
            it.run(both).assertFailed(Reason.StatementFailed, "column a", "ADD VALUE").toString())
        .doesNotContain("secret");
    assertThat(tables.query("SELECT enum_range(NULL::$.same), enum_range(NULL::$.other)"))
        .containsExactly("{a}|{a}");
  }

  @Test
  void aRehearsalCreatesNoTypeAndARowThatBreaksADomainOnlyCostsItsTableTheDomains() {
    tables.inSource(
        "CREATE TYPE $.mood AS ENUM ('ok'); CREATE DOMAIN $.known AS int NOT NULL",
        "CREATE TABLE $.t (m $.mood, ms $.mood[], n $.known); CREATE TABLE $.u (n $.known)",
        "INSERT INTO $.t VALUES ('ok', '{ok}', (SELECT n FROM $.u)); INSERT INTO $.u VALUES (1)");
    it.spec.put("sampleRows", "5");
    assertThat(it.run("name: t").out()).contains("Rehearsed");
    assertThat(tables.query("SELECT 1 WHERE to_regnamespace('$') IS NOT NULL")).isEmpty();

    it.spec.remove("sampleRows");
    assertThat(it.run("name: t", "name: u").assertSucceeded().out())
        .contains("breaks a domain in the target");
    assertThat(Outcome.ofCli("report", "--to", "-", "-f", it.manifest("name: t").toString()).out())
        .contains("the copied rows break a domain");

    assertThat(it.targetRows("t")).containsExactly("ok|{ok}|<null>");
    assertThat(types("t")).containsExactly("mood", "_mood", "int4");
    tables.refuse("UPDATE $.u SET n = NULL");
  }

  @Test
  void anIncrementAddsANewLabelToTheEnumBelowItsKey(@TempDir Path folder) throws Exception {
    // A database of its own, since any open transaction holds watermarks back.
    it = new Scenario(new Postgres(PostgresServer.shared().newDatabase()), Postgres.SERVER, folder);
    tables = new CreatedTables(it);
    tables.inSource(
        "CREATE TYPE $.mood AS ENUM ('ok'); CREATE DOMAIN $.good AS $.mood",
        "CREATE TABLE $.t (k $.good PRIMARY KEY, changed int NOT NULL, u int UNIQUE)",
        "INSERT INTO $.t VALUES ('ok', 1, 1)");
    String table = "name: t, incremental: {column: changed}";
    Nights nights = new Nights(it);
    nights.next(table).assertSucceeded();

    // The deleted row stays in the target, so its unique key must give way.
    tables.inSource(
        "ALTER TYPE $.mood ADD VALUE 'new'",
        "DELETE FROM $.t; INSERT INTO $.t VALUES ('new', 2, 1)");
    nights.next(table).assertSucceeded();

    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("ok|1|1", "new|2|1");
  }

  @Test
  void labelsAndCommentsThatTheTargetCannotEncodeAreLeftBehind(@TempDir Path folder) {
    PostgresServer server = PostgresServer.shared();
    server
        .superuser("postgres")
        .execute("CREATE DATABASE latin_types ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0");
    it = new Scenario(Postgres.SERVER, new Postgres(server.superuser("latin_types")), folder);
    tables = new CreatedTables(it);
    tables.inSource(
        "CREATE TYPE $.mood AS ENUM ('ok', '語'); CREATE TYPE $.drink AS ENUM ('thé')",
        "CREATE TABLE $.t (m $.mood, d $.drink); INSERT INTO $.t VALUES ('ok', 'thé')",
        "COMMENT ON TABLE $.t IS '語'");

    assertThat(it.run("name: t").assertSucceeded().out()).contains("encoding lacks a character");

    assertThat(types("t")).containsExactly("text", "drink");
  }

  @Test
  void cleanDropsOnlyTheTypesThatWereCreatedForAnUnpublishedTable() {
    String mine = "CREATE TYPE $.mine AS ENUM ('a')";
    tables.inSource(
        mine,
        "CREATE TYPE $.mood AS ENUM ('ok'); CREATE DOMAIN $.moods AS $.mood[]",
        "CREATE TABLE $.t (a $.mine, m $.moods, n int); INSERT INTO $.t VALUES ('a', '{ok}', 70000)");
    it.targetTable("unrelated", "n int");
    tables.accept(mine);
    String table = "name: t, columns: [{name: n, targetType: smallint}]";

    it.run(table).assertFailed(Reason.ValueDoesNotFit);
    Outcome.ofCli("clean", "--abandon", "-f", it.manifest(table).toString()).assertSucceeded();

    assertThat(
            tables.query(
                "SELECT typname FROM pg_type WHERE typnamespace = '$'::regnamespace AND typtype IN ('e', 'd')"))
        .containsExactly("mine");
  }

  @Test
  void inSqlServerATypesRulesBecomeTheColumnsUntilTheSourceAddsALabel(@TempDir Path folder) {
    it = new Scenario(Postgres.SERVER, SqlServer.SERVER, folder);
    tables = new CreatedTables(it);
    tables.inSource(
        "CREATE TYPE $.mood AS ENUM ('ok', 'it''s')",
        "CREATE DOMAIN $.positive AS int NOT NULL DEFAULT 5 CHECK (VALUE > 0)",
        "CREATE DOMAIN $.digit AS $.positive CHECK (VALUE < 10)",
        "CREATE TABLE $.t (id int, m $.mood DEFAULT 'ok', d $.digit, own $.digit DEFAULT 7)",
        "INSERT INTO $.t VALUES (1, 'it''s', 1, 1)");

    it.run("name: t").assertSucceeded();

    tables.accept("INSERT INTO $.t (id) VALUES (2)");
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1|it's|1|1", "2|ok|5|7");
    tables.refuse(
        "UPDATE $.t SET m = 'new'",
        "UPDATE $.t SET d = 0",
        "UPDATE $.t SET d = 10",
        "UPDATE $.t SET d = NULL");

    tables.inSource("ALTER TYPE $.mood ADD VALUE 'new'", "UPDATE $.t SET m = 'new'");
    it.mode = "Replace";
    it.spec.put("runId", "second");
    it.run("name: t").assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("1|new|1|1");
  }

  private List<String> types(String table) {
    return tables.query(
        "SELECT typname FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = '$.%s'::regclass AND attnum > 0 ORDER BY attnum"
            .formatted(table));
  }
}
