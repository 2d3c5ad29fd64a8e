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

/** Builds the driver's properties for login and TLS. A setting in the URL overrides them. */
final class PostgresLogin {
  /** The SQLSTATE of the exceptions that we throw ourselves for a wrong connection setting. */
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
    // The driver's default sslmode verifies no certificate, and lets the server turn TLS off.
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

  /**
   * Whether the user has supplied certificate files. Only the driver's own SSL factory reads them,
   * but that factory does not trust the public certificate authorities.
   */
  private static boolean hasOwnFiles(Properties given) {
    return Stream.of("sslrootcert", "sslcert", "sslkey").anyMatch(given::containsKey)
        || Files.exists(Path.of(System.getProperty("user.home"), ".postgresql", "root.crt"));
  }

  /**
   * Returns a message if the error comes from a wrong connection setting. TLS errors are recognized
   * by their text, because the driver gives them no cause and no distinct SQLSTATE.
   */
  static Optional<String> settingsProblem(SQLException error) {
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
