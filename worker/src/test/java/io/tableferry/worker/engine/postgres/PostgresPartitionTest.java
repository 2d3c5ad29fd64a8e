package io.tableferry.worker.engine.postgres;

import static io.tableferry.testkit.FaultPoints.POSTGRES_READ_PAGE_RANGE;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.CreatedTables;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.PartitionContract;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TestServer;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PostgresPartitionTest extends PartitionContract {
  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  /** In the statements, $S is the schema. */
  private void execute(String statements) {
    source().database().execute(statements.replace("$S", it.sourceSchema));
  }

  @Test
  void boundsOfEveryTypeAreExact() {
    execute("CREATE TYPE $S.mood AS ENUM ('sad', 'glad')");
    assertEachValueCanBeABound(
        it.sourceSchema + ".mood | 'sad'; 'glad'",
        "uuid | 'f0000000-0000-0000-0000-000000000001'; '10000000-0000-0000-0000-000000000002'",
        "real | 0.1; 'NaN'; '-Infinity'",
        "numeric | 1e-40; 2e-40; 'NaN'",
        "bytea | '\\x00'; '\\x5c27'",
        "char(3) | ''; ''''; '\\'",
        "date | '0044-03-15 BC'; 'infinity'",
        "time(6) | '24:00'; '23:59:59.999999'",
        "timestamptz(6) | '2024-01-01 00:00+05'; '2024-01-01 00:00:00.000001+05'");
  }

  @Test
  void largeTablesThatWereNeverAnalysedAreCutUnasked() {
    execute(
        """
        CREATE TABLE $S.bare (n int) WITH (autovacuum_enabled = off);
        INSERT INTO $S.bare SELECT generate_series(1, 250000);
        CREATE VIEW $S.plain AS SELECT n FROM $S.bare;
        CREATE VIEW $S.numbered AS SELECT row_number() OVER () AS n FROM $S.bare""");

    Outcome outcome =
        it.run(
                "name: bare",
                "name: bare, targetName: most, where: 'n % 20 = 0 OR n % 20 IS DISTINCT FROM 1'",
                "name: plain",
                "name: numbered")
            .assertSucceeded();

    assertEven("bare", "physical ranges", 2, 250_000);
    assertEven("most", "physical ranges", 2, 237_500);
    assertEven("plain", "ranges of n", 2, 250_000);
    assertEven("numbered", "whole", 1, 250_000);
    assertThat(outcome.out()).contains("numbered: the table is read as one partition");
  }

  @Test
  void aTablesOwnPartitionsAreUsedIfTheyAreEven() {
    execute(
        """
        CREATE TABLE $S.t (n int, tag text) PARTITION BY RANGE (n);
        CREATE TABLE $S.low PARTITION OF $S.t FOR VALUES FROM (0) TO (20000) PARTITION BY LIST (tag);
        CREATE TABLE $S.low_a PARTITION OF $S.low FOR VALUES IN ('o''\\', NULL);
        CREATE TABLE $S.low_b PARTITION OF $S.low DEFAULT;
        CREATE TABLE $S.vacant PARTITION OF $S.t FOR VALUES FROM (-9) TO (0);
        CREATE TABLE $S.high PARTITION OF $S.t DEFAULT;
        INSERT INTO $S.t SELECT nullif(n, 29999), CASE WHEN n % 2 = 0 THEN 'b' END FROM generate_series(0, 29999) n""");

    it.run(
            "name: t, partitioning: {count: 3}",
            "name: t, targetName: finer, partitioning: {count: 8}")
        .assertSucceeded();

    assertEven("t", "ranges of n", 3, 30_000);
    assertEven("finer", "physical ranges", 8, 30_000);
  }

  /** The server's memory is not capped here, so it is the statements that are checked. */
  @Test
  void aThousandPartitionsAreReadByRangesOfTheirKey() {
    execute(
        """
        CREATE TABLE $S.t (id int, day int) PARTITION BY RANGE (day);
        DO $$ BEGIN FOR n IN 0..999 LOOP
          EXECUTE format('CREATE TABLE $S.p%s PARTITION OF $S.t FOR VALUES FROM (%s) TO (%s)', n, n, n + 1);
        END LOOP; END $$;
        INSERT INTO $S.t SELECT n, n % 1000 FROM generate_series(1, 30000) n""");
    // A plain target table saves the time of creating the partitions again.
    new CreatedTables(it).accept("CREATE SCHEMA $", "CREATE TABLE $.t (id int, day int)");

    it.run("name: t, partitioning: {count: 4}").assertSucceeded();

    assertEven("t", "ranges of day", 4, 30_000);
    execute("DROP TABLE $S.t");
  }

  @Test
  void readersThatLockEveryPartitionAreFewEnoughForTheLockTable(@TempDir Path folder)
      throws Exception {
    try (PostgresServer small =
        PostgresServer.start(Map.of("max_locks_per_transaction", "10", "max_connections", "50"))) {
      Scenario tight = new Scenario(new Postgres(small.newDatabase()), target(), folder);
      tight
          .source
          .database()
          .execute(
              """
          CREATE TABLE $S.t (id int PRIMARY KEY) PARTITION BY HASH (id);
          DO $$ BEGIN FOR n IN 0..59 LOOP
            EXECUTE format('CREATE TABLE $S.p%s PARTITION OF $S.t FOR VALUES WITH (MODULUS 60, REMAINDER %s)', n, n);
          END LOOP; END $$;
          INSERT INTO $S.t SELECT generate_series(1, 2000)"""
                  .replace("$S", tight.sourceSchema));

      // Of 500 locks, the holder, the count and two readers take 122 each.
      Outcome outcome = tight.run("name: t, partitioning: {count: 8}").assertSucceeded();

      assertThat(outcome.out()).contains("in 2 partitions", "max_locks_per_transaction");
      assertThat(tight.targetRows("t")).hasSize(2000);
    }
  }

  @Test
  void anIndexOnOneHeavyValueAndATypeWithoutOperatorsArePassedOver() {
    execute(
        """
        CREATE TYPE $S.mood AS ENUM ('sad', 'glad');
        CREATE DOMAIN $S.feeling AS $S.mood;
        CREATE TABLE $S.t (f $S.feeling, status int, n int);
        CREATE INDEX ON $S.t (f);
        CREATE INDEX ON $S.t (status);
        INSERT INTO $S.t SELECT (ARRAY['sad', 'glad'])[1 + n % 2]::$S.mood, greatest(n, 19000), n FROM generate_series(1, 20000) n""");

    it.run("name: t, partitioning: {count: 2}").assertSucceeded();

    assertEven("t", "physical ranges", 2, 20_000);
  }

  @Test
  void aRewriteBetweenPhysicalRangesIsCaughtAndTheRetryStartsOver() throws Exception {
    execute(
        """
        CREATE TABLE $S.t AS SELECT generate_series(1, 20000) AS n;
        CREATE INDEX backwards ON $S.t ((-n))""");
    it.spec.put("parallelism", "1");
    it.spec.put("consistency", "Frozen");
    String table = "name: t, partitioning: {count: 2}";
    try (FaultProxy proxy = new FaultProxy(it.sourceLogin.url())) {
      it.sourceLogin = it.sourceLogin.withUrl(proxy.url());
      FaultProxy.Hold secondRange = proxy.holdRequest(POSTGRES_READ_PAGE_RANGE, 0);
      CompletableFuture<Outcome> run = CompletableFuture.supplyAsync(() -> it.run(table));
      secondRange.awaitReached();
      // The second range now has about as many rows as it should, but they are those of the first.
      execute("CLUSTER $S.t USING backwards");
      secondRange.release();
      run.get().assertFailed(Reason.SourceChanged, "rewritten");

      it.run(table).assertSucceeded();
    }

    assertEven("t", "physical ranges", 2, 20_000);
  }

  @Test
  void everyMissingGrantIsReportedAndOneOnColumnsIsEnough() {
    execute(
        """
        CREATE TABLE $S.a (n int); CREATE TABLE $S.b (n int);
        CREATE TABLE $S.c AS SELECT generate_series(1, 20000) AS n, 0 AS secret;
        REVOKE SELECT ON $S.a, $S.b, $S.c FROM current_user;
        GRANT SELECT (n) ON $S.c TO current_user""");

    it.run("name: '*'").assertFailed(Reason.PermissionDenied, "3 problems", ".a: ", ".b: ", ".c: ");
    it.run("name: c, partitioning: {count: 2}, columns: [{name: secret, omit: true}]")
        .assertSucceeded();

    assertEven("c", "ranges of n", 2, 20_000);
  }
}
