package io.tableferry.worker.support.jdbc;

import io.tableferry.api.Auth;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.support.azure.Entra;
import io.tableferry.worker.support.tls.Hosts;
import io.tableferry.worker.support.tls.PrivateCa;
import java.util.List;
import java.util.Optional;
import java.util.Properties;

/**
 * What one new connection logs in with, and whom it trusts.
 *
 * @param user with a token, only PostgreSQL needs one
 * @param secret a password, or an Entra token
 */
public record Login(Optional<String> user, String secret, boolean isToken, Optional<PrivateCa> ca) {

  /** Made anew for each connection, so that a long run never shows a token that has run out. */
  static Login of(ConnectionSpec connection, Secrets secrets, Dialect dialect) {
    Optional<PrivateCa> ca = PrivateCa.of(connection, secrets);
    return connection.credential() == Auth.Secret
        ? new Login(
            Optional.of(secrets.require(connection, "username")),
            secrets.require(connection, "password"),
            false,
            ca)
        : new Login(
            secrets.find(connection, "username"),
            new Entra(connection, secrets).databaseToken(dialect.entraService().orElseThrow()),
            true,
            ca);
  }

  /** JDBC's own two properties. */
  public Properties userAndPassword() {
    Properties properties = new Properties();
    user.ifPresent(name -> properties.setProperty("user", name));
    properties.setProperty("password", secret);
    return properties;
  }

  /** Whether to insist on verified TLS where the URL says nothing of it. */
  public boolean needsTls(List<String> hosts) {
    return ca.isPresent() || !hosts.stream().allMatch(Hosts::isLoopback);
  }

  /** The refusal of an option by which the driver would look for a credential by itself. */
  public static String foreignCredential(String option) {
    return "its url sets "
        + option
        + ", which would log in with another credential than the connection names. Remove it, and set auth";
  }

  @Override
  public String toString() {
    return isToken ? "a token" : "a password";
  }
}
