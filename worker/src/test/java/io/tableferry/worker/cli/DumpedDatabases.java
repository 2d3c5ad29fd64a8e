package io.tableferry.worker.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The databases $OLD and $NEW, on a server that pg_dump can dump. The shared server comes without
 * pg_dump, and Debian's older pg_dump refuses it. So this starts Debian's own server.
 */
final class DumpedDatabases implements AutoCloseable {
  private static final String PROGRAMS =
      Path.of(System.getProperty("tableferry.root", ""), "testkit", "postgresql")
          .toAbsolutePath()
          .toString();

  /** The server refuses to run as root, so root starts it in a user namespace. */
  private static final String PREAMBLE =
      """
      as_user() { if ((EUID)); then "$@"; else unshare -U "$@"; fi; }
      SERVER=postgresql://me@127.0.0.1:$PORT
      export OLD=$SERVER/old NEW=$SERVER/new
      """;

  private static final String MANIFEST =
      """
      apiVersion: v1
      kind: Secret
      metadata: {name: me}
      stringData: {username: me, password: not-checked}
      ---
      apiVersion: tableferry.io/v1alpha1
      kind: IntegrationRuntime
      metadata: {name: default}
      spec:
        connections:
          - {name: old, type: PostgreSQL, url: "jdbc:postgresql://127.0.0.1:%1$d/old", secretName: me}
          - {name: new, type: PostgreSQL, url: "jdbc:postgresql://127.0.0.1:%1$d/new", secretName: me}
      ---
      apiVersion: tableferry.io/v1alpha1
      kind: TableMigration
      metadata: {name: shop}
      spec:
        source: {connection: old}
        target: {connection: new, createMissing: %2$s}
        tables: [{schema: "*", name: "*"}]
      """;

  private final Path folder;
  private final int port;

  /** Skips the test if the programs cannot be had, except in CI. */
  DumpedDatabases(Path folder) throws IOException {
    this.folder = folder;
    try (ServerSocket free = new ServerSocket(0)) {
      port = free.getLocalPort();
    }
    Process probe = start("as_user initdb -V");
    String why = outputOf(probe);
    assumeTrue(probe.exitValue() == 0 || System.getenv("CI") != null, why);
    shell(
        """
        as_user initdb -N -A trust -U me -E UTF8 --locale=C data
        as_user pg_ctl -D data -l log -o "-p $PORT -h 127.0.0.1 -k '' -F -c shared_buffers=8MB" start
        psql "$SERVER/postgres" -c 'CREATE DATABASE old' -c 'CREATE DATABASE new'""");
  }

  /** The path of a manifest that copies all tables from $OLD to $NEW. */
  String manifest(boolean createMissing) throws IOException {
    return Files.writeString(folder.resolve("shop.yaml"), MANIFEST.formatted(port, createMissing))
        .toString();
  }

  String shell(String script) throws IOException {
    Process process = start(script);
    String output = outputOf(process);
    assertThat(process.exitValue()).as(output).isZero();
    return output;
  }

  private Process start(String script) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(PROGRAMS, "bash", "-ec", PREAMBLE + script)
            .directory(folder.toFile())
            .redirectErrorStream(true);
    builder.environment().put("PORT", Integer.toString(port));
    return builder.start();
  }

  private static String outputOf(Process process) throws IOException {
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    process.onExit().join();
    return output;
  }

  @Override
  public void close() throws IOException {
    shell("as_user pg_ctl -D data -m immediate stop");
  }
}
