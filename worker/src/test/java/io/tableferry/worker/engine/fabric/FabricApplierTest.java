package io.tableferry.worker.engine.fabric;

import static io.tableferry.testkit.FaultPoints.ADVANCE_BATCH;
import static io.tableferry.testkit.FaultPoints.UPDATE_SYNC_ENTRY;
import static io.tableferry.testkit.FaultPoints.WAREHOUSE_LOAD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tableferry.testkit.FaultProxy;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.contract.WarehouseApplierContract;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import io.tableferry.worker.spi.cdc.TableChanges;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class FabricApplierTest extends WarehouseApplierContract {
  @Override
  protected TestServer target() {
    return Warehouse.SERVER;
  }

  @Test
  void aLostConflictRepeatsOnlyTheTransactionAndKeysThatTheWarehouseTrustsAreChecked() {
    it.sourceTable("contested", "id int NOT NULL, n int NOT NULL", "1, 10", "2, 20");
    it.sourceTable("t", "id int", "1");
    it.targetTable("t", "id int, serial bigint IDENTITY");
    publish("contested", "t");
    FaultProxy proxy = proxied();
    ChangeApplier replica = claimed(1);
    Warehouse.PERSONALITY.loseCommits("contested", 2);

    replica.commit(List.of(changes("contested", "1|11|W")), Map.of());

    assertThat(proxy.timesSent(ADVANCE_BATCH)).isEqualTo(3);
    assertThat(proxy.timesSent(WAREHOUSE_LOAD)).isEqualTo(1);

    it.target
        .database()
        .execute(
            "ALTER TABLE "
                + it.inTarget("contested")
                + " ADD CONSTRAINT one_n UNIQUE NONCLUSTERED (n) NOT ENFORCED");
    assertThat(failure(replica, changes("contested", "3|20|W")).failure().message())
        .contains("key one_n");
    replica.commit(List.of(changes("contested", "1|20|W", "2|11|W")), Map.of());
    assertThat(it.targetRows("contested")).containsExactlyInAnyOrder("1|20", "2|11");
    assertThat(problems(replica, "t")).singleElement().asString().contains("serial");
  }

  /**
   * The batch has inserted into t and found no later copy, and then waits for a user's change of u.
   */
  @Test
  void aRunningBatchHoldsNoOtherSyncUpAndLeavesNoRowInALaterCopy() throws Exception {
    it.sourceTable("t", "id int NOT NULL", "1");
    it.sourceTable("u", "id int NOT NULL", "1");
    publish("t", "u");
    List<TableChanges> batch = List.of(changes("t", "2|W"), changes("u", "1|D"));
    ChangeApplier replica = claimed(1);
    FaultProxy proxy = proxied();
    CompletableFuture<Throwable> applied;
    CompletableFuture<Throwable> published;
    try (Connection user = it.target.database().connect();
        Statement statement = user.createStatement()) {
      statement.execute("BEGIN TRANSACTION; DELETE FROM " + it.inTarget("u"));
      applied = inBackground(() -> replica.commit(batch, Map.of()));
      await()
          .atMost(Duration.ofMinutes(2))
          .until(
              () ->
                  it.targetQuery("SELECT request_status FROM sys.dm_tran_locks").contains("WAIT"));

      it.name = "other";
      claimed(1).commit(List.of(), Map.of("x", "y"));

      it.name = "test";
      it.mode = "Replace";
      it.spec.put("runId", "again");
      published = inBackground(() -> publish("t"));
      await()
          .atMost(Duration.ofMinutes(2))
          .until(() -> published.isDone() || proxy.timesSent(UPDATE_SYNC_ENTRY) > 0);
      statement.execute("ROLLBACK");
    }

    assertThat(applied.get()).isNull();
    assertThat(published.get()).isNull();
    assertThat(it.targetRows("t")).containsExactly("1");
  }
}
