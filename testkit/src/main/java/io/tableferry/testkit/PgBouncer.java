package io.tableferry.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * A real PgBouncer on loopback, in front of one database. It has one server connection, so the next
 * client sees any session state that a client leaves.
 */
public final class PgBouncer implements AutoCloseable {
  private static final String PROGRAM =
      Path.of(System.getProperty("tableferry.root", ""), "testkit", "pgbouncer").toString();

  private final Process process;
  private final Database pooled;

  /** Installs PgBouncer under .tools if it is missing. Returns the error output if that fails. */
  public static Optional<String> install() throws IOException {
    Process version = new ProcessBuilder(PROGRAM, "--version").redirectErrorStream(true).start();
    String output = new String(version.getInputStream().readAllBytes(), UTF_8);
    return version.onExit().join().exitValue() == 0 ? Optional.empty() : Optional.of(output);
  }

  /** The settings are further lines of its configuration, such as {@code pool_mode = session}. */
  public PgBouncer(Database database, Path folder, String... settings) throws IOException {
    URI server = URI.create(database.url().substring("jdbc:".length()));
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    Path log = folder.resolve("pgbouncer.log");
    Path configuration =
        Files.writeString(
            folder.resolve("pgbouncer.ini"),
            """
            [databases]
            * = host=%s port=%d user=%s password=%s
            [pgbouncer]
            listen_addr = 127.0.0.1
            listen_port = %d
            unix_socket_dir =
            auth_type = any
            default_pool_size = 1
            %s
            """
                .formatted(
                    server.getHost(),
                    server.getPort(),
                    database.username(),
                    database.password(),
                    port,
                    String.join("\n", settings)));
    pooled = database.withUrl("jdbc:postgresql://127.0.0.1:" + port + server.getPath());
    process =
        new ProcessBuilder(PROGRAM, configuration.toString())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    Instant deadline = Instant.now().plus(Duration.ofMinutes(1));
    while (!Files.readString(log).contains("process up")) {
      if (!process.isAlive() || Instant.now().isAfter(deadline)) {
        close();
        throw new IOException("PgBouncer did not start: " + Files.readString(log));
      }
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(20));
    }
  }

  /** The database as it is reached through the pooler. */
  public Database database() {
    return pooled;
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
