package io.tableferry.worker.sync;

import static io.tableferry.testkit.FaultPoints.RECORD_SYNC_CLEANUP;
import static io.tableferry.testkit.FaultPoints.SET_COPY_STATE;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RunningCli;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;

/** A sync beside an application that keeps using, and changing, the source. */
class RunningSyncTest extends OwnSourceTest {
  private static final PostgresServer SERVER =
      PostgresServer.start(Map.of("max_prepared_transactions", "1"));

  @AfterAll
  static void stopTheServer() throws IOException {
    SERVER.close();
  }

  @Override
  PostgresServer server() {
    return SERVER;
  }

  @BeforeEach
  void twoTables() {
    toSync("a", "b");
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
      FaultProxy.Hold loading = proxy.holdRequest(SET_COPY_STATE, 0);
      try (RunningCli sync = start("name: '*'")) {
        loading.awaitReached();
        onSource(
            """
            ALTER TABLE $.a DROP CONSTRAINT a_pkey; DROP INDEX $.by_id;
            CREATE TABLE $.p2 PARTITION OF $.p FOR VALUES IN (2); ALTER TABLE $.p2 REPLICA IDENTITY NOTHING""");
        sync.until(() -> onSource("DELETE FROM $.a; DELETE FROM $.indexed; DELETE FROM $.p2"));
        assertThat(published()).containsExactlyInAnyOrder("b", "p1");
        loading.release();
        sync.untilOutput("1 table flowing, 3 stalled", "the table's key has been dropped");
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

  @Test
  void aCutOverWaitsForOpenAndPreparedWritesAndForNothingElse() throws Exception {
    Database admin = SERVER.superuser(from.database().column("SELECT current_database()").get(0));
    try (RunningCli sync = start("name: a")) {
      sync.untilOutput("1 table flowing");
    }
    it.spec.put("sync", "{mode: Continuous, finish: true}");
    try (Connection writer = admin.withUrl(admin.url() + "?ApplicationName=shop").connect();
        Connection bystander = admin.connect()) {
      execute(bystander, "BEGIN; SELECT * FROM $.a; UPDATE $.b SET v = 'not synced'");
      execute(writer, "BEGIN; INSERT INTO $.a VALUES (2, 'a secret')");
      try (RunningCli sync = start("name: a")) {
        sync.untilOutput(
            "process %d (user postgres, application shop), open for at least"
                .formatted(writer.unwrap(PGConnection.class).getBackendPID()));
        execute(writer, "PREPARE TRANSACTION 'order 7'");
        sync.untilOutput("prepared transaction 'order 7' (user postgres");
        execute(writer, "COMMIT PREPARED 'order 7'");
        assertThat(sync.outcome().assertSucceeded().out()).doesNotContain("secret");
      }
    }
    assertThat(it.targetRows("a")).containsExactlyInAnyOrder("1|one", "2|a secret");
  }

  @Test
  void aWriteWhileTheCutOverIsBeingRecordedTakesItBack() throws Exception {
    it.spec.put("sync", "{mode: Continuous, finish: true}");
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      FaultProxy.Hold recording = proxy.holdRequest(RECORD_SYNC_CLEANUP, 0);
      try (RunningCli sync = start("name: a")) {
        recording.awaitReached();
        onSource("INSERT INTO $.a VALUES (2, 'late')");
        recording.release();
        sync.until(() -> assertThat(it.targetRows("a")).contains("2|late"));
        assertThat(published()).containsExactly("a");
      }
    }
    it.targetLogin = target().database();
    assertThat(it.run("name: a").assertSucceeded().out()).contains("1 table, 2 rows");
  }

  @Test
  void theWidestRowThatPlanningAdmitsFlows() throws Exception {
    it.sourceTable(
        "wide",
        IntStream.range(1, 1017)
            .mapToObj(n -> ", c" + n + " bigint")
            .collect(joining("", "id bigint PRIMARY KEY", "")));
    it.run("name: wide").assertFailed(Reason.TargetIncompatible, "8,162 bytes");
    try (RunningCli sync = start("name: wide, columns: [{name: c1, omit: true}]")) {
      sync.untilOutput("1 table flowing");
      onSource("INSERT INTO $.wide VALUES (1" + ", 1".repeat(1016) + ")");
      sync.until(() -> assertThat(it.targetRows("wide")).hasSize(1));
    }
  }

  @Test
  void tablesThatCannotBePlannedAreAllNamedAndHoldNoOtherBack() throws Exception {
    it.targetOptions = ", onSchemaChange: AddColumns";
    try (RunningCli sync = start("name: '*', exclude: [b]")) {
      sync.untilOutput("1 table flowing");
    }
    onSource("ALTER TABLE $.a ADD w int DEFAULT 5");
    List<String> keyless = IntStream.range(0, 7).mapToObj(n -> "keyless" + n).toList();
    keyless.forEach(table -> it.sourceTable(table, "id int"));
    try (RunningCli sync = start("name: '*', exclude: [b]")) {
      sync.untilOutput("1 table flowing, 7 stalled");
      assertThat(it.targetRows("a")).containsExactly("1|one|5");
      assertThat(sync.out()).contains(keyless).doesNotContain("lag 0s");
    }

    // The column may have been meant to stay behind.
    try (RunningCli sync =
        start("name: a", "name: misspelt", "name: 'b*', columns: [{name: vv, omit: true}]")) {
      sync.untilOutput("1 table flowing, 2 stalled", ".b: cannot be loaded yet", "column vv");
      assertThat(it.targetTables()).containsExactly("a");
    }
  }

  private List<String> published() {
    return from.database().column("SELECT tablename FROM pg_publication_tables");
  }

  private void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql.replace("$", it.sourceSchema));
    }
  }
}
