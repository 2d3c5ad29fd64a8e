package io.tableferry.worker.contract;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.ConnectionType;

/** Builds connections for tests that use no manifest. */
public final class ConnectionSpecs {
  private ConnectionSpecs() {}

  public static ConnectionSpec withSecret(
      String name, ConnectionType type, String url, String secretName) {
    return new ConnectionSpec(
        name,
        type,
        url,
        secretName,
        null,
        null,
        null,
        null,
        null,
        null,
        null,
        null,
        null,
        null,
        null);
  }
}
