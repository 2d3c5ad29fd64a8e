package io.tableferry.worker.engine.memory;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.worker.spi.Engine;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.Source;
import java.util.Optional;

/** A source whose tables are lists in this JVM. It shows the least that an engine must bring. */
public final class MemoryEngine implements Engine {
  @Override
  public Optional<Source> source(ConnectionSpec connection, Secrets secrets) {
    return Optional.of(new MemorySource(connection, secrets));
  }

  @Override
  public void reach(ConnectionSpec connection, Secrets secrets) {
    MemoryServer.SERVER.logIn(connection, secrets);
  }

  @Override
  public boolean ignoresTrailingSpaces() {
    return false;
  }
}
