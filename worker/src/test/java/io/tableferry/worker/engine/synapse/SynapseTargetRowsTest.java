package io.tableferry.worker.engine.synapse;

import io.tableferry.worker.contract.TSqlTargetRowsContract;
import io.tableferry.worker.contract.TestServer;

class SynapseTargetRowsTest extends TSqlTargetRowsContract {
  @Override
  protected TestServer target() {
    return Pool.SERVER;
  }
}
