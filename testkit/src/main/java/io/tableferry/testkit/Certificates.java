package io.tableferry.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.function.Supplier;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * A key made for this JVM, and a self-signed certificate. The certificate names 127.0.0.1 and
 * {@link #HOST} but not localhost, so a test can reach a server by a wrong name.
 */
public record Certificates(
    String pem,
    Path certificateFile,
    Path keyFile,
    SSLContext serverContext,
    SSLContext clientContext) {
  /** A host name that resolves only if a test supplies its own hosts file. */
  public static final String HOST = "server.test";

  private static final String PASSWORD = "local-4711";
  private static final Supplier<Certificates> SHARED = Suppliers.memoize(Certificates::make);

  public static Certificates shared() {
    return SHARED.get();
  }

  private static Certificates make() {
    try {
      Path folder = Files.createTempDirectory("certificates");
      folder.toFile().deleteOnExit();
      KeyStore store = generate(folder.resolve("store.p12"));
      KeyManagerFactory keys =
          KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      keys.init(store, PASSWORD.toCharArray());
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(store);
      SSLContext server = SSLContext.getInstance("TLS");
      server.init(keys.getKeyManagers(), null, null);
      SSLContext client = SSLContext.getInstance("TLS");
      client.init(null, trust.getTrustManagers(), null);
      String pem = pem("CERTIFICATE", store.getCertificate("server").getEncoded());
      String key = pem("PRIVATE KEY", store.getKey("server", PASSWORD.toCharArray()).getEncoded());
      return new Certificates(
          pem,
          write(folder.resolve("server.crt"), pem),
          write(folder.resolve("server.key"), key),
          server,
          client);
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException("No certificate could be made", e);
    }
  }

  private static KeyStore generate(Path file) throws IOException, GeneralSecurityException {
    Process keytool =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-genkeypair",
                "-alias",
                "server",
                "-keyalg",
                "EC",
                "-dname",
                "CN=Tableferry tests",
                "-startdate",
                "-1d",
                "-validity",
                "30",
                "-ext",
                "san=ip:127.0.0.1,dns:" + HOST,
                "-keystore",
                file.toString(),
                "-storepass",
                PASSWORD)
            .redirectErrorStream(true)
            .start();
    String output = new String(keytool.getInputStream().readAllBytes(), UTF_8);
    if (keytool.onExit().join().exitValue() != 0) {
      throw new IOException("keytool failed: " + output);
    }
    KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
    Files.delete(file);
    return store;
  }

  private static String pem(String label, byte[] bytes) {
    return "-----BEGIN %s-----\n%s\n-----END %s-----\n"
        .formatted(
            label, Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(bytes), label);
  }

  /**
   * Only the owner may read the file, because PostgreSQL refuses a key file that others can read.
   */
  private static Path write(Path file, String text) throws IOException {
    file.toFile().deleteOnExit();
    return Files.setPosixFilePermissions(
        Files.writeString(file, text), PosixFilePermissions.fromString("rw-------"));
  }
}
