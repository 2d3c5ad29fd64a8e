package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.DirectApplierContract;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import io.tableferry.worker.spi.cdc.TableChanges;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PostgresApplierTest extends DirectApplierContract {
  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @Override
  protected String identity() {
    return "int GENERATED ALWAYS AS IDENTITY";
  }

  @Override
  protected String twiceN() {
    return "int GENERATED ALWAYS AS (2 * n) STORED";
  }

  @Override
  protected String caseBlindText() {
    onTarget(
        "CREATE COLLATION IF NOT EXISTS blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false)");
    return "varchar(6) COLLATE blind";
  }

  @Override
  protected void addTrigger() {
    onTarget(
        "CREATE FUNCTION $.meddle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO $.audit VALUES (1); NEW.n = 0; RETURN NEW; END'",
        "CREATE TRIGGER meddle BEFORE INSERT OR DELETE ON $.t FOR EACH ROW EXECUTE FUNCTION $.meddle()");
  }

  @Test
  void aUserWhoMayBeAReplicaHoldsOffAllButWhatFiresThereToo() {
    it.sourceTable("t", "id int PRIMARY KEY, n int", "1, 10");
    it.sourceTable("u", "id int PRIMARY KEY, n int", "1, 10");
    it.targetTable("audit", "n int");
    it.targetTable("u", "id int PRIMARY KEY, n int UNIQUE DEFERRABLE INITIALLY DEFERRED");
    publish("t", "u");
    it.targetTable("child", "t int REFERENCES " + it.inTarget("t") + " ON DELETE CASCADE", "1");
    addTrigger();
    onTarget("CREATE RULE divert AS ON DELETE TO $.t DO INSTEAD NOTHING");
    assumeTrue(System.getenv("TABLEFERRY_TEST_POSTGRESQL_URL") == null, "needs a superuser");
    it.targetLogin =
        PostgresServer.shared()
            .superuser(target().database().column("SELECT current_database()").get(0));
    ChangeApplier replica = replica();
    replica.claim(1);

    assertThat(problems(replica, "t")).isEmpty();
    replica.commit(List.of(changes("t", "1|11|W")), Map.of());
    assertThat(it.targetRows("t")).containsExactly("1|11");
    assertThat(it.targetRows("child")).containsExactly("1");
    assertThat(it.targetRows("audit")).isEmpty();
    assertThat(
            failure(replica, changes("t", "1|12|W"), changes("u", "2|10|W")).table().table().name())
        .isEqualTo("u");

    onTarget(
        "ALTER TABLE $.t ENABLE ALWAYS TRIGGER meddle",
        "CREATE TABLE $.needs_u (u int REFERENCES $.u)");
    assertThat(failure(replica, changes("t", "1|12|W")).failure().message())
        .contains("trigger meddle")
        .doesNotContain("divert", "foreign key");
    assertThat(problems(replica, "u"))
        .as("beside a deferrable key")
        .singleElement()
        .asString()
        .contains("foreign key");
  }

  @Test
  void keysAreCheckedAsTheServerWould() {
    assumeTrue(System.getenv("TABLEFERRY_TEST_POSTGRESQL_URL") == null, "needs a superuser");
    it.targetTable("other", "n int PRIMARY KEY");
    onTarget(
        "CREATE TABLE $.t (a int, \"b?\" char(3) COLLATE \"C\", UNIQUE (a, \"b?\")) PARTITION BY LIST (a); CREATE TABLE $.part PARTITION OF $.t DEFAULT",
        "ALTER TABLE $.t ADD CONSTRAINT outward FOREIGN KEY (a) REFERENCES $.other",
        "CREATE TABLE $.c (b varchar COLLATE \"POSIX\", a int8, CONSTRAINT simple FOREIGN KEY (a, b) REFERENCES $.t (a, \"b?\"), CONSTRAINT whole FOREIGN KEY (a, b) REFERENCES $.t (a, \"b?\") MATCH FULL)",
        "INSERT INTO $.other VALUES (1); INSERT INTO $.t VALUES (1, 'xy'); INSERT INTO $.c VALUES ('xy ', 1), (NULL, NULL)",
        "ALTER TABLE $.c ADD CONSTRAINT unproved FOREIGN KEY (a) REFERENCES $.other NOT VALID");
    it.targetLogin =
        PostgresServer.shared()
            .superuser(target().database().column("SELECT current_database()").get(0));
    ChangeApplier replica = replica();
    Function<String, List<String>> brokenAfter =
        sql -> {
          it.targetLogin.execute(
              "SET session_replication_role = replica; " + sql.replace("$", it.targetSchema));
          return replica
              .brokenKeys(
                  Stream.of("t", "c").map(name -> new TableName(it.targetSchema, name)).toList())
              .stream()
              .map(text -> text.replaceAll("foreign key (\\w+) .*", "$1"))
              .toList();
        };

    assertThat(brokenAfter.apply("")).isEmpty();
    assertThat(brokenAfter.apply("INSERT INTO $.c VALUES (NULL, 9)")).containsExactly("whole");
    assertThat(brokenAfter.apply("UPDATE $.t SET a = 2"))
        .containsExactly("simple", "whole", "outward");
  }

  @Test
  void rewrittenValuesAndAlteredColumnsAreNoticed() {
    it.sourceTable("t", "id int PRIMARY KEY, doc jsonb, n int", "1, '{}', 1");
    publish("t");
    ChangeApplier replica = replica();
    replica.claim(1);

    assertThat(failure(replica, changes("t", "1|{\"a\":1}|2|W")).failure().reason())
        .isEqualTo(Reason.VerificationFailed);
    replica.commit(List.of(changes("t", "1|[]|3|W")), Map.of());
    onTarget("ALTER TABLE $.t ALTER n TYPE real");
    assertThat(failure(replica, changes("t", "1|[]|4|W")).failure().message())
        .contains("column n", "no longer");
    assertThat(it.targetRows("t")).containsExactly("1|[]|3");
  }

  @Test
  void smallBatchesNeitherScanTheTableNorMakeNewOnes() throws Exception {
    source()
        .database()
        .execute(
            "CREATE TABLE %1$s (k text PRIMARY KEY, n int); INSERT INTO %1$s SELECT n, n FROM generate_series(1, 30000) n"
                .formatted(it.inSource("t")));
    publish("t");
    String scans =
        "SELECT seq_tup_read, n_tup_del FROM pg_stat_user_tables WHERE relid = '"
            + it.inTarget("t")
            + "'::regclass";
    TableChanges few = changes("t", "1|0|W|-", "2|-|K01|2");
    try (FaultProxy proxy = new FaultProxy(target().database())) {
      it.targetLogin = target().database().withUrl(proxy.url());
      ChangeApplier replica = replica();
      replica.claim(1);
      for (int batch = 0; batch < 5; batch++) {
        replica.commit(List.of(few), Map.of());
      }
      replica.discard();
      assertThat(proxy.timesSent("CREATE TABLE \"pg_temp\"")).isEqualTo(1);
    }

    await().atMost(Duration.ofMinutes(2)).until(() -> it.targetQuery(scans).get(0).endsWith("|10"));
    assertThat(Long.parseLong(target().database().column(scans).get(0)))
        .as("rows scanned; the copy read them back and indexed them")
        .isLessThanOrEqualTo(60_000);
  }
}
