package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.contract.SyncContract;
import io.tableferry.worker.contract.TestServer;

class PostgresSyncTest extends SyncContract {
  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  /** The long form, on the one real server. */
  @Override
  protected int kills() {
    return 10;
  }
}
