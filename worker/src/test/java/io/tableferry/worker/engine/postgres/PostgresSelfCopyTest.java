package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A table is not copied from its own rows, however the source comes by them. */
@Tag("slow")
class PostgresSelfCopyTest {
  @TempDir Path folder;

  private Scenario scenario(Database source, Database target) {
    Scenario it = new Scenario(new Postgres(source), new Postgres(target), folder);
    it.mode = "Replace";
    it.targetTable("t", "id int", "1", "2");
    return it;
  }

  private static void assertRefused(Scenario it, String table) {
    it.run(table).assertFailed(Reason.InvalidSpec, "is itself a source");
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "2");
  }

  private static String nameOf(Database database) {
    return database.column("SELECT current_database()").get(0);
  }

  @Test
  void throughViewsFunctionsAndTheSpecsSql() {
    Database database = Postgres.SERVER.database();
    Scenario it = scenario(database, database);
    it.sourceLogin = database.withUrl(database.url().replace("127.0.0.1", "localhost"));
    it.sourceTable("t", "id int", "1");
    database.execute(
        """
        SET search_path = %1$s;
        CREATE VIEW v AS SELECT * FROM %2$s.t WHERE id = 1;
        CREATE MATERIALIZED VIEW m AS SELECT * FROM v;
        CREATE FUNCTION f() RETURNS SETOF int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN QUERY SELECT id FROM %2$s.T; END';
        CREATE MATERIALIZED VIEW of_f AS SELECT f() AS id;
        CREATE FUNCTION dynamic(name text) RETURNS SETOF int LANGUAGE plpgsql STABLE
          AS $$BEGIN RETURN QUERY EXECUTE 'SELECT id FROM ' || name; END$$;
        CREATE VIEW of_dynamic AS SELECT dynamic('%2$s.t') AS id;
        CREATE FUNCTION other() RETURNS SETOF int LANGUAGE sql STABLE AS 'SELECT t.id FROM %1$s.t';
        CREATE VIEW of_other AS SELECT other() AS id"""
            .formatted(it.sourceSchema, it.targetSchema));
    String target = it.targetSchema + ".t";

    assertRefused(it, "name: v, targetName: t");
    assertRefused(it, "name: m, targetName: t");
    assertRefused(it, "name: of_f, targetName: t");
    assertRefused(it, "name: of_dynamic, targetName: t");
    assertRefused(it, "name: t, query: SELECT * FROM " + target);
    assertRefused(it, "name: t, where: id IN (TABLE " + target + ")");
    it.mode = "Append";
    assertRefused(
        it,
        "name: t, columns: [{name: id, expression: (SELECT max(id) FROM %s)}]".formatted(target));

    it.run("name: of_other, targetName: t", "name: m, targetName: copy")
        .assertFailed(Reason.InvalidSpec, "is itself a source");
    // The reader's own problem ends its planning before its sources are looked at.
    List<String> before = it.targetRows("t");
    it.run("name: of_other, targetName: t", "name: m, targetName: copy, where: no_such_column")
        .assertFailed(Reason.StatementFailed, "no_such_column");
    assertThat(it.targetRows("t")).isEqualTo(before);
    it.run("name: of_other, targetName: t").assertSucceeded();
    it.run("name: m, targetName: copy").assertSucceeded();
  }

  @Test
  void throughAPartitionOrItsParentButNotItsSibling() {
    Database database = Postgres.SERVER.database();
    Scenario it = scenario(database, database);
    database.execute(
        """
        CREATE TABLE %1$s.parent (id int) PARTITION BY RANGE (id);
        ALTER TABLE %1$s.parent ATTACH PARTITION %2$s.t DEFAULT;
        CREATE TABLE %1$s.sibling PARTITION OF %1$s.parent FOR VALUES FROM (10) TO (20);
        INSERT INTO %1$s.sibling VALUES (10);
        CREATE TABLE %2$s.whole (id int) PARTITION BY RANGE (id);
        CREATE TABLE %1$s.part PARTITION OF %2$s.whole DEFAULT"""
            .formatted(it.sourceSchema, it.targetSchema));

    assertRefused(it, "name: parent, targetName: t");
    assertRefused(it, "name: part, targetName: whole");
    it.run("name: sibling, targetName: t, columns: [{name: id, expression: id - 5}]")
        .assertSucceeded();
  }

  @Test
  void throughAForeignTableOrASubscription() {
    PostgresServer server = PostgresServer.shared();
    Database from = server.newDatabase();
    Database to = server.newDatabase();
    Scenario it = scenario(from, to);
    it.targetTable("other", "id int", "3");
    Database admin = server.superuser(nameOf(from));
    admin.execute(
        """
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host 'localhost', port '%3$d', dbname '%4$s');
        CREATE USER MAPPING FOR PUBLIC SERVER far OPTIONS (user '%5$s', password '%6$s');
        IMPORT FOREIGN SCHEMA %2$s FROM SERVER far INTO %1$s;
        GRANT SELECT ON ALL TABLES IN SCHEMA %1$s TO PUBLIC"""
            .formatted(
                it.sourceSchema,
                it.targetSchema,
                server.port(),
                nameOf(to),
                to.username(),
                to.password()));
    assertRefused(it, "name: t");
    it.run("name: other, targetName: copy").assertSucceeded();

    String slot = it.sourceSchema;
    to.execute(
        "CREATE PUBLICATION p FOR TABLE " + it.inTarget("t"),
        "SELECT pg_create_logical_replication_slot('" + slot + "', 'pgoutput')");
    from.execute(
        "CREATE SCHEMA " + it.targetSchema, "CREATE TABLE " + it.inTarget("t") + " (id int)");
    admin.execute(
        "CREATE SUBSCRIPTION %s CONNECTION 'host=127.0.0.1 port=%d user=postgres dbname=%s' PUBLICATION p WITH (create_slot = false, enabled = false)"
            .formatted(slot, server.port(), nameOf(to)));
    try {
      assertRefused(it, "name: t, query: TABLE " + it.targetSchema + ".t");
    } finally {
      admin.execute("DROP SUBSCRIPTION " + slot);
    }
  }

  @Test
  void fromAStandbyButNotFromAPromotedCopy(@TempDir Path data) throws Exception {
    try (PostgresServer primary = PostgresServer.start()) {
      Database database = primary.newDatabase();
      Scenario it = scenario(database, database);
      try (PostgresServer standby = primary.startStandby(data.resolve("standby"))) {
        Database copy = database.withUrl(standby.superuser(nameOf(database)).url());
        it.targetLogin = copy;
        runInOneSchema(it, "name: t").assertFailed(Reason.InvalidSpec, "is itself a source");

        it.sourceLogin = copy;
        it.targetLogin = database;
        standby.superuser("postgres").execute("SELECT pg_wal_replay_pause()");
        database.execute("INSERT INTO " + it.inTarget("t") + " VALUES (3)");
        runInOneSchema(it, "name: t").assertFailed(Reason.InvalidSpec, "is itself a source");
        assertThat(it.targetRows("t")).hasSize(3);
        runInOneSchema(it, "name: t, targetName: copy").assertSucceeded();

        standby.superuser("postgres").execute("SELECT pg_promote()");
        copy.execute("INSERT INTO " + it.inTarget("t") + " VALUES (9)");
        runInOneSchema(it, "name: t").assertSucceeded();
        assertThat(it.targetRows("t")).contains("9");
      }
    }
  }

  private static Outcome runInOneSchema(Scenario it, String table) throws IOException {
    Path manifest = it.manifest(table);
    Files.writeString(
        manifest, Files.readString(manifest).replace(it.sourceSchema, it.targetSchema));
    return Outcome.ofCli("run", "-f", manifest.toString());
  }
}
