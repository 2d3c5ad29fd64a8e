package io.tableferry.worker.spi;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.Migration;

/** Opens the engine that a connection names. */
public final class Engines {
  private Engines() {}

  public static Engine of(ConnectionSpec connection) {
    String name = connection.type().engineClass();
    try {
      return Class.forName(name).asSubclass(Engine.class).getConstructor().newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("The list of engines names " + name + ", which cannot be loaded.", e);
    }
  }

  /** Always succeeds, as {@link Migration#resolve} has checked that the engine can be a source. */
  public static Source source(Migration migration, Secrets secrets) {
    return of(migration.source()).source(migration.source(), secrets).orElseThrow();
  }

  public static Target target(Migration migration, Secrets secrets) {
    return of(migration.target()).target(migration, secrets).orElseThrow();
  }
}
