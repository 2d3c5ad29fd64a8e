package io.tableferry.worker.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RouteTest;
import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A sync beside an application that keeps using, and changing, the source. */
class RunningSyncTest extends RouteTest {
  private final Postgres from = new Postgres(PostgresServer.shared().newDatabase());

  @Override
  protected TestServer source() {
    return from;
  }

  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @BeforeEach
  void twoTables() {
    it.sourceTable("a", "id int PRIMARY KEY, v text", "1, 'one'");
    it.sourceTable("b", "id int PRIMARY KEY, v text", "1, 'one'");
    it.spec.put("sync", "{mode: Continuous}");
  }

  @AfterEach
  void dropTheSlot() {
    it.targetLogin = target().database();
    Outcome.ofCli("clean", "--abandon", "-f", it.manifest("name: a").toString()).assertSucceeded();
  }

  @Test
  void tablesThatLoseTheirKeysDuringTheLoadLeaveThePublication() throws Exception {
    it.sourceTable("indexed", "id int NOT NULL, v text", "1, 'one'");
    onSource(
        """
        CREATE UNIQUE INDEX by_id ON $.indexed (id); ALTER TABLE $.indexed REPLICA IDENTITY USING INDEX by_id;
        CREATE TABLE $.p (id int PRIMARY KEY, v text) PARTITION BY LIST (id);
        CREATE TABLE $.p1 PARTITION OF $.p FOR VALUES IN (1)""");
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      FaultProxy.Hold loading = proxy.holdRequest("SET copy_state", 0);
      try (RunningCli sync = start("name: '*'")) {
        loading.awaitReached();
        onSource(
            """
            ALTER TABLE $.a DROP CONSTRAINT a_pkey; DROP INDEX $.by_id;
            CREATE TABLE $.p2 PARTITION OF $.p FOR VALUES IN (2); ALTER TABLE $.p2 REPLICA IDENTITY NOTHING""");
        sync.until(() -> onSource("DELETE FROM $.a; DELETE FROM $.indexed; DELETE FROM $.p2"));
        assertThat(published()).containsExactlyInAnyOrder("b", "p1");
        loading.release();
        sync.untilOutput("1 table flowing, 3 stalled", "its key has been dropped");
        assertThat(sync.out()).doesNotContain("deferrable");
      }
    }
  }

  @Test
  void aKeyThatWentWhileNothingRanIsSeenToEvenByARunThatFails() throws Exception {
    try (RunningCli sync = start("name: a")) {
      sync.untilOutput("1 table flowing");
    }
    onSource("ALTER TABLE $.a REPLICA IDENTITY NOTHING");
    it.targetLogin = it.targetLogin.withLogin("nobody", "nothing");
    it.run("name: a").assertFailed(Reason.AuthenticationFailed);
    assertThat(published()).isEmpty();
  }

  @Test
  void betweenBatchesTheApplicationGoesOnEvenIfTheTableCannotBeLocked() throws Exception {
    it.spec.put("sync", "{mode: Batch, interval: 1h}");
    try (RunningCli sync = start("name: a")) {
      sync.untilOutput("1 table flowing");
      try (Connection vacuum = from.database().connect()) {
        execute(
            vacuum,
            "BEGIN; ALTER TABLE $.a DROP CONSTRAINT a_pkey; COMMIT; BEGIN; LOCK $.a IN SHARE UPDATE EXCLUSIVE MODE");
        sync.until(() -> onSource("UPDATE $.a SET v = 'written'"));
      }
      sync.until(() -> assertThat(published()).isEmpty());
    }
  }

  private List<String> published() {
    return from.database().column("SELECT tablename FROM pg_publication_tables");
  }

  private RunningCli start(String... tables) {
    return new RunningCli(it.manifest(tables));
  }

  private void onSource(String sql) {
    from.database().execute(sql.replace("$", it.sourceSchema));
  }

  private void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql.replace("$", it.sourceSchema));
    }
  }
}
