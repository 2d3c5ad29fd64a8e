package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PgBouncer;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Behind PgBouncer, no setting of ours reaches the application, and no row is copied. */
@Tag("slow")
class PoolerTest {
  private static final String SESSION =
      "SELECT pg_backend_pid(), name, setting FROM pg_settings WHERE name <> 'application_name' ORDER BY name";

  private static Postgres server;

  @TempDir Path folder;

  @BeforeAll
  static void install() throws IOException {
    Optional<String> missing = PgBouncer.install();
    assumeTrue(missing.isEmpty() || System.getenv("CI") != null, missing::get);
    assertThat(missing).isEmpty();
    server = new Postgres(PostgresServer.shared().newDatabase());
  }

  @ParameterizedTest
  @CsvSource({
    "transaction, extra_float_digits, 0",
    "transaction, options, 0",
    "transaction, options, 1",
    "statement, options, 0",
    "session, options, 0"
  })
  void aPooledSourceIsRefusedAndLeftAsItWas(String mode, String ignored, int resetAlways)
      throws IOException {
    Scenario scenario = scenario();
    try (PgBouncer pooler =
        new PgBouncer(
            server.database(),
            folder,
            "pool_mode = " + mode,
            "ignore_startup_parameters = " + ignored,
            "server_reset_query_always = " + resetAlways,
            resetAlways == 1 ? "" : "server_reset_query =")) {
      Database application = pooler.database();
      List<List<String>> before = application.query(SESSION);
      // With these two, the driver itself would make the session read-only.
      scenario.sourceLogin =
          application.withUrl(application.url() + "?readOnly=true&readOnlyMode=always");

      scenario.run("name: t").assertFailed(Reason.InvalidSpec, "connection from", "pooler", "port");

      assertThat(application.query(SESSION)).isEqualTo(before);
      application.execute("INSERT INTO " + scenario.inSource("t") + " VALUES (2)");
      assertThat(scenario.targetTables()).isEmpty();
    }
  }

  @Test
  void everyCommandRefusesAPooledTarget() throws IOException {
    Scenario scenario = scenario();
    try (PgBouncer pooler =
        new PgBouncer(
            server.database(),
            folder,
            "pool_mode = transaction",
            "ignore_startup_parameters = options")) {
      scenario.targetLogin = pooler.database();
      List<List<String>> before = pooler.database().query(SESSION);

      for (String command : List.of("plan", "run", "verify", "report", "clean")) {
        Outcome outcome = Outcome.ofCli(command, "-f", scenario.manifest("name: t").toString());
        assertThat(outcome.exitCode()).as(command).isNotZero();
        assertThat(outcome.out() + outcome.err()).as(command).contains("connection pooler");
      }

      assertThat(pooler.database().query(SESSION)).isEqualTo(before);
    }
  }

  private Scenario scenario() {
    Scenario scenario = new Scenario(server, server, folder);
    scenario.sourceTable("t", "id int PRIMARY KEY", "1");
    return scenario;
  }
}
