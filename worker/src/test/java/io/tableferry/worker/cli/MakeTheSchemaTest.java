package io.tableferry.worker.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tableferry.worker.contract.Outcome;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the pg_dump commands of the how-to. The shared server comes without pg_dump, and an older
 * pg_dump refuses it. So this test starts the server of Debian's postgresql package, and is skipped
 * where that is not installed.
 */
@Tag("slow")
class MakeTheSchemaTest {
  /** The server refuses to run as root, so root starts it in a user namespace. */
  private static final String PREAMBLE =
      """
      PATH=$(printf '%s\\n' /usr/lib/postgresql/*/bin | sort -V | tail -1):$PATH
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
        target: {connection: new, createMissing: false}
        tables: [{schema: public, name: "*"}]
      """;

  @TempDir Path folder;
  private int port;

  @Test
  void aSchemaFromPgDumpIsLoadedAndNothingIsLeftBehind() throws Exception {
    try (ServerSocket free = new ServerSocket(0)) {
      port = free.getLocalPort();
    }
    String available =
        shell("if as_user initdb -V && pg_dump -V && psql -V; then echo available; fi");
    assumeTrue(available.contains("available"), "PostgreSQL's programs are not installed.");
    String page = Files.readString(Path.of("../docs/how-to/make-the-schema.md"));
    int start = page.indexOf("pg_dump --schema-only");
    String commands = page.substring(start, page.indexOf("```", start));

    shell(
        """
        as_user initdb -N -A trust -U me -E UTF8 --locale=C data
        as_user pg_ctl -D data -l log -o "-p $PORT -h 127.0.0.1 -k '' -F -c shared_buffers=8MB" start""");
    try {
      shell(
          """
          psql "$SERVER/postgres" -c 'CREATE DATABASE old' -c 'CREATE DATABASE new'
          psql "$OLD" -v ON_ERROR_STOP=1 <<'SQL'
          CREATE TYPE mood AS ENUM ('ok', 'sad');
          CREATE TABLE t (id serial PRIMARY KEY, m mood DEFAULT 'ok', n int CHECK (n > 0), up int REFERENCES t);
          INSERT INTO t (m, n, up) VALUES ('sad', 1, 1);
          CREATE FUNCTION twice() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.n := 2 * NEW.n; RETURN NEW; END';
          CREATE TRIGGER twice BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION twice();
          CREATE VIEW v AS SELECT id, m, n FROM t;
          SQL
          """
              + commands);
      String manifest =
          Files.writeString(folder.resolve("shop.yaml"), MANIFEST.formatted(port)).toString();

      Outcome.ofCli("run", "-f", manifest).assertSucceeded();

      assertThat(Outcome.ofCli("plan", "-f", manifest).assertSucceeded().out())
          .doesNotContain("Left behind");
      assertThat(
              shell("psql -qAt \"$NEW\" -c 'INSERT INTO t (n) VALUES (5)' -c 'TABLE v ORDER BY id'")
                  .lines())
          .contains("1|sad|1", "2|ok|10");
    } finally {
      shell("as_user pg_ctl -D data -m immediate stop");
    }
  }

  private String shell(String script) throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder("bash", "-ec", PREAMBLE + script)
            .directory(folder.toFile())
            .redirectErrorStream(true);
    builder.environment().put("PORT", Integer.toString(port));
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }
}
