package io.tableferry.worker.engine.fabric;

import static io.tableferry.testkit.FaultPoints.FABRIC_RENAME_OLD_TABLE;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.SwapContract;
import io.tableferry.worker.contract.TestServer;
import org.junit.jupiter.api.Test;

class FabricSchemaChangeTest extends SwapContract {
  @Override
  protected TestServer target() {
    return Warehouse.SERVER;
  }

  @Override
  protected boolean createsKeys() {
    return false;
  }

  @Override
  protected boolean widens() {
    return false;
  }

  @Override
  protected String swapStatement() {
    return FABRIC_RENAME_OLD_TABLE;
  }

  @Test
  void aKeyIsNotLost() {
    policy("Recreate");
    onTarget("ALTER TABLE $ ADD CONSTRAINT by_id PRIMARY KEY NONCLUSTERED (id) NOT ENFORCED");
    alterSource("ALTER old TYPE bigint");
    runNow().assertFailed(Reason.SchemaChanged, "would lose the key by_id");
  }
}
