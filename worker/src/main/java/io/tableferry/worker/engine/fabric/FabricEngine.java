package io.tableferry.worker.engine.fabric;

import io.tableferry.contract.Migration;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.support.jdbc.JdbcEngine;
import java.util.Optional;

/** A Microsoft Fabric Warehouse. */
public final class FabricEngine extends JdbcEngine {
  public FabricEngine() {
    super(new FabricDialect());
  }

  @Override
  public Optional<Target> target(Migration migration, Secrets secrets) {
    return Optional.of(new FabricTarget(migration, secrets));
  }

  @Override
  public boolean ignoresTrailingSpaces() {
    return true;
  }
}
