package io.tableferry.worker.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.contract.CreatedTables;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.db2.Db2;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The plan and the report name what the source has, and the target does not get. */
@Tag("slow")
class LeftBehindTest {
  private static final String ALL = "name: '*'";

  @TempDir Path folder;

  @Test
  void postgresObjectsAreListedBeforeAndAfterTheRunUntilTheTargetHasThem() {
    Scenario it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    CreatedTables tables = new CreatedTables(it);
    tables.inSource(
        "CREATE TYPE $.mood AS ENUM ('ok')",
        "CREATE DOMAIN $.year AS int CHECK (VALUE > 1900)",
        "CREATE TYPE $.span AS RANGE (SUBTYPE = float8)",
        "CREATE SEQUENCE $.tickets",
        "CREATE FUNCTION $.twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 2'",
        "CREATE TABLE $.t (id serial, y $.year, a int DEFAULT $.twice(1), b int DEFAULT 1)",
        "INSERT INTO $.t (y) VALUES (2000)",
        "CREATE UNIQUE INDEX one ON $.t (a) WHERE $.twice(b) > 0",
        "COMMENT ON INDEX $.one IS 'private'",
        "CREATE VIEW $.\"<v>\" AS SELECT 1 AS n");
    String[] listed = {
      "defaults [a (",
      "unique filtered, expression or special indexes [one (",
      "comments on indexes [one]",
      "enums [mood]",
      "types [span]",
      "functions [twice(integer)]"
    };

    assertThat(plan(it, ALL))
        .contains(listed)
        .contains("Left behind (7 objects):", "views [<v>]")
        .doesNotContain("domains", "sequences [", "not carried over", "private");
    assertThat(plan(it, "name: t")).contains("sequences [tickets]");

    it.run(ALL).assertSucceeded();
    it.mode = "Replace";
    it.spec.put("runId", "second");
    it.run(ALL).assertSucceeded();
    assertThat(page(it))
        .contains(listed)
        .contains("verdict good", "7 objects were left behind", "views [&lt;v&gt;]");

    tables.accept("CREATE VIEW $.\"<v>\" AS SELECT 1 AS n");
    assertThat(plan(it, ALL)).contains(listed).contains("(6 objects)").doesNotContain("views");
  }

  @Test
  void sqlServerObjectsAreListed() {
    Scenario it = new Scenario(SqlServer.SERVER, SqlServer.SERVER, folder);
    new CreatedTables(it)
        .inSource(
            "CREATE TABLE $.t (n int)",
            "CREATE TRIGGER $.one ON $.t AFTER INSERT AS SELECT 1",
            "CREATE VIEW $.v AS SELECT n FROM $.t",
            "CREATE VIEW $.copied AS SELECT n FROM $.t");

    assertThat(plan(it, ALL, "name: copied"))
        .contains("(2 objects)", "triggers [one]", "views [v]");
  }

  @Test
  void db2ObjectsAreListed() {
    Scenario it = new Scenario(Db2.SERVER, Postgres.SERVER, folder);
    new CreatedTables(it)
        .inSource(
            "CREATE TABLE $.\"t\" (\"n\" int)",
            "INSERT INTO SYSCAT.TABLES (TABSCHEMA, TABNAME, TYPE, REMARKS) VALUES ('%1$s', 't', 'T', 'a table'), ('%1$s', 'V', 'V', NULL)"
                .formatted(it.sourceSchema),
            "INSERT INTO SYSCAT.ROUTINES VALUES ('%1$s', 'P', 'P', 'Q'), ('%1$s', 'CAST', 'F', 'S')"
                .formatted(it.sourceSchema));

    assertThat(plan(it, ALL)).contains("(2 objects)", "procedures [P]", "views [V]");
  }

  private static String plan(Scenario it, String... tables) {
    return Outcome.ofCli("plan", "-f", it.manifest(tables).toString()).assertSucceeded().out();
  }

  private static String page(Scenario it) {
    return Outcome.ofCli("report", "--to", "-", "-f", it.manifest(ALL).toString())
        .assertSucceeded()
        .out();
  }
}
