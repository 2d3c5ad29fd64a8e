package io.tableferry.worker.engine.db2;

import static io.tableferry.worker.support.changetable.Streams.captured;
import static io.tableferry.worker.support.changetable.Streams.copied;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.debezium.config.Configuration;
import io.debezium.connector.db2.Db2ConnectorConfig;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.ConnectionType;
import io.tableferry.contract.Reason;
import io.tableferry.testkit.AsnStandIn;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.Db2StandIn;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.ChangeStream;
import io.tableferry.worker.support.changetable.Streams;
import io.tableferry.worker.support.debezium.DebeziumStream;
import io.tableferry.worker.support.debezium.Feed;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Debezium's real connector, in the embedded engine, on the stand-in's change tables. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class Db2CaptureTest {
  private final Database database = Db2StandIn.database();
  private Scenario it;
  private AsnStandIn asn;
  private Source source;
  private Db2Capture capture;

  @BeforeEach
  void open(@TempDir Path folder) {
    assumeTrue(Db2.SERVER.database().equals(database), "it needs the stand-in");
    it = new Scenario(Db2.SERVER, Postgres.SERVER, folder);
    asn = new AsnStandIn(it.sourceSchema);
    source =
        new Db2Source(
            ConnectionSpec.withSecret("from", ConnectionType.Db2, database.url(), "from"),
            (secret, key) -> Optional.ofNullable(database.secret().get(key)));
    capture = (Db2Capture) source.capture("").orElseThrow();
  }

  @AfterEach
  void close() {
    if (asn != null) {
      capture.close();
      source.close();
      asn.drop();
    }
  }

  private CapturedTable table(String name, String columns, String... rows) {
    it.sourceTable(name, columns, rows);
    asn.register(name);
    return captured(source, it.sourceSchema, name);
  }

  private Map<TableName, StartOffset> prepare(CapturedTable table) {
    return capture.prepare(List.of(table), Set.of());
  }

  @Test
  void valuesAreThoseOfACopyAndKeysMayMoveOntoEachOther() {
    CapturedTable all =
        table(
            "every type, really",
            "id int PRIMARY KEY, a smallint DEFAULT 7, b decimal(31,10), c decfloat, d real, e char(4), f varbinary(4), g date, h time, i timestamp(9)",
            "1, -32768, -0.0000000001, 1.5E+30, 0.1, 'é', X'00ff', '0001-01-01', '23:59:59', '1582-10-10 02:30:00.000000001'",
            "2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL");
    CapturedTable moved = table("MOVED", "id int PRIMARY KEY, q int");
    LogPosition start = capture.head().position();
    asn.log("MOVED", "I", "VALUES (1, 10)");
    asn.log("MOVED", "I", "VALUES (2, 20)");
    asn.tick();
    // SET id = id + 1
    asn.log("MOVED", "D", "VALUES (1, 10)");
    asn.log("MOVED", "I", "VALUES (2, 10)");
    asn.log("MOVED", "D", "VALUES (2, 20)");
    asn.log("MOVED", "I", "VALUES (3, 20)");
    asn.log(all.table().name(), "I", "SELECT * FROM " + it.inSource(all.table().name()));
    asn.tick();

    try (ChangeStream stream = capture.open(List.of(all, moved), start)) {
      Streams.Seen seen = new Streams.Seen().upTo(capture.head().position(), stream, all, moved);
      assertThat(seen.rows(all))
          .hasSize(2)
          .containsExactlyInAnyOrderElementsOf(copied(source, all));
      assertThat(seen.rows(moved)).containsExactly("2|10", "3|20");
      assertThat(seen.events).filteredOn("commit"::equals).hasSize(2);

      asn.tick();
      asn.coldStart("MOVED");
      assertThatThrownBy(() -> seen.upTo(capture.head().position(), stream, all, moved))
          .hasMessageContaining("started anew");
    }
  }

  @Test
  void whatBypassesOrOutlastsTheChangeTableIsAGap() {
    CapturedTable table = table("T", "id int PRIMARY KEY");
    Map<TableName, StartOffset> bookmarks = prepare(table);
    asn.tick();
    assertThat(capture.gaps(bookmarks)).isEmpty();

    database.execute("UPDATE ASNCDC.IBMSNAP_REGISTER SET SYNCHTIME = DATEADD(DAY, -8, SYNCHTIME)");
    try (ChangeCapture later = source.capture("").orElseThrow()) {
      assertThat(later.head().asOf()).isBefore(Instant.now().minus(Duration.ofDays(7)));
    }
    assertThat(capture.problems())
        .singleElement()
        .asString()
        .contains("asncap capture_schema=ASNCDC");
    assertThat(capture.gaps(prepare(table)).get(table.table())).contains("retention");
    asn.tick();

    database.execute(
        "INSERT INTO SYSIBMADM.DB_HISTORY VALUES ('L', '"
            + it.sourceSchema
            + "', 'T', '20200101000000')");
    try (ChangeCapture later = source.capture("").orElseThrow()) {
      assertThat(later.gaps(bookmarks).get(table.table())).contains("LOAD");
      assertThat(later.gaps(later.prepare(List.of(table), Set.of()))).isEmpty();
    }
    database.execute("UPDATE SYSCAT.TABLES SET ALTER_TIME = DATEADD(DAY, 1, ALTER_TIME)");
    assertThat(capture.gaps(bookmarks).get(table.table())).contains("altered");
    database.execute("UPDATE ASNCDC.IBMSNAP_REGISTER SET STATE = 'S'");
    assertThat(capture.gaps(bookmarks).get(table.table())).contains("stopped");
  }

  @Test
  void obstaclesNameTheirStatements() {
    it.sourceTable("U", "id int PRIMARY KEY, flag boolean, body clob");
    assertThat(String.join(" ", capture.problems(captured(source, it.sourceSchema, "U"))))
        .contains(
            "FLAG is BOOLEAN", "{name: BODY, omit: true}", "CALL ASNCDC.ADDTABLE(", "CAPSTART");
    assertThat(capture.problems(table("T", "id int PRIMARY KEY"))).isEmpty();
    assertThat(capture.problems()).isEmpty();

    database.execute(
        "ALTER TABLE " + it.inSource("T") + " ADD extra int",
        "UPDATE SYSCAT.TABLES SET DATACAPTURE = 'N'",
        "UPDATE ASNCDC.IBMSNAP_REGISTER SET CHG_UPD_TO_DEL_INS = 'N'");
    assertThat(String.join(" ", capture.problems(captured(source, it.sourceSchema, "T"))))
        .contains("DATA CAPTURE CHANGES;", "SET CHG_UPD_TO_DEL_INS = 'Y'", "lacks column EXTRA");
  }

  @Test
  void theConnectorKnowsAndAcceptsItsSettings() {
    Feed feed =
        capture.feed(
            List.of(capture.changeTable(table("T", "id int PRIMARY KEY"))), Db2Capture.LSNS.zero());
    Configuration settings = Configuration.from(DebeziumStream.settings(feed));
    assertThat(settings.validate(Db2ConnectorConfig.ALL_FIELDS).values())
        .allSatisfy(value -> assertThat(value.errorMessages()).isEmpty());
    assertThat(new Db2ConnectorConfig(settings).isZStopLsnIgnore()).isTrue();
  }

  @Test
  void aTableThatIsBeingWrittenIsLoadedByItsKeyAndMendedByReplay() throws Exception {
    table(
        "T",
        "id int PRIMARY KEY, n int",
        IntStream.rangeClosed(1, 200).mapToObj(id -> id + ", " + id).toArray(String[]::new));
    database.execute("CREATE INDEX ON " + it.inSource("T") + " (n)");
    it.spec.put("sync", "{mode: Continuous}");
    it.run("name: T, partitioning: {column: N}")
        .assertFailed(Reason.InvalidSpec, "partitioning.column", "key");

    AtomicBoolean writing = new AtomicBoolean(true);
    Random random = new Random(7);
    ScheduledExecutorService writer = Executors.newSingleThreadScheduledExecutor();
    Future<?> unused =
        writer.scheduleWithFixedDelay(
            () -> {
              if (writing.get()) {
                String where = it.inSource("T") + " WHERE id = " + (1 + random.nextInt(200));
                asn.log("T", "D", "SELECT * FROM " + where);
                database.execute("UPDATE " + where.replace(" WHERE ", " SET n = n + 77 WHERE "));
                asn.log("T", "I", "SELECT * FROM " + where);
              }
              asn.tick();
            },
            0,
            100,
            TimeUnit.MILLISECONDS);
    try {
      String table = "name: T, partitioning: {count: 4}";
      assertThat(Outcome.ofCli("plan", "-f", it.manifest(table).toString()).assertSucceeded().out())
          .contains("ranges of ID");
      try (RunningCli sync = new RunningCli(it.manifest(table))) {
        sync.untilOutput("4 partitions", "PerPartition", "1 table flowing");
      }
      writing.set(false);
      it.spec.put("sync", "{mode: Continuous, finish: true}");
      it.run(table).assertSucceeded();
    } finally {
      writer.shutdown();
      assertThat(writer.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
    }
    assertThat(it.targetRows("T"))
        .hasSize(200)
        .containsExactlyInAnyOrderElementsOf(
            database.column("SELECT id || '|' || n FROM " + it.inSource("T")));
  }

  @Test
  void keysOfEveryTypeAreFoundAgain() {
    it.sourceTable(
        "K",
        "a bigint, b decimal(31,10), c decfloat, d real, e char(4), f varbinary(4), g date, h time, i timestamp(9)",
        "-5, -0.0000000001, 1.5E+30, 0.1, 'é', X'00ff', '0001-01-01', '23:59:59', '1582-10-10 02:30:00.000000001'");
    asn.register("K");
    Streams.assertProbed(
        capture,
        captured(source, it.sourceSchema, "K"),
        () -> {
          asn.log("K", "I", "SELECT * FROM " + it.inSource("K"));
          asn.tick();
        });
  }

  @Test
  void aTruncateBetweenBatchesStallsItsTableUntilItIsReloaded() throws Exception {
    for (String name : List.of("EMPTIED", "REFILLED", "BUSY")) {
      table(name, "id varchar(20) PRIMARY KEY", "'secret-1'", "'secret-2'");
    }
    table("STAGE", "id int PRIMARY KEY");
    it.spec.put("sync", "{mode: Batch, interval: 1h}");
    ScheduledExecutorService program = Executors.newSingleThreadScheduledExecutor();
    Future<?> unused = program.scheduleWithFixedDelay(asn::tick, 0, 100, TimeUnit.MILLISECONDS);
    try {
      try (RunningCli sync = new RunningCli(it.manifest("name: '*'"))) {
        sync.untilOutput("4 tables flowing");
      }
      for (String name : List.of("EMPTIED", "REFILLED", "STAGE")) {
        database.execute("TRUNCATE TABLE " + it.inSource(name));
      }
      database.execute(
          "INSERT INTO " + it.inSource("REFILLED") + " VALUES ('secret-1')",
          "DELETE FROM " + it.inSource("BUSY"));
      asn.log("REFILLED", "I", "VALUES ('secret-1')");
      asn.log("STAGE", "I", "VALUES (7)"); // which it had before its TRUNCATE
      asn.log("BUSY", "D", "VALUES ('secret-1')");
      asn.log("BUSY", "D", "VALUES ('secret-2')");
      asn.tick();

      for (int start = 0; start < 2; start++) {
        try (RunningCli sync = new RunningCli(it.manifest("name: '*'"))) {
          sync.untilOutput("1 table flowing", "3 stalled");
          sync.until(() -> assertThat(it.targetRows("BUSY")).isEmpty());
          assertThat(sync.out()).contains("TRUNCATE or SWITCH", "reload").doesNotContain("secret");
        }
      }

      it.spec.put("sync", "{mode: Batch, interval: 1h, finish: true}");
      it.mode = "Replace";
      it.run(
              "name: BUSY",
              "name: EMPTIED, reload: a",
              "name: REFILLED, reload: a",
              "name: STAGE, reload: a")
          .assertSucceeded();
    } finally {
      program.shutdown();
      assertThat(program.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
    }
    assertThat(it.targetRows("EMPTIED")).isEmpty();
    assertThat(it.targetRows("REFILLED")).containsExactly("secret-1");
  }
}
