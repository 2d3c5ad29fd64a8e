package io.tableferry.worker.sync;

import static java.util.Collections.frequency;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.model.LedgerKeys;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** No failure and no edit leaves a replication slot on the source without a word. */
class SlotLifeTest extends OwnSourceTest {
  private static final String TABLE = "name: a";

  @BeforeEach
  void oneTable() {
    toSync("a");
  }

  @AfterEach
  void dropSlots() {
    awaitIdleSlots();
    slots("pg_drop_replication_slot(slot_name)");
  }

  /** The server takes a moment to notice that a stream was closed. */
  private void awaitIdleSlots() {
    await().atMost(Duration.ofMinutes(2)).until(() -> !slots("active").contains("t"));
  }

  @Test
  void tablesThatFailInTheFirstLoadStallAloneAndKeepTheCutOverFromEnding() throws Exception {
    it.sourceTable("b", "id int PRIMARY KEY, v text", "1, 'too long'");
    it.targetTable("b", "id int PRIMARY KEY, v varchar(3)");
    it.sourceTable("keyless", "id int");

    try (RunningCli sync = new RunningCli(it.manifest("name: '*'"))) {
      sync.untilOutput(
          "1 table flowing, 2 stalled", "Stalled: ValueDoesNotFit", "Stalled: NotCaptured");
      onSource("INSERT INTO $.a VALUES (2, 'two')");
      sync.until(() -> assertThat(it.targetRows("a")).hasSize(2));
    }
    onSource("DROP TABLE $.keyless");
    String[] finish = {"run", "--finish", "-f", it.manifest("name: '*'").toString()};
    Outcome.ofCli(finish).assertFailed(Reason.ValueDoesNotFit, ".b: ");

    onSource("UPDATE $.b SET v = 'ok'");
    assertThat(Outcome.ofCli(finish).assertSucceeded().out()).contains("Succeeded. 2 tables");
    assertThat(it.targetRows("b")).containsExactly("1|ok");
  }

  @Test
  void aFirstLoadThatFailsDropsTheSlotAndItsRetryMissesNothing() throws Exception {
    it.sourceTable("b", "id int PRIMARY KEY, v text", "1, 'too long'");
    it.targetTable("b", "id int PRIMARY KEY, v varchar(3)");
    assertThat(it.run("name: b").assertFailed(Reason.ValueDoesNotFit).err()).hasLineCount(1);
    assertNothingStays();

    onSource("UPDATE $.b SET v = 'ok'; INSERT INTO $.a VALUES (2, 'two')");
    try (RunningCli sync = new RunningCli(it.manifest("name: '*'"))) {
      sync.untilOutput("2 tables flowing");
    }
    assertThat(it.targetRows("a")).containsExactlyInAnyOrder("1|one", "2|two");
    assertThat(it.targetRows("b")).containsExactly("1|ok");
  }

  @Test
  void aReloadThatFailsKeepsTheSlotAndTheLastLineDropsIt() throws Exception {
    it.targetTable("a", "id int PRIMARY KEY, v varchar(3)");
    syncAndStop();
    onSource("UPDATE $.a SET v = 'too long'");
    String last = lastLine(it.run("name: a, reload: r1").assertFailed(Reason.ValueDoesNotFit));
    awaitIdleSlots();
    from.database().execute(last.substring(last.indexOf("SELECT")).split("; "));
    assertNothingStays();
  }

  @Test
  void aPlanThatFailsDropsTheSlotThatItMade() {
    it.spec.remove("sync");
    it.run(TABLE).assertSucceeded();
    // The ledger now takes no further copy, which a plan finds out after it has made the slot.
    target()
        .database()
        .execute("ALTER TABLE " + it.ledgerSchema + ".copies ADD CHECK (false) NOT VALID");
    it.sourceTable("b", "id int PRIMARY KEY");
    it.spec.put("sync", "{mode: Continuous}");
    assertThat(it.run("name: b").err()).contains("copies").hasLineCount(1);
    assertNothingStays();
  }

  @Test
  void anEditOfTheTargetIsRefusedAndCleaningThereLeavesTheSlot() throws Exception {
    syncAndStop();
    it.targetLogin = PostgresServer.shared().newDatabase();
    assertThat(cli("plan").out()).contains("put it back");
    lastLine(cli("run", "--finish").assertFailed(Reason.InvalidSpec, "put it back"));
    Outcome cleaned = cli("clean", "--abandon");
    assertThat(cleaned.exitCode()).isEqualTo(3);
    lastLine(cleaned);
    it.spec.remove("sync");
    lastLine(it.run(TABLE).assertFailed(Reason.InvalidSpec, "metadata.name"));
    assertThat(slots("slot_name")).hasSize(1);

    it.targetLogin = target().database();
    cli("clean", "--abandon").assertSucceeded();
    assertNothingStays();
  }

  @Test
  void anotherUrlOfTheSameTargetKeepsTheSlotUntilTheCutOver() throws Exception {
    syncAndStop();
    String url = it.targetLogin.url();
    it.targetLogin =
        it.targetLogin.withUrl(url + (url.contains("?") ? "&" : "?") + "connectTimeout=9");
    assertThat(cli("run", "--finish").assertSucceeded().err()).isEmpty();
    assertNothingStays();
  }

  @Test
  void twoMigrationsOfOneNameHaveASlotEach() throws Exception {
    try (RunningCli first = new RunningCli(it.manifest(TABLE))) {
      first.untilOutput("1 table flowing");
      List<String> itsSlot = slots("slot_name");
      it.targetLogin = PostgresServer.shared().newDatabase();
      syncAndStop();
      assertThat(slots("slot_name")).hasSize(2);
      cli("clean", "--abandon").assertSucceeded();
      assertThat(slots("slot_name")).isEqualTo(itsSlot);

      it.targetLogin = target().database();
      onSource("INSERT INTO $.a VALUES (2, 'two')");
      first.until(() -> assertThat(it.targetRows("a")).hasSize(2));
    }
  }

  @Test
  void anEditOfTheSourceOrOfTheNameIsRefused() throws Exception {
    syncAndStop();
    String slot = slots("slot_name").get(0);
    it.sourceLogin = PostgresServer.shared().newDatabase();
    it.run(TABLE).assertFailed(Reason.InvalidSpec, "url has changed", slot);

    it.sourceLogin = from.database();
    it.name = "renamed";
    it.mode = "Replace";
    it.spec.put("runId", "new");
    lastLine(it.run(TABLE).assertFailed(Reason.InvalidSpec, "put its name back"));
    assertThat(slots("slot_name")).containsExactly(slot);
  }

  @Test
  void aSlotWithoutALedgerIsFoundUnderItsOlderNameToo() {
    String older =
        "tableferry_"
            + LedgerKeys.hash(List.of("default/test", it.ledgerSchema, it.targetLogin.url()))
                .substring(0, 24);
    String create = "SELECT pg_create_logical_replication_slot('" + older + "', 'pgoutput')";
    from.database().execute(create);
    lastLine(cli("clean").assertSucceeded());
    it.name = "other";
    assertThat(lastLine(cli("clean", "--abandon").assertSucceeded())).contains("earlier release");
    it.name = "test";
    cli("clean", "--abandon").assertSucceeded();
    assertNothingStays();

    from.database().execute(create);
    it.spec.remove("sync");
    it.run(TABLE).assertSucceeded();
    assertNothingStays();
  }

  @Test
  void pastTheLimitTheSlotIsDroppedAndOnlyAReloadGoesOn() throws Exception {
    it.spec.put("sync", "{mode: Batch, interval: 1h}");
    syncAndStop();
    onSource(
        "INSERT INTO $.a SELECT n, 'more' FROM generate_series(2, 1001) n; DELETE FROM $.a WHERE id = 1");
    it.spec.put("sync", "{mode: Batch, interval: 1h, maxRetainedLog: 1Ki}");
    it.run(TABLE).assertFailed(Reason.ChangesLost, "maxRetainedLog", "reload");
    assertNothingStays();

    it.spec.put("sync", "{mode: Continuous}");
    assertThat(it.run(TABLE).assertFailed(Reason.ChangesLost).out())
        .doesNotContain("1 table flowing");
    it.mode = "Replace";
    try (RunningCli sync = new RunningCli(it.manifest("name: '*', reload: r1"))) {
      sync.untilOutput("1 table flowing");
    }
    assertThat(it.targetRows("a")).hasSize(1000);
  }

  @Test
  void whileOneTableCannotBePublishedTheOthersAreNotLocked() throws Exception {
    it.sourceTable("b", "id int PRIMARY KEY");
    try (Connection maintenance = from.database().connect();
        Statement statement = maintenance.createStatement()) {
      maintenance.setAutoCommit(false);
      statement.execute("LOCK " + it.inSource("b") + " IN SHARE UPDATE EXCLUSIVE MODE");
      try (RunningCli sync = new RunningCli(it.manifest("name: '*'"))) {
        sync.untilOutput("is locked by");
        onSource("SET lock_timeout = '10s'; CREATE INDEX ON $.a (v)");
        maintenance.rollback();
        sync.untilOutput("2 tables flowing");
      }
    }
  }

  private void syncAndStop() throws InterruptedException {
    int others = frequency(slots("active"), "t");
    try (RunningCli sync = new RunningCli(it.manifest(TABLE))) {
      sync.untilOutput("1 table flowing");
    }
    await().atMost(Duration.ofMinutes(2)).until(() -> frequency(slots("active"), "t") <= others);
  }

  private Outcome cli(String... arguments) {
    String line = String.join(" ", arguments) + " -f " + it.manifest(TABLE);
    return Outcome.ofCli(line.split(" "));
  }

  /** Checks that it gives the slot's size, and the statement that drops it. */
  private String lastLine(Outcome outcome) {
    List<String> lines = outcome.err().lines().toList();
    assertThat(lines)
        .last()
        .asString()
        .containsPattern("keeps [0-9.]+ .iB of log")
        .contains("pg_drop_replication_slot('" + slots("slot_name").get(0) + "')");
    return lines.get(lines.size() - 1);
  }
}
