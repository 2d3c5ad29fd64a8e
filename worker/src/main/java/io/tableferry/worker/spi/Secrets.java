package io.tableferry.worker.spi;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import java.util.Optional;

/** The Secrets that a task may read: mounted files in a pod, manifests in the CLI. */
public interface Secrets {

  Optional<String> value(String secretName, String key);

  /**
   * Where code that uses these Secrets writes its diagnostics. The two are passed together, because
   * every line must be cleared of the values that were read.
   */
  default Diagnostics diagnostics() {
    return Diagnostics.OFF;
  }

  /** The step's access to the open connections that earlier steps made with these Secrets. */
  default ConnectionPool.Lease lease() {
    return ConnectionPool.NONE.lease(false);
  }

  /** Where the connection's username and password came from, for a message. */
  default String loginOrigin(ConnectionSpec connection) {
    return "Secret " + connection.secretName();
  }

  /** Reads a key of the connection's Secret, without the line break that {@code echo} adds. */
  default Optional<String> find(ConnectionSpec connection, String key) {
    return Optional.ofNullable(connection.secretName())
        .flatMap(secret -> value(secret, key))
        .map(text -> text.replaceFirst("[\r\n]+\\z", ""));
  }

  default String require(ConnectionSpec connection, String key) {
    return find(connection, key)
        .orElseThrow(
            () ->
                new MigrationException(
                    Reason.SecretIncomplete,
                    "Secret %s, of connection %s, has no key %s. Add it."
                        .formatted(connection.secretName(), connection.name(), key)));
  }
}
