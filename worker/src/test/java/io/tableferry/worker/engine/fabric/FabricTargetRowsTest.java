package io.tableferry.worker.engine.fabric;

import io.tableferry.worker.contract.TSqlTargetRowsContract;
import io.tableferry.worker.contract.TestServer;

class FabricTargetRowsTest extends TSqlTargetRowsContract {
  @Override
  protected TestServer target() {
    return Warehouse.SERVER;
  }
}
