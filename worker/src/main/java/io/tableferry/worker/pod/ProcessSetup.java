package io.tableferry.worker.pod;

import com.google.common.base.Strings;
import io.tableferry.contract.PodContract;
import io.tableferry.worker.support.tls.PrivateCa;
import java.nio.file.Path;
import java.util.Map;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.auth.login.Configuration;

/** Applies the proxy, CA and Kerberos settings to the JVM, before any connection is opened. */
public final class ProcessSetup {
  private ProcessSetup() {}

  /** Throws {@link MigrationException} if the CA bundle cannot be read. */
  public static void adopt(Map<String, String> variables) {
    // By default Java sends no password to a proxy, even if the proxy's URL contains one.
    System.getProperties().putIfAbsent("jdk.http.auth.tunneling.disabledSchemes", "");
    String bundle = variables.get(PodContract.CA_BUNDLE);
    if (!Strings.isNullOrEmpty(bundle)) {
      PrivateCa.read(Path.of(bundle)).trustEverywhere();
    }
    String kerberos = variables.get(PodContract.KERBEROS_CONFIG);
    if (!Strings.isNullOrEmpty(kerberos)) {
      System.getProperties().putIfAbsent("java.security.krb5.conf", kerberos);
      if (System.getProperty("java.security.auth.login.config") == null) {
        Configuration.setConfiguration(new KerberosByPassword());
      }
    }
  }

  /** Gives every driver the same JAAS entry: a Kerberos login with username and password. */
  private static final class KerberosByPassword extends Configuration {
    @Override
    public AppConfigurationEntry[] getAppConfigurationEntry(String name) {
      return new AppConfigurationEntry[] {
        new AppConfigurationEntry(
            "com.sun.security.auth.module.Krb5LoginModule",
            AppConfigurationEntry.LoginModuleControlFlag.REQUIRED,
            Map.of())
      };
    }
  }
}
