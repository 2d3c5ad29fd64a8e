package io.tableferry.worker.contract;

import static io.tableferry.testkit.FaultPoints.ADVANCE_BATCH;
import static io.tableferry.testkit.FaultPoints.WAREHOUSE_LOAD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.FaultProxy.Hold;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Kind;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import io.tableferry.worker.spi.cdc.TableChanges;
import io.tableferry.worker.spi.cdc.TableFailure;
import io.tableferry.worker.support.jdbc.ledger.SyncTable;
import io.tableferry.worker.support.jdbc.write.JdbcTarget;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** More applier tests, for Synapse and Fabric. */
public abstract class WarehouseApplierContract extends ApplierContract {

  private FaultProxy proxy;

  @AfterEach
  protected void closeProxy() throws IOException {
    if (proxy != null) {
      proxy.close();
    }
  }

  /** Puts a proxy in front of the target, for all later connections. */
  protected FaultProxy proxied() {
    assumeTrue(
        it.targetLogin.url().contains("127.0.0.1"), "the proxy cannot read encrypted traffic");
    proxy = new FaultProxy(it.targetLogin);
    it.targetLogin = it.targetLogin.withUrl(proxy.url());
    return proxy;
  }

  protected ChangeApplier claimed(long startedAt) {
    ChangeApplier replica = replica();
    replica.claim(startedAt);
    return replica;
  }

  protected static CompletableFuture<Throwable> inBackground(Runnable work) {
    return CompletableFuture.supplyAsync(
        () -> catchThrowable(work::run), task -> new Thread(task).start());
  }

  @Test
  protected void keysAreComparedExactlyAndStaySingleAndAFailureNamesItsTable() {
    it.sourceTable("t", "id text(5) NOT NULL, n int NOT NULL", "'a', 1", "'A', 2", "'a ', 3");
    it.sourceTable("u", "id int NOT NULL", "1");
    publish("t", "u");
    ChangeApplier replica = claimed(1);

    replica.commit(List.of(changes("t", "A|-|D|-", "a |4|W|-", "a  |-|K01|a")), Map.of());
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("a|1", "a |4", "a  |1");

    assertThat(failure(replica, changes("t", "b|1|W", "b|2|W")).failure().message())
        .contains("the same key");
    TableFailure refused = failure(replica, changes("u", "2|W"), changes("t", "priv|-|W"));
    assertThat(refused.table().table().name()).isEqualTo("t");
    assertThat(refused.failure().reason()).isEqualTo(Reason.ValueDoesNotFit);
    assertThat(refused.failure().message()).doesNotContain("priv");

    it.target.insert(it.inTarget("t"), List.of("'a', 9"));
    assertThat(failure(replica, changes("t", "c|-|K01|a")).failure().message())
        .contains("several rows");
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("a|1", "a|9", "a |4", "a  |1");
    assertThat(it.targetRows("u")).containsExactly("1");
    assertThat(replica.leftovers()).isEmpty();
  }

  @Test
  protected void everyTypeIsStagedAsACopyStagesIt() {
    String columns =
        "id uuid NOT NULL, b boolean, s smallint, d numeric(38,10), f float8, day date, at timestamp, tz timestamptz, bin bytea, body text";
    it.sourceTable("t", columns);
    it.sourceTable(
        "model",
        columns,
        "'00112233-4455-6677-8899-aabbccddeeff', true, -32768, 1234567890123456789012345678.0123456789, 1e-300, '0001-01-01', '9999-12-31 23:59:59.999999', '2024-03-31 02:30:00+02', '\\x00ff00', 'é😀 '",
        "'10112233-4455-6677-8899-aabbccddeeff', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', ''");
    publish("t", "model");
    TableCopy copy = copy("t");
    List<Column> copied = copy.plan().targetColumns();
    Supplier<RowReader> model =
        openTarget().catalog().readBack(copy("model").plan().target(), copied, 1).get(0);
    Supplier<RowReader> writes =
        () -> {
          Batch all = new Batch(copied.size());
          try (RowReader rows = model.get()) {
            rows.read(all);
          }
          return rows(
              all.size(),
              (batch, row) -> {
                for (int column = 0; column < copied.size(); column++) {
                  batch.column(column).setFrom(all.column(column), row);
                }
                batch.column(copied.size()).setText(TableChanges.WRITE);
              });
        };
    ChangeApplier replica = claimed(1);

    for (int time = 0; time < 2; time++) {
      replica.commit(
          List.of(new TableChanges(copy, copied, List.of(0, 8), false, false, 2, writes)),
          Map.of());
    }

    assertThat(it.targetRows("t"))
        .hasSize(2)
        .containsExactlyInAnyOrderElementsOf(it.targetRows("model"));
  }

  @Test
  protected void theSyncTableOfAnEarlierReleaseWhoseHeadRowHasNoNameContinues() {
    it.sourceTable("t", "id int NOT NULL, n int", "1, 10");
    publish("t");
    JdbcTarget target = (JdbcTarget) openTarget();
    String name = "sync_" + LedgerKeys.hash(List.of("default/test")).substring(0, 16);
    target.createIfMissing(
        new TableName(it.ledgerSchema, name),
        List.of(
            target.ledgerColumn("entry_name", ColumnType.sized(Kind.VARCHAR, 32), true),
            target.ledgerColumn("entry_text", ColumnType.of(Kind.VARCHAR), true),
            target.ledgerColumn("sync_id", ColumnType.sized(Kind.VARCHAR, 16), true),
            target.ledgerColumn("writer_id", ColumnType.sized(Kind.VARCHAR, 16), true),
            target.ledgerColumn("started_at", ColumnType.of(Kind.BIGINT), true),
            target.ledgerColumn("batch_no", ColumnType.of(Kind.BIGINT), true)),
        List.of());
    String table = target.ledger().table(name);
    target.session().execute("INSERT INTO " + table + " VALUES (NULL, 'x', 'a1', 'old', 1, 7)");
    target
        .session()
        .execute("INSERT INTO " + table + " VALUES ('u', 'old', NULL, NULL, NULL, NULL)");

    assertThat(replica().entries()).isEqualTo(Map.of("u", "old"));
    claimed(2).commit(List.of(changes("t", "1|11|W")), Map.of("t", "new"));

    assertThat(replica().entries()).isEqualTo(Map.of("t", "new", "u", "old"));
    assertThat(target.session().strings("SELECT writer_id FROM " + table + SyncTable.HEAD))
        .hasSize(1)
        .doesNotContain("old");
  }

  @Test
  protected void aFrozenWriterHoldsNobodyUpAndChangesNothingWhenItWakes() throws Exception {
    it.sourceTable("t", "id int NOT NULL, n int", "1, 10");
    publish("t");
    TableChanges stale = changes("t", "1|-1|W", "2|-1|W");
    TableChanges fresh = changes("t", "1|11|W");
    FaultProxy proxy = proxied();
    ChangeApplier zombie = claimed(1);
    Hold frozen = proxy.holdRequest(ADVANCE_BATCH, 0);
    CompletableFuture<Throwable> woken =
        inBackground(() -> zombie.commit(List.of(stale), Map.of("t", "zombie")));
    frozen.awaitReached();
    assertThat(proxy.connections()).isEqualTo(1);

    ChangeApplier successor = replica();
    assertThat(successor.leftovers())
        .anyMatch(left -> left.startsWith("table"))
        .anyMatch(left -> left.startsWith("staged file"));
    successor.claim(2);
    assertThat(successor.leftovers()).isEmpty();
    Hold staged = proxy.holdRequest(ADVANCE_BATCH, 0);
    CompletableFuture<Throwable> applied =
        inBackground(() -> successor.commit(List.of(fresh), Map.of("t", "successor")));
    staged.awaitReached();

    frozen.release();
    assertThat(woken.get())
        .isInstanceOfSatisfying(
            MigrationException.class, e -> assertThat(e.reason()).isEqualTo(Reason.Superseded));
    zombie.discard();
    staged.release();

    assertThat(applied.get()).isNull();
    assertThat(it.targetRows("t")).containsExactly("1|11");
    assertThat(successor.entries()).isEqualTo(Map.of("t", "successor"));
    assertThat(successor.leftovers()).isEmpty();
  }

  @Test
  protected void rowsThatChangeWhileStagedAreNotAppliedNorAnyToATableReplacedMeanwhile()
      throws Exception {
    it.sourceTable("t", "id int NOT NULL, n int", "1, 10");
    publish("t");
    TableChanges changes = changes("t", "1|11|W");
    FaultProxy proxy = proxied();
    ChangeApplier replica = claimed(1);

    Hold loaded = proxy.holdRequest(WAREHOUSE_LOAD, 1);
    CompletableFuture<Throwable> tampered =
        inBackground(() -> replica.commit(List.of(changes), Map.of()));
    loaded.awaitReached();
    it.target.database().execute("UPDATE " + it.workTables().get(0) + " SET c2 = 12");
    loaded.release();
    assertThat(((TableFailure) tampered.get()).failure().reason())
        .isEqualTo(Reason.VerificationFailed);
    assertThat(it.targetRows("t")).containsExactly("1|10");

    Hold staged = proxy.holdRequest(ADVANCE_BATCH, 0);
    CompletableFuture<Throwable> misplaced =
        inBackground(() -> replica.commit(List.of(changes), Map.of()));
    staged.awaitReached();
    it.target.database().execute("DROP TABLE " + it.inTarget("t"));
    it.target.createTable(it.inTarget("t"), "id int NOT NULL, n int");
    staged.release();
    assertThat(((TableFailure) misplaced.get()).failure().message()).contains("replaced");
    assertThat(it.targetRows("t")).isEmpty();
  }
}
