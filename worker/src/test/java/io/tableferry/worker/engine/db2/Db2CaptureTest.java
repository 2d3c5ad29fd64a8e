package io.tableferry.worker.engine.db2;

import static io.tableferry.worker.support.changetable.Streams.captured;
import static io.tableferry.worker.support.changetable.Streams.copied;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tableferry.api.ConnectionType;
import io.tableferry.contract.Reason;
import io.tableferry.testkit.AsnStandIn;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.Db2StandIn;
import io.tableferry.worker.contract.ConnectionSpecs;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.Change;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.ChangeStream;
import io.tableferry.worker.support.changetable.Streams;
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
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** CDC against the stand-in's change tables and catalog. */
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
            ConnectionSpecs.withSecret(
                "from", ConnectionType.valueOf("Db2"), database.url(), "from"),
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
          .hasMessageContaining("cold start");
    }
  }

  @Test
  void whatBypassesOrOutlastsTheChangeTableIsAGap() {
    CapturedTable table = table("T", "id int PRIMARY KEY");
    Map<TableName, StartOffset> offsets = prepare(table);
    asn.tick();
    assertThat(capture.gaps(offsets)).isEmpty();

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
      assertThat(later.gaps(offsets).get(table.table())).contains("LOAD");
      assertThat(later.gaps(later.prepare(List.of(table), Set.of()))).isEmpty();
    }
    database.execute("UPDATE SYSCAT.TABLES SET ALTER_TIME = DATEADD(DAY, 1, ALTER_TIME)");
    assertThat(capture.gaps(offsets).get(table.table())).contains("altered");
    database.execute("UPDATE ASNCDC.IBMSNAP_REGISTER SET STATE = 'S'");
    assertThat(capture.gaps(offsets).get(table.table())).contains("stopped");
  }

  @Test
  void problemsNameTheirStatements() {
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

  /** Db2 compares LSNs from their first byte, so our 16-byte bounds would match no such row. */
  @Test
  void aCaptureProgramThatWritesTenByteLsnsIsRefused() {
    database.execute(
        "UPDATE ASNCDC.IBMSNAP_REGISTER SET SYNCHPOINT = X'00000001000000000080' WHERE GLOBAL_RECORD = 'Y'");
    assertThat(capture.problems()).singleElement().asString().contains("COMPATIBILITY");
    assertThatThrownBy(capture::head).hasMessageContaining("COMPATIBILITY");
  }

  @Test
  void aBacklogIsReadInPagesAndMergedInCommitOrder() {
    CapturedTable many = table("MANY", "id int PRIMARY KEY");
    CapturedTable wide = table("WIDE", "id int PRIMARY KEY, filler varchar(30000)");
    LogPosition start = capture.head().position();
    asn.logBacklog("MANY", 10_000);
    // One transaction, whose pages end at the row limit in one table and the byte limit in the
    // other.
    asn.log("MANY", "D", "SELECT X FROM SYSTEM_RANGE(1, 9999)");
    asn.log("WIDE", "I", "SELECT X, REPEAT('x', X / 200 * 7000) FROM SYSTEM_RANGE(1, 999)");
    asn.tick();
    asn.log("MANY", "I", "VALUES (7)");
    asn.tick();
    try (ChangeStream stream = capture.open(List.of(many, wide), start)) {
      Streams.Seen seen = new Streams.Seen().upTo(capture.head().position(), stream, many, wide);
      assertThat(seen.events.subList(0, 20_000))
          .isEqualTo(
              IntStream.rangeClosed(1, 10_000)
                  .boxed()
                  .flatMap(id -> Stream.of("MANY +" + id, "commit"))
                  .toList());
      assertThat(seen.events.subList(20_000, seen.events.size() - 3))
          .hasSize(9_999 + 999)
          .doesNotHaveDuplicates()
          .doesNotContain("commit");
      assertThat(seen.events).endsWith("commit", "MANY +7", "commit");
      assertThat(seen.rows(many)).containsExactly("10000", "7");
    }
  }

  @Test
  void aRowThatDisappearsBetweenPagesEndsTheStreamBeforeItsCommit() {
    CapturedTable table = table("T", "id int PRIMARY KEY");
    LogPosition start = capture.head().position();
    asn.log("T", "I", "SELECT X FROM SYSTEM_RANGE(1, 5000)");
    asn.tick();
    try (ChangeStream stream = capture.open(List.of(table), start)) {
      Streams.Seen seen = new Streams.Seen().upTo(start, stream, table);
      assertThat(stream.next(Duration.ofMinutes(1))).isInstanceOf(Change.Row.class);
      database.execute("DELETE FROM ASNCDC.CDC_T");
      assertThatThrownBy(() -> seen.upTo(capture.head().position(), stream, table))
          .hasMessageContaining("disappeared");
      assertThat(seen.commits).containsExactly(start);
    }
  }

  @Test
  void anUpdateThatIsNotSplitStallsItsTable() {
    CapturedTable table = table("T", "id int PRIMARY KEY");
    LogPosition start = capture.head().position();
    asn.log("T", "U", "VALUES (1)");
    asn.tick();
    try (ChangeStream stream = capture.open(List.of(table), start)) {
      assertThat(new Streams.Seen().upTo(capture.head().position(), stream, table).events)
          .containsExactly("T NotCaptured", "commit");
    }
  }

  @Test
  void theStandInRefusesAScanOfAChangeTable() {
    table("T", "id int PRIMARY KEY");
    String query = "SELECT id FROM ASNCDC.CDC_T WHERE ";
    assertThat(database.query(query + "IBMSNAP_COMMITSEQ > X'01' AND id = 1")).isEmpty();
    for (String scan :
        List.of("id = 1", "IBMSNAP_COMMITSEQ <= X'01'", "IBMSNAP_COMMITSEQ > X'01' OR id = 1")) {
      assertThatThrownBy(() -> database.query(query + scan)).hasMessageContaining("no lower bound");
    }
  }

  @Test
  void aTableThatIsBeingWrittenIsLoadedByItsKeyAndFixedByReplay() throws Exception {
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
