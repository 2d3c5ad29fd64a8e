package io.tableferry.worker.contract;

import static io.tableferry.testkit.FaultPoints.READ_MEMBERS;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ascii;
import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.FaultProxy.Hold;
import io.tableferry.worker.engine.postgres.Postgres;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * What each mode must do with existing tables, in a target without staging. The source is
 * PostgreSQL.
 */
@Tag("slow")
public abstract class ModeContract extends RouteTest {
  private static final String ALL = "name: '*'";

  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  /**
   * Adds triggers to a table that has a column n. They change its rows, and write to table audit.
   */
  protected abstract void addMeddlingTriggers(String table);

  /** The target schema's triggers and foreign keys, each with its state. */
  protected abstract List<String> triggersAndKeys();

  /** How many foreign keys in the target schema are disabled or not trusted. */
  protected abstract long untrustedKeys();

  /** Adds a key named loose from c.p to p.id, which is enforced but not trusted. */
  protected abstract void addUntrustedKey();

  /** The definition of an int identity column. */
  protected abstract String identity();

  /** A text type with a case-insensitive collation. */
  protected abstract String caseBlindText();

  /** In the statements, $ stands for the target schema. */
  protected void onTarget(String... statements) {
    target()
        .database()
        .execute(
            Stream.of(statements)
                .map(sql -> sql.replace("$.", it.targetSchema + "."))
                .toArray(String[]::new));
  }

  private void onSource(String statement) {
    source().database().execute(statement.replace("$.", it.sourceSchema + "."));
  }

  @Test
  protected void anAppendIsNotRepeatedByARerunAnEditOrARevert() {
    it.sourceTable("t", "n int", "1", "1");
    it.targetTable("t", "n int", "99");
    it.mode = "Append";
    it.run("name: t", "name: t, targetName: absent").assertSucceeded();
    assertThat(it.targetRows("absent")).containsExactly("1", "1");

    it.name = "other";
    it.run("name: t").assertFailed(Reason.NewRunIdNeeded, "these very rows");
    onSource("UPDATE $.t SET n = 2");
    it.run("name: t").assertSucceeded();
    it.name = "test";
    it.run("name: t", "name: t, targetName: absent").assertSucceeded();
    it.run("name: t, where: n > 0").assertFailed(Reason.NewRunIdNeeded, "append all rows again");
    it.mode = "Replace";
    it.name = "other";
    it.run("name: t").assertFailed(Reason.NewRunIdNeeded, "in mode Append");
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("99", "1", "1", "2", "2");

    it.mode = "Append";
    it.spec.put("runId", "second");
    it.run("name: t").assertSucceeded();
    it.spec.remove("runId");
    it.run("name: t").assertFailed(Reason.NewRunIdNeeded, "second");
    assertThat(it.targetRows("t")).hasSize(7);
    assertThat(it.targetRows("absent")).hasSize(2);
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  protected void upsertFindsItsKeyAndTouchesNothingElse() {
    it.sourceTable("by_live", "n int, s text(5)", "1, 'new'", "3, NULL");
    it.targetTable(
        "by_live",
        "extra int DEFAULT 7, s text(5), n int PRIMARY KEY",
        "0, 'old', 1",
        "0, 'old', 2");
    it.targetTable(
        "child", "n int REFERENCES " + it.inTarget("by_live") + " (n) ON DELETE CASCADE", "1");
    it.sourceTable(
        "by_source", "a int, b text(5), v int, PRIMARY KEY (a, b)", "1, 'x', 10", "1, 'y', 20");
    it.targetTable("by_source", "id " + identity() + " PRIMARY KEY, a int, b text(5), v int");
    onTarget("INSERT INTO $.by_source (a, b, v) VALUES (1, 'x', 0)");
    it.sourceTable("by_name", "id int PRIMARY KEY, code int", "10, 1", "20, 2");
    it.targetTable("by_name", "id int PRIMARY KEY, sku int", "5, 1");
    it.sourceTable("only_key", "n int PRIMARY KEY", "1", "2");
    it.targetTable("only_key", "n int", "2", "3");
    it.sourceTable("absent", "n int PRIMARY KEY", "1");
    it.mode = "Upsert";

    it.run(ALL, "name: by_name, keys: [CODE], columns: [{name: code, targetName: sku}]")
        .assertSucceeded();

    assertThat(it.targetRows("by_live"))
        .containsExactlyInAnyOrder("0|new|1", "0|old|2", "7|<null>|3");
    assertThat(it.targetRows("child")).containsExactly("1");
    assertThat(it.targetRows("by_source")).containsExactlyInAnyOrder("1|1|x|10", "2|1|y|20");
    assertThat(it.targetRows("by_name")).containsExactlyInAnyOrder("10|1", "20|2");
    assertThat(it.targetRows("only_key")).containsExactlyInAnyOrder("1", "2", "3");
    assertThat(it.targetRows("absent")).containsExactly("1");
  }

  @Test
  protected void upsertWithoutAKeyIsRefusedAtPlanning() {
    it.sourceTable("t", "n int", "1");
    it.mode = "Upsert";

    it.run("name: t", "name: t, targetName: u, keys: [m]")
        .assertFailed(Reason.InvalidSpec, "needs a key", "no column m");
  }

  @Test
  protected void upsertNeverMergesRowsThatOnlyLookAlike() {
    it.sourceTable(
        "t",
        "k text(20), v int, part int",
        "'secret', 1, 1",
        "'secret', 2, 1",
        "NULL, 3, 2",
        "'SECRET', 4, 3",
        "'twice', 5, 4",
        "'secret and more', 6, 5");
    it.targetTable(
        "t",
        "k " + caseBlindText() + ", v int, part int",
        "'secret', 0, 0",
        "'twice', 0, 0",
        "'twice', 0, 0");
    it.mode = "Upsert";
    String table = "name: t, keys: [k], columns: [{name: k, allow: [Truncate]}], where: part = ";

    List<Outcome> outcomes =
        List.of(
            it.run(table + 1).assertFailed(Reason.ValueDoesNotFit, "share a value of the key (k)"),
            it.run(table + 2).assertFailed(Reason.ValueDoesNotFit, "NULL in 1"),
            it.run(table + 3).assertFailed(Reason.ValueDoesNotFit, "column k", "letter case"),
            it.run(table + 4).assertFailed(Reason.TargetIncompatible, "has rows that share a key"),
            it.run(table + 5).assertFailed(Reason.ValueDoesNotFit, "rounded or cut"));

    assertThat(outcomes.toString()).doesNotContain("SECRET", "secret", "twice");
    assertThat(it.targetRows("t"))
        .containsExactlyInAnyOrder("secret|0|0", "twice|0|0", "twice|0|0");

    it.run(table + 1).assertFailed(Reason.ValueDoesNotFit);
    onSource("UPDATE $.t SET k = 'other' WHERE v = 2");
    it.run(table + 1).assertSucceeded();
    assertThat(it.targetRows("t")).hasSize(4).contains("secret|1|1", "other|2|1");
  }

  @Test
  protected void identitiesKeepTheirValuesAndContinuePastThem() {
    it.sourceTable("acct", "id int, s text(1)", "4, 'a'", "5, 'b'", "900, 'c'");
    for (String mode : List.of("Append", "Upsert")) {
      String table = Ascii.toLowerCase(mode) + "ed";
      it.targetTable(table, "id " + identity() + " PRIMARY KEY, s text(1)");
      onTarget("INSERT INTO $." + table + " (s) VALUES ('o')");
      it.mode = mode;

      it.run("name: acct, targetName: " + table).assertSucceeded();

      onTarget("INSERT INTO $." + table + " (s) VALUES ('d')");
      assertThat(it.targetRows(table))
          .containsExactlyInAnyOrder("1|o", "4|a", "5|b", "900|c", "901|d");
    }

    onSource("UPDATE $.acct SET id = 6 WHERE id = 5");
    it.spec.put("runId", "again");
    it.run("name: acct, targetName: upserted, keys: [s]")
        .assertFailed(Reason.ValueDoesNotFit, "column id", "identity");
  }

  @Test
  protected void triggersAreDisabledInEveryModeAndPutBack() {
    it.sourceTable("t", "id int, n int", "1, 10");
    it.targetTable("t", "id int, n int");
    it.targetTable("audit", "n int");
    addMeddlingTriggers("t");
    List<String> before = triggersAndKeys();

    for (String mode : List.of("Create", "Upsert", "Replace", "Append")) {
      it.mode = mode;
      it.spec.put("runId", mode);
      assertThat(it.run("name: t, keys: [id]").assertSucceeded().out())
          .contains("trigger meddle will not fire");
      assertThat(it.targetRows("t")).containsOnly("1|10").hasSize(mode.equals("Append") ? 2 : 1);
    }

    assertThat(it.targetRows("audit")).isEmpty();
    assertThat(triggersAndKeys()).isNotEmpty().isEqualTo(before);
  }

  @Test
  protected void replaceKeepsAKeyFromOutsideOnlyIfItsRowsFindTheirParents() {
    it.sourceTable("t", "n int", "1", "2");
    it.targetTable("t", "n int PRIMARY KEY", "2", "7654321");
    it.targetTable(
        "outside",
        "n int, CONSTRAINT needs_t FOREIGN KEY (n) REFERENCES "
            + it.inTarget("t")
            + " (n) ON DELETE CASCADE",
        "2",
        "7654321");
    List<String> before = triggersAndKeys();
    it.mode = "Replace";

    Outcome refused =
        it.run("name: t")
            .assertFailed(Reason.ValueDoesNotFit, ".outside would find no parent", "needs_t");
    assertThat(refused.toString()).doesNotContain("7654321");
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("2", "7654321");
    assertThat(it.targetRows("outside")).hasSize(2);
    assertThat(triggersAndKeys()).isEqualTo(before);

    onTarget("DELETE FROM $.outside WHERE n > 2");
    it.run("name: t").assertSucceeded();
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "2");
    assertThat(it.targetRows("outside")).containsExactly("2");
    assertThat(triggersAndKeys()).isEqualTo(before);
  }

  @Test
  protected void upsertDoesNotCascadeIntoAnotherTable() {
    it.sourceTable("t", "id int, code int", "1, 20");
    it.targetTable("t", "id int PRIMARY KEY, code int UNIQUE", "1, 10");
    it.targetTable(
        "outside", "code int REFERENCES " + it.inTarget("t") + " (code) ON UPDATE CASCADE", "10");
    it.mode = "Upsert";

    it.run("name: t").assertFailed(Reason.ValueDoesNotFit, "no parent");

    assertThat(it.targetRows("t")).containsExactly("1|10");
    assertThat(it.targetRows("outside")).containsExactly("10");
  }

  /** Creates a foreign-key group: a and b refer to each other, and c refers to b and to itself. */
  private void tablesWithForeignKeys() {
    it.sourceTable("a", "id int, b int", "1, 2");
    it.sourceTable("b", "id int, a int", "2, 1");
    it.sourceTable("c", "id int, b int, boss int", "3, 2, 4", "4, 2, 3");
    it.targetTable("a", "id int PRIMARY KEY, b int");
    it.targetTable("b", "id int PRIMARY KEY, a int REFERENCES " + it.inTarget("a") + " (id)");
    it.targetTable(
        "c",
        "id int PRIMARY KEY, b int REFERENCES "
            + it.inTarget("b")
            + " (id) ON DELETE CASCADE, boss int");
    onTarget(
        "ALTER TABLE $.a ADD FOREIGN KEY (b) REFERENCES $.b (id)",
        "ALTER TABLE $.c ADD FOREIGN KEY (boss) REFERENCES $.c (id)");
  }

  private List<String> tiedRows() {
    return Stream.of("a", "b", "c")
        .flatMap(table -> it.targetRows(table).stream().sorted())
        .toList();
  }

  @Test
  protected void aForeignKeyGroupIsPublishedInEveryMode() {
    tablesWithForeignKeys();
    List<String> before = triggersAndKeys();

    it.run(ALL, "name: c, partitioning: {column: id, count: 2}").assertSucceeded();
    assertThat(tiedRows()).containsExactly("1|2", "2|1", "3|2|4", "4|2|3");

    onSource(
        "UPDATE $.a SET id = 5, b = 6; UPDATE $.b SET id = 6, a = 5; UPDATE $.c SET id = 7, b = 6 WHERE id = 4; UPDATE $.c SET boss = 7, b = 6");
    it.mode = "Upsert";
    it.spec.put("runId", "upsert");
    it.run(ALL).assertSucceeded();
    assertThat(tiedRows()).containsExactly("1|2", "5|6", "2|1", "6|5", "3|6|7", "4|2|3", "7|6|7");

    it.mode = "Replace";
    it.spec.put("runId", "replace");
    it.run(ALL).assertSucceeded();
    assertThat(tiedRows()).containsExactly("5|6", "6|5", "3|6|7", "7|6|7");

    assertThat(triggersAndKeys()).isEqualTo(before);
    assertThat(untrustedKeys()).isZero();
  }

  @Test
  protected void aKeyOfAFreshlyFilledTableBecomesTrusted() {
    it.sourceTable("p", "id int", "1");
    it.sourceTable("c", "p int", "1");
    it.targetTable("p", "id int PRIMARY KEY");
    it.targetTable("c", "p int");
    addUntrustedKey();
    assertThat(untrustedKeys()).isOne();

    it.run(ALL).assertSucceeded();

    assertThat(untrustedKeys()).isZero();
  }

  @Test
  protected void togetherPublishesAllOrNone() {
    it.sourceTable("a_new", "n int", "1", "2");
    it.sourceTable("b_live", "n int", "1", "2");
    it.sourceTable("z_bad", "n int", "1", "1");
    it.targetTable("b_live", "n int", "99");
    it.targetTable("z_bad", "n int PRIMARY KEY", "99");
    it.mode = "Replace";
    it.targetOptions = ", publish: Together";
    String[] tables = {ALL, "name: a_new, partitioning: {column: n, count: 2}"};

    it.run(tables).assertFailed(Reason.ValueDoesNotFit, ".z_bad:");
    assertThat(it.targetTables()).doesNotContain("a_new");
    assertThat(it.targetRows("b_live")).containsExactly("99");

    onSource("DELETE FROM $.z_bad; INSERT INTO $.z_bad VALUES (1), (2)");
    it.run(tables).assertSucceeded();
    for (String table : List.of("a_new", "b_live", "z_bad")) {
      assertThat(it.targetRows(table)).containsExactlyInAnyOrder("1", "2");
    }
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  protected void killedInTheMiddleOfATiedPublish() throws Exception {
    tablesWithForeignKeys();
    onTarget(
        "INSERT INTO $.a VALUES (9, NULL)",
        "INSERT INTO $.b VALUES (9, 9)",
        "INSERT INTO $.c VALUES (9, 9, 9)");
    List<String> before = triggersAndKeys();
    it.mode = "Replace";

    try (FaultProxy proxy = proxyBeforeTarget()) {
      // Here the foreign keys are disabled and a and b are written. The connection outlives its
      // worker.
      Hold midway = proxy.holdReply("DELETE FROM " + it.inTarget("c"), 0, 0);
      try (CliProcess process = it.start(ALL)) {
        midway.awaitReached();
        process.kill();
      }
      midway.cut();
      assertThat(tiedRows()).containsExactly("9|<null>", "9|9", "9|9|9");
      assertThat(triggersAndKeys()).isEqualTo(before);

      // The first worker stays paused with its locks, until a successor that has already planned
      // fences it.
      Hold planned = proxy.holdRequest(READ_MEMBERS, 0);
      CompletableFuture<Outcome> successor = inBackground(ALL);
      planned.awaitReached();
      Hold frozen = proxy.holdReply("INSERT INTO " + it.inTarget("c"), 0, 0);
      CompletableFuture<Outcome> first = inBackground(ALL);
      frozen.awaitReached();
      planned.release();
      successor.get().assertSucceeded();
      frozen.cut();
      first.get().assertSucceeded();
    }

    assertThat(tiedRows()).containsExactly("1|2", "2|1", "3|2|4", "4|2|3");
    assertThat(triggersAndKeys()).isEqualTo(before);
  }

  /**
   * Loses each reply from the insert to the commit. After the last, the worker does not know that
   * it has committed.
   */
  @ParameterizedTest
  @CsvSource({"Append, 1|0 1|10 2|20", "Upsert, 1|10 2|20"})
  protected void aLostReplyNeitherLosesNorRepeatsRows(String mode, String rows) throws Exception {
    it.sourceTable("t", "id int PRIMARY KEY, n int", "1, 10", "2, 20");
    it.mode = mode;
    Set<String> seen = new LinkedHashSet<>();

    try (FaultProxy proxy = proxyBeforeTarget()) {
      for (int request = 0; !seen.contains(rows); request++) {
        String table = "t" + request;
        it.targetTable(table, "id int, n int", "1, 0");
        Supplier<String> now = () -> it.targetRows(table).stream().sorted().collect(joining(" "));
        Hold hold = proxy.holdReply("INSERT INTO " + it.inTarget(table), request, 0);
        CompletableFuture<Outcome> run = inBackground("name: t, targetName: " + table);
        hold.awaitReached();
        seen.add(now.get());
        hold.cut();

        run.get().assertSucceeded();
        assertThat(now.get()).as("cut at request " + request).isEqualTo(rows);
      }
    }

    assertThat(seen).containsExactly("1|0", rows);
  }

  protected FaultProxy proxyBeforeTarget() {
    FaultProxy proxy = new FaultProxy(it.targetLogin.url());
    it.targetLogin = it.targetLogin.withUrl(proxy.url());
    return proxy;
  }

  private CompletableFuture<Outcome> inBackground(String table) {
    String manifest = it.manifest(table).toString();
    return CompletableFuture.supplyAsync(
        () -> Outcome.ofCli("run", "-f", manifest), task -> new Thread(task).start());
  }
}
