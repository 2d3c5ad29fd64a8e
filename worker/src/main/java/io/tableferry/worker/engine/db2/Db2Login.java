package io.tableferry.worker.engine.db2;

import io.tableferry.worker.support.jdbc.Login;
import io.tableferry.worker.support.tls.PrivateCa;
import java.util.List;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Builds the driver's properties for login and TLS, except those that the URL already sets. */
final class Db2Login {
  private static final Pattern HOST = Pattern.compile("jdbc:db2://(\\[[^]]*]|[^:/]*)");

  private Db2Login() {}

  static Properties properties(String url, Login login) {
    Properties properties = login.userAndPassword();
    if (turnsOnTls(url, login)) {
      properties.setProperty("sslConnection", "true");
    }
    if (!sets(url, "sslClientHostnameValidation")) {
      properties.setProperty("sslClientHostnameValidation", "BASIC");
    }
    if (login.ca().isPresent()
        && !sets(url, "sslTrustStoreLocation")
        && !sets(url, "sslCertLocation")) {
      properties.setProperty("sslTrustStoreLocation", login.ca().get().storeFile().toString());
      properties.setProperty("sslTrustStoreType", PrivateCa.STORE_TYPE);
      properties.setProperty("sslTrustStorePassword", PrivateCa.STORE_PASSWORD);
    }
    return properties;
  }

  private static boolean turnsOnTls(String url, Login login) {
    Matcher host = HOST.matcher(url);
    return !sets(url, "sslConnection")
        && login.needsTls(List.of(host.lookingAt() ? host.group(1) : ""));
  }

  /** The match is case-sensitive, because the driver ignores a property name in another case. */
  private static boolean sets(String url, String property) {
    return url.contains(":" + property + "=") || url.contains(";" + property + "=");
  }
}
