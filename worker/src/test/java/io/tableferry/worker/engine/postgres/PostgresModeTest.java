package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.CliProcess;
import io.tableferry.worker.contract.ModeContract;
import io.tableferry.worker.contract.TestServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PostgresModeTest extends ModeContract {
  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @Override
  protected void addMeddlingTriggers(String table) {
    onTarget(
        "CREATE FUNCTION $.meddle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO $.audit VALUES (1); NEW.n = 0; RETURN NEW; END'",
        "CREATE TRIGGER meddle BEFORE INSERT OR UPDATE OR DELETE ON $.%s FOR EACH ROW EXECUTE FUNCTION $.meddle()"
            .formatted(table),
        "CREATE TRIGGER always AFTER INSERT ON $.%1$s EXECUTE FUNCTION $.meddle(); ALTER TABLE $.%1$s ENABLE ALWAYS TRIGGER always"
            .formatted(table),
        "CREATE TRIGGER off AFTER INSERT ON $.%1$s EXECUTE FUNCTION $.meddle(); ALTER TABLE $.%1$s DISABLE TRIGGER off"
            .formatted(table),
        "CREATE RULE divert AS ON DELETE TO $.%s DO INSTEAD NOTHING".formatted(table));
  }

  @Override
  protected List<String> triggersAndKeys() {
    return it.targetQuery(
        """
        WITH r AS MATERIALIZED (
          SELECT tgrelid AS relid, tgname AS name, tgenabled::text AS state FROM pg_trigger WHERE NOT tgisinternal
          UNION ALL SELECT ev_class, rulename, ev_enabled::text FROM pg_rewrite
          UNION ALL SELECT conrelid, conname, concat(pg_get_constraintdef(oid), obj_description(oid, 'pg_constraint'))
          FROM pg_constraint WHERE contype = 'f' AND conparentid = 0 AND connamespace = '%1$s'::regnamespace)
        SELECT relname, name, state FROM pg_class c JOIN r ON relid = c.oid
        WHERE relnamespace = '%1$s'::regnamespace ORDER BY 1, 2"""
            .formatted(it.targetSchema));
  }

  @Override
  protected long untrustedKeys() {
    return triggersAndKeys().stream().filter(key -> key.contains("NOT VALID")).count();
  }

  @Override
  protected void addUntrustedKey() {
    onTarget("ALTER TABLE $.c ADD CONSTRAINT loose FOREIGN KEY (p) REFERENCES $.p (id) NOT VALID");
  }

  @Override
  protected String identity() {
    return "int GENERATED ALWAYS AS IDENTITY";
  }

  @Override
  protected String caseBlindText() {
    target()
        .database()
        .execute(
            "CREATE COLLATION IF NOT EXISTS blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false)");
    return "varchar(6) COLLATE blind";
  }

  @Test
  void partitionsDeferredKeysCommentsAndSharedSequencesSurviveAReplace() {
    it.sourceTable("t", "id int, n int", "1, -5", "200, -6");
    it.sourceTable("c", "t int", "200");
    it.targetTable("audit", "n int");
    onTarget(
        "CREATE SEQUENCE $.down INCREMENT -1",
        "CREATE TABLE $.t (id int PRIMARY KEY, n int DEFAULT nextval('$.down')) PARTITION BY RANGE (id)",
        "CREATE TABLE $.low PARTITION OF $.t FOR VALUES FROM (0) TO (100); CREATE TABLE $.high PARTITION OF $.t DEFAULT",
        "CREATE TABLE $.c (t int CONSTRAINT \"o'dd ?\" REFERENCES $.t ON DELETE SET NULL DEFERRABLE INITIALLY DEFERRED)",
        "COMMENT ON CONSTRAINT \"o'dd ?\" ON $.c IS 'it''s \\ kept'",
        "INSERT INTO $.t VALUES (7); INSERT INTO $.c VALUES (7)");
    addMeddlingTriggers("t");
    onTarget("ALTER TABLE $.low ENABLE ALWAYS TRIGGER meddle");
    List<String> before = triggersAndKeys();
    it.mode = "Replace";

    it.run("name: '*'").assertSucceeded();

    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1|-5", "200|-6");
    assertThat(it.targetRows("c")).containsExactly("200");
    assertThat(it.targetRows("audit")).isEmpty();
    assertThat(triggersAndKeys()).isEqualTo(before);
    assertThat(it.targetQuery("SELECT nextval('" + it.targetSchema + ".down')"))
        .containsExactly("-7");
  }

  @Test
  void aForeignKeyGroupOf400TablesLoadsTableByTableAndResumes() throws Exception {
    it.targetTable("t0", "id int PRIMARY KEY, parent int");
    it.sourceTable("t0", "id int, parent int", "0, 1");
    // A chain, whose order is not that of its names, with a cycle at its start.
    List<String> made = new ArrayList<>();
    List<String> filled = new ArrayList<>();
    for (int n = 1; n < 400; n++) {
      made.add(
          "CREATE TABLE $.t%d (id int PRIMARY KEY, parent int REFERENCES $.t%d)"
              .formatted(n, n - 1));
      filled.add(
          "CREATE TABLE %s AS SELECT %d AS id, %d AS parent"
              .formatted(it.inSource("t" + n), n, n - 1));
    }
    made.add("ALTER TABLE $.t0 ADD FOREIGN KEY (parent) REFERENCES $.t1");
    onTarget(made.toArray(String[]::new));
    source().database().execute(filled.toArray(String[]::new));
    List<String> before = triggersAndKeys();
    String published =
        "SELECT count(*), count(DISTINCT xmin::text) FROM "
            + it.ledgerSchema
            + ".copies WHERE copy_state = 'Published'";

    try (FaultProxy proxy = proxyBeforeTarget()) {
      FaultProxy.Hold midway = proxy.holdReply("INSERT INTO " + it.inTarget("t390"), 0, 0);
      try (CliProcess process = it.start("name: '*'")) {
        midway.awaitReached();
        process.kill();
      }
      assertThat(it.targetQuery(published))
          .as("tables, and transactions")
          .containsExactly("390|389");
      assertThat(triggersAndKeys()).isEqualTo(before);

      assertThat(it.run("name: '*'").assertSucceeded().out()).contains("400 tables, 400 rows");
    }

    assertThat(it.targetRows("t399")).containsExactly("399|398");
    assertThat(triggersAndKeys()).hasSize(400).isEqualTo(before);
  }

  @Test
  void planningNamesMissingRightsAndLocks() throws IOException {
    try (PostgresServer small =
        PostgresServer.start(Map.of("max_connections", "12", "max_locks_per_transaction", "10"))) {
      it.targetLogin = small.newDatabase("small");
      Database admin = small.superuser("small");
      String schema = it.targetSchema;
      it.sourceTable("t", "n int", "1");
      admin.execute(
          "CREATE SCHEMA "
              + schema
              + "; SET search_path = "
              + schema
              + """
          ; CREATE TABLE t (n serial PRIMARY KEY); INSERT INTO t VALUES (1);
          CREATE TABLE outside (n int CONSTRAINT needs_t REFERENCES t);
          CREATE TRIGGER meddle BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
          GRANT SELECT, UPDATE ON t TO PUBLIC; GRANT ALL ON SCHEMA\s"""
              + schema
              + " TO PUBLIC");
      it.mode = "Replace";

      it.run("name: t")
          .assertFailed(
              Reason.TargetIncompatible,
              "5 problems",
              "INSERT privilege",
              "DELETE privilege",
              "t_n_seq",
              "trigger meddle is disabled",
              "foreign key needs_t is disabled",
              "ownership of " + schema + ".outside");

      it.targetOptions = ", publish: Together";
      it.run(
              IntStream.range(0, 41)
                  .mapToObj(n -> "name: t, targetName: t" + n)
                  .toArray(String[]::new))
          .assertFailed(
              Reason.TargetIncompatible, "41 tables", "max_locks_per_transaction", "EachTable");
    }
  }
}
