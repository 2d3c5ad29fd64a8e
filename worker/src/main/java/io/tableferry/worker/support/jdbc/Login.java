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
 * The credentials of one new connection, and the private CA that it trusts.
 *
 * @param user only PostgreSQL needs a user name together with a token
 * @param secret a password, or an Entra token
 */
public record Login(Optional<String> user, String secret, boolean isToken, Optional<PrivateCa> ca) {

  /** Called for each new connection, so that a long run never presents an expired token. */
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

  /** The standard JDBC properties {@code user} and {@code password}. */
  public Properties userAndPassword() {
    Properties properties = new Properties();
    user.ifPresent(name -> properties.setProperty("user", name));
    properties.setProperty("password", secret);
    return properties;
  }

  /** Whether to require verified TLS when the URL has no TLS setting. */
  public boolean needsTls(List<String> hosts) {
    return ca.isPresent() || !hosts.stream().allMatch(Hosts::isLoopback);
  }

  /** The error message for a URL option that would make the driver find its own credential. */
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
