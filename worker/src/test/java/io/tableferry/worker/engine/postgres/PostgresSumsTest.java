package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.api.ConnectionType;
import io.tableferry.contract.Reason;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.FaultProxy.Hold;
import io.tableferry.worker.TestMain;
import io.tableferry.worker.contract.ConnectionSpecs;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RandomValues;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.HashSum;
import io.tableferry.worker.rows.RowHash;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.runtime.Timings.Summing;
import io.tableferry.worker.spi.TargetSums;
import io.tableferry.worker.support.jdbc.Session;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The server's sum of a table, against the workers' sum of the same values. */
@Tag("slow")
class PostgresSumsTest {
  private static final String READ_BACK = "COPY (SELECT";
  private static final String SUM = "pg_catalog.sum(high)";

  private final Database database = Postgres.SERVER.database();
  private Scenario it;

  @BeforeEach
  void begin(@TempDir Path folder) {
    it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
  }

  private PostgresTarget open() {
    return new PostgresTarget(
        ConnectionSpecs.withSecret(
            "to", ConnectionType.valueOf(database.type()), database.url(), "to"),
        (secret, key) -> Optional.ofNullable(database.secret().get(key)),
        it.ledgerSchema);
  }

  /** Asserts that the server and a worker get the same sum of a table, and returns it. */
  private Checksum agreedSum(PostgresTarget target, List<Column> columns) {
    TableName table = new TableName(it.sourceSchema, "t");
    TargetSums sums = target.sums().orElseThrow();
    RowHash hash = sums.rowHash(columns).orElseThrow();
    HashSum sum = new HashSum();
    Batch batch = new Batch(columns.size());
    try (RowReader rows = target.readBack(table, columns, 1).get(0).get()) {
      while (rows.read(batch)) {
        sum.add(batch, hash);
      }
    }
    Checksum inServer = sums.slices(table, columns, 1).get(0).get();
    assertThat(sum.checksum()).as("%s", columns).contains(inServer);
    return inServer;
  }

  private List<Column> columns(PostgresTarget target) {
    return target.describe(new TableName(it.sourceSchema, "t")).orElseThrow().columns();
  }

  @Test
  void everyTypeHasTheSameSumOnBothSidesAndEachValueItsOwn() {
    RandomValues.createTable(it, "t", 16);
    try (PostgresTarget target = open()) {
      List<Column> columns = columns(target);
      assertThat(target.sums().orElseThrow().passesProbe(columns)).isTrue();
      assertThat(target.sums().orElseThrow().readsBackSlowly(Duration.ofNanos(1))).isTrue();
      assertThat(target.sums().orElseThrow().readsBackSlowly(Duration.ofHours(1))).isFalse();
      List<Checksum> sums = new ArrayList<>(List.of(agreedSum(target, columns)));
      for (Column column : columns) {
        // One row gets the value of another row.
        target
            .session()
            .execute(
                """
                UPDATE %1$s t SET %2$s = other.%2$s FROM (
                  SELECT a.ctid AS id, b.%2$s FROM %1$s a, %1$s b WHERE a.%2$s::text <> b.%2$s::text LIMIT 1
                ) other WHERE t.ctid = other.id"""
                    .formatted(it.inSource("t"), column.name()));
        sums.add(agreedSum(target, columns));
      }
      assertThat(sums).doesNotHaveDuplicates();
    }
  }

  @Test
  void theSmallestChangeChangesTheSum() {
    String schema = it.sourceSchema;
    database.execute(
        "CREATE TYPE %s.pair AS (a int, b int)".formatted(schema),
        "CREATE TYPE %s.mood AS ENUM ('a', 'b')".formatted(schema),
        "CREATE DOMAIN %s.code AS bpchar".formatted(schema));
    it.sourceTable(
        "t",
        "a text, b text, loose bpchar, n numeric, f float8, at timestamptz, j jsonb, x xml, i interval, p %1$s.pair, m %1$s.mood, d %1$s.code"
            .formatted(schema),
        "NULL, 'b', 'a', 100, 0, '2020-01-01', '1.0', '<a/>', '1 day', NULL, 'a', 'a'");
    try (PostgresTarget target = open()) {
      List<Column> columns = columns(target);
      List<Checksum> sums = new ArrayList<>(List.of(agreedSum(target, columns)));
      for (String change :
          List.of(
              "a = ''",
              "a = ' '",
              "a = b, b = a",
              "a = 'b ', b = ''",
              "loose = 'a '",
              "d = 'a '",
              "n = 10",
              "n = 10.000000000000000000000000000001",
              "f = '-0'",
              "f = '5e-324'",
              "at = at + '1 microsecond'",
              "j = '1.00'",
              "x = '<a />'",
              "i = '24 hours'",
              "p = '(,)'",
              "m = 'b'")) {
        target.session().execute("UPDATE " + it.inSource("t") + " SET " + change);
        sums.add(agreedSum(target, columns));
      }
      for (String change : List.of("INSERT INTO %1$s TABLE %1$s", "DELETE FROM %s")) {
        target.session().execute(change.formatted(it.inSource("t")));
        sums.add(agreedSum(target, columns));
      }
      assertThat(sums).doesNotHaveDuplicates();
    }
  }

  @Test
  void aDomainCountsAsItsBaseTypeButAnotherTypeIsNotRoundedToThePlannedOne() {
    List<String> types = List.of("int", "date", "float8", "bool", "text", "real", "oid", "bytea");
    List<String> declared = new ArrayList<>();
    for (String type : types) {
      database.execute("CREATE DOMAIN %1$s.a_%2$s AS %2$s".formatted(it.sourceSchema, type));
      declared.add("a_%2$s %1$s.a_%2$s".formatted(it.sourceSchema, type));
    }
    it.sourceTable("t", String.join(", ", declared), "1, '2020-01-01', 1, true, 'a', 0.1, 1, 'a'");
    TableName table = new TableName(it.sourceSchema, "t");
    try (PostgresTarget target = open()) {
      List<Column> columns = columns(target);
      agreedSum(target, columns);
      List<String> changes =
          List.of(
              "numeric USING 1.4",
              "timestamp USING '2020-01-01 12:00'",
              "numeric USING 1.00000000000000000001",
              "int USING 2",
              "char(3)");
      for (int at = 0; at < changes.size(); at++) {
        List<Column> planned = List.of(columns.get(at));
        Checksum before = agreedSum(target, planned);
        database.execute(
            "ALTER TABLE %s ALTER a_%s TYPE %s"
                .formatted(it.inSource("t"), types.get(at), changes.get(at)));
        Supplier<Checksum> sum = target.sums().orElseThrow().slices(table, planned, 1).get(0);
        assertThat(Session.ifAvailable(sum)).as(changes.get(at)).isNotEqualTo(Optional.of(before));
      }
    }
  }

  @Test
  void aValueThatTheServerWouldCutHasNoSum() {
    RowHash hash =
        new PostgresRowHash(
            List.of(
                PostgresTypes.create(
                    "at", ColumnType.temporal(ColumnType.Kind.TIMESTAMP_TZ, 6), true)));
    for (int flaw = 0; flaw < 3; flaw++) {
      Batch batch = new Batch(1);
      batch.column(0).setTime(0, flaw == 0 ? 1 : 0, flaw == 1 ? 60 : 0);
      if (flaw == 2) {
        batch.column(0).markCut();
      }
      batch.endRow();
      HashSum sum = new HashSum();
      sum.add(batch, hash);
      assertThat(sum.checksum()).isEmpty();
    }
  }

  private Outcome cli(Summing summing, String command, String table) {
    return Outcome.ofCli(
        TestMain.TIMINGS.with(summing), command, "-f", it.manifest(table).toString());
  }

  @Test
  void aTableIsProvedAndComparedWithoutItsRowsComingBack() throws Exception {
    it.spec.put("parallelism", "5");
    it.sourceTable("t", "n int PRIMARY KEY, v text");
    database.execute(
        "INSERT INTO %s SELECT n, repeat(md5(n::text), 12) FROM generate_series(1, 20000) n"
            .formatted(it.inSource("t")),
        "ANALYZE " + it.inSource("t"));
    long bytes = 20_000L * 12 * 32;
    String table = "name: t, partitioning: {column: n, count: 5}";
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      AtomicLong back = new AtomicLong();
      AtomicLong sums = new AtomicLong();
      proxy.tap(
          passage -> {
            if (passage.request()) {
              sums.addAndGet(passage.bytes().contains(SUM) ? 1 : 0);
            } else {
              back.addAndGet(passage.bytes().length());
              Thread.sleep(2); // a slow link
            }
          });
      assertThat(cli(Summing.WHERE_FASTER, "run", table).assertSucceeded().out())
          .contains("20,000 rows, checksum verified in the target");
      assertThat(sums).as("the publish step accepts the verify step's sum").hasValue(1);
      assertThat(back.getAndSet(0)).isBetween(1L, bytes / 50);

      proxy.tap(passage -> back.addAndGet(passage.request() ? 0 : passage.bytes().length()));
      assertThat(cli(Summing.WHERE_FASTER, "verify", table).assertSucceeded().out())
          .contains("equal, 20,000 rows, summed in the target");
      assertThat(back.getAndSet(0)).isBetween(1L, bytes / 50);

      database.execute(
          "UPDATE %s SET v = v || ' ' WHERE n = 7".formatted(it.inTarget("t")),
          "DELETE FROM %s WHERE n = 900".formatted(it.inTarget("t")));
      assertThat(cli(Summing.WHERE_FASTER, "verify", table).out())
          .contains(
              "The source has 20,000 rows, the target 19,999",
              "1 row only in the source, at n: 900",
              "1 row changed, at n: 7",
              "columns that differ: v");
      assertThat(back.get()).isLessThan(bytes / 20);

      assertThat(Outcome.ofCli("report", "-f", it.manifest(table).toString(), "--to", "-").out())
          .contains("<small>summed in the target</small>");
    }
  }

  @Test
  void onlyTheReadBackFailsATable() throws Exception {
    it.sourceTable("t", "n int, v text", "1, 'a'", "2, NULL");
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      Hold sum = proxy.holdRequest(SUM, 0);
      CompletableFuture<Outcome> run = inBackground();
      sum.awaitReached();
      database.execute("UPDATE " + it.workTables().get(0) + " SET v = '' WHERE n = 2");
      sum.release();
      run.get().assertFailed(Reason.VerificationFailed);

      // The server refuses the sum, and the column has its name again for the read-back.
      sum = proxy.holdRequest(SUM, 0);
      Hold readBack = proxy.holdRequest(READ_BACK, 0);
      run = inBackground();
      sum.awaitReached();
      String alter = "ALTER TABLE " + it.workTables().get(0);
      database.execute(alter + " RENAME v TO w");
      sum.release();
      readBack.awaitReached();
      database.execute(alter + " RENAME w TO v");
      readBack.release();
      assertThat(run.get().assertSucceeded().out()).contains("2 rows, checksum verified;");
    }
    it.targetLogin = database;
    database.execute("UPDATE " + it.inTarget("t") + " SET v = ''");
    assertThat(cli(Summing.ALWAYS, "verify", "name: t").out())
        .contains("2 rows only in the source", "columns that differ: v");
  }

  @Test
  void aSumThatNeverAnswersLeadsToTheReadBack() throws Exception {
    it.sourceTable("t", "n int PRIMARY KEY");
    database.execute(
        "INSERT INTO %s SELECT generate_series(1, 600)".formatted(it.inSource("t")),
        "ANALYZE " + it.inSource("t"));
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      it.spec.put("sampleRows", "10");
      assertThat(cli(Summing.ALWAYS, "run", "name: t").out()).contains("10 rows verified");
      it.spec.remove("sampleRows");
      assertThat(proxy.timesSent(SUM)).as("a rehearsal times the sum").isOne();

      cutEach(proxy, SUM);
      assertThat(cli(Summing.ALWAYS, "run", "name: t").assertSucceeded().out())
          .contains("600 rows, checksum verified;");

      // Only the rows of the bucket that differs do not come.
      cutEach(proxy, "ORDER BY ctid");
      database.execute("DELETE FROM %s WHERE n = 7".formatted(it.inTarget("t")));
      assertThat(cli(Summing.ALWAYS, "verify", "name: t").out())
          .contains("1 row only in the source, at n: 7");
      assertThat(proxy.timesSent("ORDER BY ctid")).isOne();
    }
  }

  private static void cutEach(FaultProxy proxy, String statement) {
    proxy.tap(
        passage -> {
          if (passage.request() && passage.bytes().contains(statement)) {
            passage.line().cut();
          }
        });
  }

  private CompletableFuture<Outcome> inBackground() {
    return CompletableFuture.supplyAsync(
        () -> cli(Summing.ALWAYS, "run", "name: t"), task -> new Thread(task).start());
  }
}
