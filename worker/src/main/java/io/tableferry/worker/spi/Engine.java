package io.tableferry.worker.spi;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.ConnectionType;
import io.tableferry.contract.Migration;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The way into one engine's package. The engine's line in the list of engines (see {@link
 * ConnectionType}) names its class, which needs a public constructor without arguments.
 */
public interface Engine {
  /** Present if the engine's line has the trait Source. */
  default Optional<Source> source(ConnectionSpec connection, Secrets secrets) {
    return Optional.empty();
  }

  /** Present if the engine's line has the trait Target. */
  default Optional<Target> target(Migration migration, Secrets secrets) {
    return Optional.empty();
  }

  /** Fails unless the server answers and takes the credential. It reads no table. */
  void reach(ConnectionSpec connection, Secrets secrets);

  /** Whether its keys treat two texts as equal if they differ only in trailing spaces. */
  boolean ignoresTrailingSpaces();

  default Optional<Watchdog> watchdog() {
    return Optional.empty();
  }

  /** Ends those of our sessions that an application's DDL waits for. It takes one connection. */
  interface Watchdog {
    /** Returns the action that stops the watchdog. */
    Runnable start(ConnectionSpec connection, Secrets secrets, Consumer<String> notes);
  }
}
