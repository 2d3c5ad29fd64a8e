package io.tableferry.worker.engine.db2;

import io.tableferry.worker.support.jdbc.Login;
import io.tableferry.worker.support.tls.PrivateCa;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Builds the driver's properties for login, TLS, locking and fetching, except those that the URL
 * already sets.
 */
final class Db2Login {
  private static final Pattern HOST = Pattern.compile("jdbc:db2://(\\[[^]]*]|[^:/]*)");

  private static final Map<String, String> DEFAULTS =
      Map.ofEntries(
          Map.entry("sslClientHostnameValidation", "BASIC"),
          // A read takes a locked row's committed version, if it can.
          Map.entry("concurrentAccessResolution", "1"),
          // The bytes of rows in one round trip: 32 KB by default, whatever the fetch size. The
          // driver lowers this value to the most that the server allows.
          Map.entry("queryDataSize", "1048575"));

  private Db2Login() {}

  static Properties properties(String url, Login login) {
    Properties properties = login.userAndPassword();
    if (turnsOnTls(url, login)) {
      properties.setProperty("sslConnection", "true");
    }
    DEFAULTS.forEach(
        (name, value) -> {
          if (!sets(url, name)) {
            properties.setProperty(name, value);
          }
        });
    // Db2HostCheck works only if the driver has a trust store, so it always gets one for TLS.
    if ((sets(url, "sslConnection") || turnsOnTls(url, login))
        && !sets(url, "sslTrustStoreLocation")
        && !sets(url, "sslCertLocation")
        && !has(url, "sslConnection", "false")) {
      PrivateCa trusted = login.ca().orElseGet(PrivateCa::jvmDefaults);
      properties.setProperty("sslTrustStoreLocation", trusted.storeFile().toString());
      properties.setProperty("sslTrustStoreType", PrivateCa.STORE_TYPE);
      properties.setProperty("sslTrustStorePassword", PrivateCa.STORE_PASSWORD);
    }
    return properties;
  }

  static boolean skipsHostName(String url) {
    return has(url, "sslClientHostnameValidation", "OFF");
  }

  private static boolean has(String url, String property, String value) {
    return Pattern.compile("[:;]" + property + "=(?i:" + value + ");").matcher(url).find();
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
