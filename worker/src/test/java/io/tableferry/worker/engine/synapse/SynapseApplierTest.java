package io.tableferry.worker.engine.synapse;

import static io.tableferry.testkit.FaultPoints.WAREHOUSE_LOAD;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.testkit.FaultProxy;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.contract.WarehouseApplierContract;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SynapseApplierTest extends WarehouseApplierContract {
  @Override
  protected TestServer target() {
    return Pool.readyForEverything();
  }

  @Test
  void aPoolThatReadsUncommittedRowsIsAProblem() {
    it.targetLogin = Pool.standIn().database();

    assertThat(replica().problems())
        .singleElement()
        .asString()
        .containsPattern("ALTER DATABASE .* SET READ_COMMITTED_SNAPSHOT ON");
  }

  @Test
  void aRowTooLargeForAFileGoesByBulkInsertAndSoDoesAllWithoutStaging() {
    it.sourceTable("t", "id int NOT NULL, body text", "1, 'one'");
    publish("t");
    it.target.database().execute("CREATE INDEX by_id ON " + it.inTarget("t") + " (id)");
    FaultProxy proxy = proxied();
    String large = "é".repeat(600_000);

    claimed(1).commit(List.of(changes("t", "2|two|W", "3|" + large + "|W")), Map.of());
    it.staging = null;
    ChangeApplier replica = claimed(2);
    replica.commit(List.of(changes("t", "1|-|D|-", "4|-|K01|3", "3|-|D|-")), Map.of());

    assertThat(it.targetRows("t").stream().sorted().toList().equals(List.of("2|two", "4|" + large)))
        .isTrue();
    assertThat(proxy.timesSent(WAREHOUSE_LOAD)).isZero();
    assertThat(replica.leftovers()).isEmpty();
  }
}
