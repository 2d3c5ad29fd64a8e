package io.tableferry.worker.engine.fabric;

import io.tableferry.worker.contract.SyncContract;
import io.tableferry.worker.contract.TestServer;

class FabricSyncTest extends SyncContract {

  @Override
  protected TestServer target() {
    return Warehouse.SERVER;
  }
}
