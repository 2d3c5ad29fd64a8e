package io.tableferry.worker.engine.postgres;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import io.tableferry.worker.support.jdbc.Login;
import io.tableferry.worker.support.tls.TlsErrors;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Stream;
import org.postgresql.Driver;
import org.postgresql.ssl.DefaultJavaSSLFactory;

/** The driver's properties for a login and for TLS. What the URL sets wins over them. */
final class PostgresLogin {
  /** The SQLSTATE that marks a complaint of ours about the connection's settings. */
  static final String BAD_SETTING = "HY024";

  private PostgresLogin() {}

  static Properties properties(String url, Login login) throws SQLException {
    Properties given = Driver.parseURL(url, null);
    if (given == null) {
      throw new SQLException("the driver does not accept the url");
    } else if (given.containsKey("authenticationPluginClassName")) {
      throw new SQLException(Login.foreignCredential("authenticationPluginClassName"), BAD_SETTING);
    } else if (login.user().isEmpty() && !given.containsKey("user")) {
      throw new SQLException(
          "PostgreSQL needs the name of the identity's role. Add ?user=NAME to the url",
          BAD_SETTING);
    }
    Properties properties = login.userAndPassword();
    // The driver's default checks nothing, and goes without TLS if the other side says so.
    if (!given.containsKey("sslmode")
        && !given.containsKey("ssl")
        && (given.containsKey("sslrootcert")
            || login.needsTls(Splitter.on(',').splitToList(given.getProperty("PGHOST", ""))))) {
      properties.setProperty("sslmode", "verify-full");
    }
    String mode =
        given.getProperty(
            "sslmode",
            properties.getProperty("sslmode", given.containsKey("ssl") ? "verify-full" : ""));
    if (login.ca().isPresent()) {
      properties.setProperty("sslrootcert", login.ca().get().pemFile().toString());
    } else if (Ascii.toLowerCase(mode).startsWith("verify") && !hasOwnFiles(given)) {
      properties.setProperty("sslfactory", DefaultJavaSSLFactory.class.getName());
    }
    return properties;
  }

  /** The driver's own factory reads these, but knows none of the public authorities. */
  private static boolean hasOwnFiles(Properties given) {
    return Stream.of("sslrootcert", "sslcert", "sslkey").anyMatch(given::containsKey)
        || Files.exists(Path.of(System.getProperty("user.home"), ".postgresql", "root.crt"));
  }

  /** The driver gives these no cause, and SQLSTATEs that mean other things too. */
  static Optional<String> complaint(SQLException error) {
    String text = String.valueOf(error.getMessage());
    if (BAD_SETTING.equals(error.getSQLState())) {
      return Optional.of(text);
    } else if (text.startsWith("The server does not support SSL")) {
      return Optional.of(
          "the server does not offer TLS. Turn it on, or add sslmode=disable to the url to send rows unencrypted");
    }
    return text.contains("could not be verified by hostnameverifier")
        ? Optional.of(TlsErrors.WRONG_HOST)
        : Optional.empty();
  }
}
