package io.tableferry.worker.contract;

import static io.tableferry.testkit.FaultPoints.FENCE_LEGACY_SYNC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Kind;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import io.tableferry.worker.spi.cdc.TableChanges;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.JdbcTarget;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * More applier tests, for targets that enforce keys and where a paused client's transaction keeps
 * its locks.
 */
public abstract class DirectApplierContract extends ApplierContract {
  protected abstract String identity();

  /** The definition of a computed column whose value is 2 * n. */
  protected abstract String twiceN();

  protected abstract String caseBlindText();

  /** Adds a trigger named meddle to table t. The trigger writes to table audit. */
  protected abstract void addTrigger();

  /** In the statements, $ stands for the target's schema. */
  protected void onTarget(String... statements) {
    target()
        .database()
        .execute(
            Stream.of(statements)
                .map(sql -> sql.replace("$", it.targetSchema))
                .toArray(String[]::new));
  }

  @Test
  protected void checksThatCameWithTheTableYieldToTheSourcesChanges() {
    it.sourceTable("t", "id int PRIMARY KEY, n int CONSTRAINT small CHECK (n < 99)", "1, -1");
    CreatedTables tables = new CreatedTables(it);
    tables.inSource("ALTER TABLE $.t ADD CONSTRAINT positive CHECK (n > 0) NOT VALID");
    publish("t");
    tables.refuse("INSERT INTO $.t VALUES (9, 100)");
    ChangeApplier replica = replica();
    replica.claim(1);

    replica.commit(List.of(changes("t", "1|-1|W", "2|100|W")), Map.of("t", "first"));

    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1|-1", "2|100");
    assertThat(replica.notesOnLastCommit()).singleElement().asString().contains("check small was");
    tables.refuse("INSERT INTO $.t VALUES (9, -9)");
  }

  @Test
  protected void aSuccessorEndsAFrozenWriterAndALostReplyLosesNothing() throws Exception {
    it.sourceTable("t", "id int PRIMARY KEY, n int", "1, 10", "2, 20");
    publish("t");
    TableChanges frozen = changes("t", "1|-1|W", "2|-|D");
    TableChanges unanswered = changes("t", "2|22|W");
    ChangeApplier successor = replica();
    try (FaultProxy proxy = new FaultProxy(target().database())) {
      it.targetLogin = target().database().withUrl(proxy.url());
      ChangeApplier zombie = replica();
      zombie.claim(1);
      FaultProxy.Hold midway = proxy.holdRequest("INSERT INTO " + it.inTarget("t"), 0);
      Future<?> commit =
          CompletableFuture.runAsync(() -> zombie.commit(List.of(frozen), Map.of("t", "zombie")));
      midway.awaitReached();

      successor.claim(2);
      assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1|10", "2|20");
      successor.commit(List.of(changes("t", "1|11|W")), Map.of("t", "successor"));
      midway.release();
      assertThatThrownBy(commit::get).hasCauseInstanceOf(MigrationException.class);
      assertFenced(zombie, frozen);
      assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1|11", "2|20");
      assertThat(successor.entries()).isEqualTo(Map.of("t", "successor"));

      ChangeApplier unlucky = replica();
      unlucky.claim(3);
      FaultProxy.Hold reply = proxy.holdReply("unanswered", 1, 0);
      commit =
          CompletableFuture.runAsync(
              () -> unlucky.commit(List.of(unanswered), Map.of("t", "unanswered")));
      reply.awaitReached();
      reply.cut();
      assertThat(
              ((MigrationException)
                      catchThrowableOfType(ExecutionException.class, commit::get).getCause())
                  .reason()
                  .isTransient())
          .isTrue();
      assertThat(unlucky.entries()).isEqualTo(Map.of("t", "unanswered"));
      assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1|11", "2|22");
    }
  }

  /** The statements on {@code syncs} are those of release 1527162. */
  @Test
  protected void entriesOfAnEarlierReleaseMoveOnceAndItsWorkersAreFenced() throws Exception {
    it.sourceTable("t", "id int PRIMARY KEY, n int", "1, 10");
    publish("t");
    String syncs = createSharedSyncsTable();
    String insert = "INSERT INTO " + syncs + " VALUES ('default/%s', '%s', '%s', 5)";
    String writer = "(the worker that may write this sync)";
    String row = " WHERE owner_name = 'default/%s' AND entry_name = '" + writer + "'";
    String oldFence =
        "UPDATE " + syncs + " SET started_at = started_at" + row + " AND entry_value = 'token'";
    String oldClaim =
        "UPDATE " + syncs + " SET entry_value = 'again'" + row + " AND started_at <= 99";
    onTarget(
        insert.formatted("test", writer, "token"),
        insert.formatted("test", "t", "old"),
        insert.formatted("other", writer, "token"),
        insert.formatted("other", "t", "other"));
    assertThat(replica().entries()).as("before a claim").isEqualTo(Map.of("t", "old"));
    assertThat(catchThrowableOfType(MigrationException.class, () -> replica().claim(4)).reason())
        .isEqualTo(Reason.Superseded);

    Map<String, String> all = Map.of("t", "old", "u", "last batch");
    try (FaultProxy proxy = new FaultProxy(target().database());
        Connection connection = target().database().connect();
        Statement old = connection.createStatement()) {
      // A worker of the old release is in a batch. The first new worker dies while it moves the
      // entries.
      connection.setAutoCommit(false);
      assertThat(old.executeUpdate(oldFence.formatted("test"))).isOne();
      it.targetLogin = target().database().withUrl(proxy.url());
      ChangeApplier killed = replica();
      it.targetLogin = target().database();
      FaultProxy.Hold fencing = proxy.holdRequest(FENCE_LEGACY_SYNC, 0);
      FaultProxy.Hold moving = proxy.holdRequest("DELETE FROM " + syncs, 0);
      Future<?> claim = CompletableFuture.runAsync(() -> killed.claim(6));
      fencing.awaitReached();
      fencing.release();
      old.execute(insert.formatted("test", "u", "last batch"));
      connection.commit();
      connection.setAutoCommit(true);
      moving.awaitReached();
      moving.cut();
      assertThatThrownBy(claim::get).hasCauseInstanceOf(MigrationException.class);
      assertThat(replica().entries()).isEqualTo(all);
      assertThat(old.executeUpdate(oldFence.formatted("test"))).isZero();

      ChangeApplier successor = replica();
      successor.claim(7);
      assertThat(successor.entries()).isEqualTo(all);
      successor.commit(List.of(changes("t", "1|11|W")), Map.of("t", "new"));
      replica().claim(8);
      assertThat(replica().entries()).isEqualTo(Map.of("t", "new", "u", "last batch"));
      assertThat(it.targetQuery("SELECT entry_value FROM " + syncs))
          .containsExactlyInAnyOrder("moved", "moved", "token", "other");
      assertThat(
              it.targetQuery("SELECT owner_name FROM " + syncs + " WHERE entry_name = 'capture'"))
          .containsExactly("default/test");
      assertThat(old.executeUpdate(oldClaim.formatted("test"))).isZero();
      assertThat(old.executeUpdate(oldFence.formatted("other"))).isOne();

      it.name = "unclaimed";
      replica().claim(9);
      assertThatThrownBy(() -> old.execute(insert.formatted("unclaimed", writer, "token")))
          .isInstanceOf(SQLException.class);
      assertThat(old.executeUpdate(oldClaim.formatted("unclaimed"))).isZero();
    }
  }

  /** An earlier release drops a slot, without a claim, if {@code syncs} has no capture entry. */
  @Test
  protected void anEarlierReleaseCanNeitherClaimNorOverlookASyncThatThisOneStarted() {
    it.sourceTable("t", "id int PRIMARY KEY, n int", "1, 10");
    publish("t");
    replica().claim(1);
    replica().claim(2);
    assertThat(replica().entries()).isEmpty();

    String names =
        "SELECT entry_name FROM "
            + createSharedSyncsTable()
            + " WHERE owner_name = 'default/test' AND ";
    assertThat(it.targetQuery(names + "started_at = " + Long.MAX_VALUE))
        .contains("(the worker that may write this sync)");
    assertThat(it.targetQuery(names + "entry_value <> ''")).contains("capture");
  }

  private String createSharedSyncsTable() {
    JdbcTarget target = (JdbcTarget) openTarget();
    target.createIfMissing(
        new TableName(it.ledgerSchema, "syncs"),
        List.of(
            target.ledgerColumn("owner_name", ColumnType.sized(Kind.VARCHAR, 400), false),
            target.ledgerColumn("entry_name", ColumnType.sized(Kind.VARCHAR, 40), false),
            target.ledgerColumn("entry_value", ColumnType.of(Kind.VARCHAR), false),
            target.ledgerColumn("started_at", ColumnType.of(Kind.BIGINT), false)),
        List.of("owner_name", "entry_name"));
    return target.ledger().table("syncs");
  }

  @Test
  protected void aReaderOfTwoTablesAlwaysSeesTheSameTotal() throws Exception {
    it.sourceTable("t", "id int PRIMARY KEY, n int", "1, 100");
    it.sourceTable("u", "id int PRIMARY KEY, n int", "1, 0");
    publish("t", "u");
    List<List<TableChanges>> transfers =
        List.of(
            List.of(changes("t", "1|30|W"), changes("u", "1|70|W")),
            List.of(changes("t", "1|95|W"), changes("u", "1|5|W")));
    ChangeApplier replica = replica();
    replica.claim(1);
    Future<?> writing =
        CompletableFuture.runAsync(
            () -> {
              for (int batch = 0; batch < 6; batch++) {
                replica.commit(transfers.get(batch % 2), Map.of());
              }
            });

    try (Connection reader = target().database().connect();
        Statement statement = reader.createStatement()) {
      do {
        ResultSet total =
            statement.executeQuery(
                "SELECT t.n + u.n FROM %s t CROSS JOIN %s u"
                    .formatted(it.inTarget("t"), it.inTarget("u")));
        assertThat(Session.all(total, row -> row.getInt(1))).containsExactly(100);
      } while (!writing.isDone());
    }
    writing.get();
    assertThat(it.targetRows("u")).containsExactly("1|5");
  }

  @Test
  protected void keysThatTheTargetTakesForOneNeverRemoveEachOther() {
    for (String table : List.of("t", "loose")) {
      it.sourceTable(table, "k text(6) NOT NULL, n int", "'secret', 1", "'a', 1");
      it.targetTable(
          table,
          "k " + caseBlindText() + (table.equals("t") ? " PRIMARY KEY" : " NOT NULL") + ", n int");
    }
    publish("t", "loose");
    ChangeApplier replica = replica();
    replica.claim(1);

    Failure collision = failure(replica, changes("t", "SECRET|2|W")).failure();
    assertThat(collision.reason()).isEqualTo(Reason.ValueDoesNotFit);
    assertThat(collision.message()).doesNotContainIgnoringCase("secret");
    assertThat(failure(replica, changes("t", "b|-|K01|A")).failure().reason())
        .isEqualTo(Reason.TargetChanged);
    replica.commit(
        List.of(
            changes("t", "A|-|D", "a |-|D", "secret|-|D", "Secret|3|W"),
            changes("loose", "A|2|W", "a |3|W", "SECRET|-|D")),
        Map.of());

    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("a|1", "Secret|3");
    assertThat(it.targetRows("loose")).containsExactlyInAnyOrder("secret|1", "a|1", "A|2", "a |3");
  }

  @Test
  protected void identitiesTakeTheSourcesValuesAndComputedColumnsTheirOwn() {
    it.sourceTable("t", "id int NOT NULL, n int", "1, 10");
    it.targetTable("t", "id " + identity() + " PRIMARY KEY, n int, twice " + twiceN());
    publish("t");
    ChangeApplier replica = replica();
    replica.claim(1);

    replica.commit(List.of(changes("t", "1|11|W", "500|50|W")), Map.of());

    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1|11|22", "500|50|100");
  }

  @Test
  protected void whatIsAddedToATableLaterStopsItsNextBatchAndSaysHowToGoOn() {
    it.sourceTable("t", "id int PRIMARY KEY, n int", "1, 10");
    it.targetTable("audit", "n int");
    it.targetTable("child", "t int", "1");
    publish("t");
    ChangeApplier replica = replica();
    replica.claim(1);
    TableChanges changes = changes("t", "1|11|W");
    replica.commit(List.of(changes), Map.of());

    for (Map.Entry<String, Runnable> addition :
        List.<Map.Entry<String, Runnable>>of(
            Map.entry(
                "foreign key fk",
                () ->
                    onTarget(
                        "ALTER TABLE $.child ADD CONSTRAINT fk FOREIGN KEY (t) REFERENCES $.t (id) ON DELETE CASCADE")),
            Map.entry("trigger meddle", this::addTrigger))) {
      addition.getValue().run();
      Failure failure = failure(replica, changes).failure();
      assertThat(failure.reason()).isEqualTo(Reason.TargetIncompatible);
      assertThat(problems(replica, "t")).singleElement().asString().contains(addition.getKey());
      target()
          .database()
          .execute(failure.message().replaceFirst(".* Run: (.*); and after cut-over.*", "$1"));
      replica.commit(List.of(changes), Map.of());
    }
    assertThat(it.targetRows("child")).containsExactly("1");
    assertThat(it.targetRows("audit")).isEmpty();

    onTarget("ALTER TABLE $.t ADD note int");
    assertThat(failure(replica, changes).failure().message())
        .contains("column note, which is not copied", "DROP COLUMN");
    onTarget(
        "DROP TABLE $.child", "DROP TABLE $.t", "CREATE TABLE $.t (id int PRIMARY KEY, n int)");
    assertThat(failure(replica, changes).failure().message()).contains("dropped or replaced");
    assertThat(it.targetRows("t")).isEmpty();
  }

  @Test
  protected void everyKindOfCreatedColumnIsStagedAndKept() {
    it.sourceTable(
        "t",
        "id int PRIMARY KEY, a bool, b smallint, c bigint, d numeric(12,3), e real, f float8, g char(3), h varchar(9), i text, j bytea,"
            + " k uuid, l date, m time(3), n timestamp(6), o timestamptz, p interval, q int[], r jsonb, s money",
        "1, true, 2, 3, 4.5, 1.5, 2.5, 'a', 'ü', repeat('long', 9000), '\\x00ff', gen_random_uuid(), '2020-02-29', '01:02:03.456',"
            + " '2020-01-01 01:02:03.456789', '2020-01-01 01:02:03+02', '1 day', '{1,2}', '{\"a\": 1}', 1.25");
    publish("t");
    String before = it.targetRows("t").get(0).substring(1);
    TableCopy copy = copy("t");
    List<Column> columns = copy.plan().targetColumns();
    Batch live = new Batch(columns.size());
    try (RowReader rows =
        openTarget().catalog().readBack(copy.plan().target(), columns, 1).get(0).get()) {
      rows.read(live);
    }
    ChangeApplier replica = replica();
    replica.claim(1);

    // Row 2 is sent with all values. Row 3 is row 1 with a new key, and keeps its other values.
    replica.commit(
        List.of(
            new TableChanges(
                copy,
                columns,
                List.of(0),
                false,
                true,
                2,
                () ->
                    rows(
                        2,
                        (batch, row) -> {
                          batch.column(0).setLong(row + 2);
                          for (int column = 1; column < columns.size(); column++) {
                            if (row == 0) {
                              batch.column(column).setFrom(live.column(column), 0);
                            } else {
                              batch.column(column).setNull();
                            }
                          }
                          batch
                              .column(columns.size())
                              .setText(row == 0 ? "W" : "K0" + "1".repeat(columns.size() - 1));
                          batch.column(columns.size() + 1).setLong(1);
                        }))),
        Map.of());

    assertThat(it.targetRows("t")).containsExactlyInAnyOrder(1 + before, 2 + before, 3 + before);
  }
}
