package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.ObjectArrays;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class StandbyTest {
  private static final String TABLE = "name: t, partitioning: {count: 2}";

  @TempDir static Path folder;
  private static PostgresServer primary;
  private static PostgresServer standby;
  private static Database shop;
  private static Database admin;
  private Scenario it;

  @BeforeAll
  static void start() throws Exception {
    primary = PostgresServer.start();
    shop = primary.newDatabase("shop");
    standby = primary.startStandby(folder.resolve("standby"));
    admin = standby.superuser("postgres");
  }

  @AfterAll
  static void stop() throws Exception {
    standby.close();
    primary.close();
  }

  @Test
  void theMomentIsThatOfTheLastReplayedCommitAndALagIsReported() {
    it = new Scenario(new Postgres(shop), Postgres.SERVER, folder);
    it.sourceLogin = shop.withUrl(standby.superuser("shop").url());
    it.sourceTable("t", "id int PRIMARY KEY", "1", "2");
    awaitReplay();
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> assertThat(cli("plan")).contains("standby with no known lag"));

    admin.execute("SELECT pg_wal_replay_pause()");
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> admin.column("SELECT pg_get_wal_replay_pause_state()").contains("paused"));
    Instant replayed =
        Instant.ofEpochSecond(
            admin.number(
                "SELECT floor(extract(epoch FROM pg_last_xact_replay_timestamp()))::int8"));
    shop.execute("SELECT pg_sleep(1)", "INSERT INTO " + it.inSource("t") + " VALUES (3)");
    Pattern lagging = Pattern.compile(replayed + ", read from .* lags up to \\d+ s behind");

    assertThat(cli("plan")).contains("behind its primary", "after " + replayed);
    assertThat(lastLine(cli("run"))).containsPattern(lagging);
    assertThat(lastLine(cli("verify"))).containsPattern(lagging);
    assertThat(cli("report", "-o", "json")).containsPattern(lagging).contains("\"Behind\"");
    it.mode = "Replace";
    it.spec.put("runId", "frozen");
    it.spec.put("consistency", "Frozen");
    assertThat(lastLine(cli("run"))).containsPattern(lagging);

    admin.execute("SELECT pg_wal_replay_resume()");
    awaitReplay();
    admin.execute("ALTER SYSTEM SET primary_conninfo = ''", "SELECT pg_reload_conf()");
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> admin.number("SELECT count(*) FROM pg_stat_wal_receiver") == 0);
    it.spec.put("runId", "disconnected");
    assertThat(lastLine(cli("run"))).contains("3 rows", "behind its primary");
  }

  private static void awaitReplay() {
    String written = shop.column("SELECT pg_current_wal_insert_lsn()").get(0);
    shop.execute("SET synchronous_commit = on", "CREATE TEMP TABLE flushed ()");
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> admin.number("SELECT (pg_last_wal_replay_lsn() >= '" + written + "')::int") == 1);
  }

  private String cli(String... command) {
    return Outcome.ofCli(
            ObjectArrays.concat(
                command, new String[] {"-f", it.manifest(TABLE).toString()}, String.class))
        .assertSucceeded()
        .out();
  }

  private static String lastLine(String out) {
    return out.lines().reduce("", (earlier, later) -> later);
  }
}
