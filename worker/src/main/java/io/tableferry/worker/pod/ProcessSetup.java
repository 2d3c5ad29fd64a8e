package io.tableferry.worker.pod;

import com.google.common.base.Strings;
import io.tableferry.contract.PodContract;
import io.tableferry.worker.support.tls.PrivateCa;
import java.nio.file.Path;
import java.util.Map;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.auth.login.Configuration;

/** Tells the JVM what the environment says of the network, before any connection is made. */
public final class ProcessSetup {
  private ProcessSetup() {}

  /** Throws {@link MigrationException} if a file that is named cannot be used. */
  public static void adopt(Map<String, String> variables) {
    // By default Java keeps a password from a proxy, even one that was written into its address.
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

  /**
   * Each driver asks for a JAAS entry of its own name, and hands it the connection's username and
   * password.
   */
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
