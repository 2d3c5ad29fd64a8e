package io.tableferry.worker.engine;

import static io.tableferry.worker.TestMain.TIMINGS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.ConnectionType;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.ConnectionSpecs;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.spi.ConnectionPool;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.JdbcTarget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A step may get the connection of an earlier step, but nothing else of it. */
@Tag("slow")
class ConnectionReuseTest {
  private static final String PID = "SELECT pg_backend_pid()";
  private static final String STATE =
      """
      SELECT name || '=' || setting FROM pg_settings UNION ALL SELECT current_user
      UNION ALL SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()
      UNION ALL SELECT objid::text FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory'""";
  private static final SessionTag COPY =
      new SessionTag("0123456789abcdef", 1, SessionTag.Role.Copy, 0, 1);
  private static final SessionTag PUBLISH =
      new SessionTag("0123456789abcdef", 1, SessionTag.Role.Publish, 0, 2);

  private static Database postgres;

  private ConnectionPool pool = new ConnectionPool(Duration.ofHours(1));
  private Database database = postgres;

  @BeforeAll
  static void createLogin() {
    Database admin = PostgresServer.shared().superuser("postgres");
    admin.execute(
        "CREATE ROLE reuse_owner",
        "CREATE ROLE reuse LOGIN PASSWORD 'reuse-4711' IN ROLE reuse_owner",
        "ALTER ROLE reuse SET role = reuse_owner");
    postgres = admin.withLogin("reuse", "reuse-4711");
  }

  @AfterEach
  void closingThePoolLeavesNoSession() {
    pool.close();
    awaitSessions(0);
  }

  @Test
  void aPostgresSessionIsAsNewForTheNextStep() {
    List<String> asNew = step(context -> session(context).strings(STATE));
    String pid =
        step(
            context -> {
              context.target().fence(COPY);
              session(context)
                  .execute(
                      "SET ROLE NONE; SET search_path = nowhere; SET TimeZone = 'CET'; SET row_security = on; CREATE TEMP TABLE mine (n int); SELECT pg_advisory_lock(7)");
              return session(context).string(PID);
            });
    assertThat(asNew).contains("reuse_owner", "TimeZone=UTC");
    assertThat(this.<List<String>>step(context -> session(context).strings(STATE)))
        .isEqualTo(asNew);
    assertThat(ask(PID)).isEqualTo(pid);

    step(context -> session(context).execute("BEGIN"));
    assertThat(ask(PID)).isNotEqualTo(pid);
  }

  @Test
  void aSqlServerSessionKeepsNeitherItsTagNorATransaction() {
    database = SqlServer.SERVER.database();
    String id =
        step(
            context -> {
              context.target().fence(COPY);
              return session(context).string("SELECT @@SPID");
            });
    runner(ConnectionPool.NONE)
        .run(
            context -> {
              context.target().fence(PUBLISH);
              return true;
            });
    assertThat(ask("SELECT @@SPID")).isEqualTo(id);

    step(context -> session(context).execute("BEGIN TRANSACTION"));
    assertThat(ask("SELECT @@TRANCOUNT")).isEqualTo("0");
  }

  @Test
  void aConnectionThatTheServerClosedWhileIdleCostsNoRetry() {
    String pid = ask(PID);
    PostgresServer.shared().superuser("postgres").query("SELECT pg_terminate_backend(" + pid + ")");
    awaitSessions(0);
    List<StepContext> tries = new ArrayList<>();
    String next = step(context -> tries.add(context) ? session(context).string(PID) : "");
    assertThat(next).isNotEqualTo(pid);
    assertThat(tries).hasSize(1);
  }

  @Test
  void aRetryGetsANewConnection() {
    List<String> pids = new ArrayList<>();
    step(
        context -> {
          pids.add(session(context).string(PID));
          if (pids.size() == 1) {
            pids.add(ask(PID)); // another step leaves an idle connection
            throw new MigrationException(Reason.ServerBusy, "try again.");
          }
          return true;
        });
    assertThat(pids).hasSize(3).doesNotHaveDuplicates();
  }

  @Test
  void aNewConnectionReplacesAnIdleOne() {
    step(context -> session(context).string(PID) + ask(PID));
    awaitSessions(2);
    step(
        context -> {
          session(context).string(PID);
          session(context).close();
          session(context).string(PID);
          awaitSessions(1);
          return true;
        });
  }

  @Test
  void anIdleConnectionIsClosedAfterAWhile() {
    pool = new ConnectionPool(Duration.ofMillis(50));
    ask(PID);
    awaitSessions(0);
  }

  private static void awaitSessions(long count) {
    Database admin = PostgresServer.shared().superuser("postgres");
    await()
        .pollDelay(Duration.ZERO)
        .atMost(1, MINUTES)
        .until(
            () ->
                admin.number("SELECT count(*) FROM pg_stat_activity WHERE usename = 'reuse'")
                    == count);
  }

  private String ask(String query) {
    return step(context -> session(context).string(query));
  }

  private <R> R step(Function<StepContext, R> work) {
    return runner(pool).run(work);
  }

  private static Session session(StepContext context) {
    return ((JdbcTarget) context.target()).session();
  }

  private StepRunner runner(ConnectionPool shared) {
    ConnectionSpec connection =
        ConnectionSpecs.withSecret(
            "db", ConnectionType.valueOf(database.type()), database.url(), "db");
    TableMigrationSpec spec =
        new ObjectMapper()
            .convertValue(
                Map.of(
                    "source", Map.of("connection", "db"),
                    "target", Map.of("connection", "db"),
                    "tables", List.of(Map.of("schema", "s", "name", "t"))),
                TableMigrationSpec.class);
    Secrets secrets = (secret, key) -> Optional.ofNullable(database.secret().get(key));
    Migration migration = new Migration("ns", "it", spec, connection, connection, null);
    return new StepRunner(migration, secrets, TIMINGS, soFar -> {}, shared);
  }
}
