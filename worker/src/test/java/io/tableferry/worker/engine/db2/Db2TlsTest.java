package io.tableferry.worker.engine.db2;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.Certificates;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.support.jdbc.Login;
import io.tableferry.worker.support.tls.PrivateCa;
import io.tableferry.worker.support.tls.TlsErrors;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** IBM's driver against a TLS listener whose certificate names 127.0.0.1, but not localhost. */
class Db2TlsTest {
  private final Certificates certificates = Certificates.shared();

  /** For each connection, how many bytes followed the handshake. */
  private final List<Integer> received = new CopyOnWriteArrayList<>();

  private final Thread listening = new Thread(this::listen);
  private ServerSocket listener;

  @BeforeEach
  void start() throws IOException {
    listener =
        certificates
            .serverContext()
            .getServerSocketFactory()
            .createServerSocket(0, 8, InetAddress.getLoopbackAddress());
    listening.start();
  }

  private void listen() {
    while (!listener.isClosed()) {
      try (Socket client = listener.accept()) {
        int bytes = 0;
        try {
          bytes = Math.max(0, client.getInputStream().read(new byte[4096]));
        } finally {
          received.add(bytes);
        }
      } catch (IOException e) {
        // The client refused the certificate, or the test has closed the listener.
      }
    }
  }

  @AfterEach
  void stop() throws IOException, InterruptedException {
    listener.close();
    listening.join();
  }

  private String url(String host, String options) {
    return "jdbc:db2://%s:%d/ERP:sslConnection=true;%s"
        .formatted(host, listener.getLocalPort(), options);
  }

  private void failToConnect(String url, Optional<PrivateCa> ca, String explanation) {
    Login login = new Login(Optional.of("reader"), "local-4711", false, ca);
    assertThatThrownBy(() -> new Db2Dialect().connect(url, login, Duration.ofMinutes(1)))
        .isInstanceOfSatisfying(
            SQLException.class,
            error ->
                assertThat(TlsErrors.explain(error).orElse("no TLS error")).contains(explanation));
  }

  @ParameterizedTest
  @CsvSource({
    "localhost, '', false",
    "127.0.0.1, '', true",
    "localhost, sslClientHostnameValidation=OFF;, true"
  })
  void theLoginBeginsOnlyWithTheRightHost(String host, String options, boolean begins)
      throws Exception {
    failToConnect(
        url(host, options),
        Optional.of(PrivateCa.read(certificates.certificateFile())),
        begins ? "no TLS error" : TlsErrors.WRONG_HOST);

    stop();
    assertThat(received).isNotEmpty().allMatch(bytes -> (bytes > 0) == begins);
  }

  @Test
  void withoutACaOnlyTheJvmsAuthoritiesAreTrusted() throws Exception {
    String url = url("127.0.0.1", "");
    failToConnect(url, Optional.empty(), "not signed by a trusted authority");

    stop();
    assertThat(received).containsOnly(0);
    // Without a trust store, the driver would not ask Db2HostCheck for a trust manager.
    assertThat(Db2Login.properties(url, new Login(Optional.empty(), "", false, Optional.empty())))
        .containsKey("sslTrustStoreLocation")
        .containsEntry("concurrentAccessResolution", "1")
        .containsEntry("queryDataSize", "1048575");
  }

  @Test
  @Tag("slow")
  void aWrongHostGetsNoByteAndIsNotTriedAgain(@TempDir Path folder) throws Exception {
    Scenario it = new Scenario(Db2.SERVER, Postgres.SERVER, folder);
    it.sourceLogin =
        it.sourceLogin.withUrl(
            url("localhost", "sslCertLocation=" + certificates.certificateFile() + ";"));

    it.run("name: t").assertFailed(Reason.InvalidSpec, TlsErrors.WRONG_HOST);

    stop();
    assertThat(received).containsExactly(0);
  }
}
