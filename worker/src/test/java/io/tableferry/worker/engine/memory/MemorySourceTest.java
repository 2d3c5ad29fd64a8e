package io.tableferry.worker.engine.memory;

import io.tableferry.worker.contract.SourceContract;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import java.util.Set;

class MemorySourceTest extends SourceContract {
  @Override
  protected TestServer source() {
    return MemoryServer.SERVER;
  }

  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @Override
  protected Set<Capability> disclaimed() {
    return Set.of(Capability.values());
  }
}
