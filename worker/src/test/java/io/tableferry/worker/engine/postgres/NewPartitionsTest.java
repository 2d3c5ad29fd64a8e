package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.spi.cdc.Change;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** In the statements, @ stands for a partitioned table's name. */
@Tag("slow")
class NewPartitionsTest {
  private static final String TABLE =
      "CREATE TABLE @ (id serial PRIMARY KEY, v text) PARTITION BY RANGE (id); CREATE TABLE @_0 PARTITION OF @ FOR VALUES FROM (0) TO (10);";
  private static final String BOUNDS = " FOR VALUES FROM (10) TO (20)";
  private static final String CREATE = "CREATE TABLE @_1 PARTITION OF @" + BOUNDS + ";";
  private static final String LOOSE = "CREATE TABLE @_1 (v text, id int NOT NULL);";
  private static final String ATTACH = "ALTER TABLE @ ATTACH PARTITION @_1" + BOUNDS + ";";
  private static final String DETACH = "ALTER TABLE @ DETACH PARTITION @_1;";
  private static final String WRITE = "INSERT INTO @_1 (id, v) VALUES (11, 'x');";
  private static final String LEAF =
      " PARTITION BY RANGE (id); CREATE TABLE @_2 PARTITION OF @_1 DEFAULT;";

  @Test
  void createdOrEmptyPartitionsFlowInAnOpenStreamAndInAReplay() {
    try (CaptureRig rig = rig("made", "nested", "attached", "brief")) {
      run(rig, "made", CREATE + WRITE, "UPDATE @ SET id = 1");
      run(rig, "nested", CREATE.replace(";", LEAF), WRITE);
      // The sender has met this one while it was in no publication.
      run(rig, "attached", LOOSE, WRITE, "TRUNCATE @_1", ATTACH);
      rig.confirm("attached");
      run(rig, "attached", WRITE);
      run(rig, "brief", CREATE + WRITE + "DROP TABLE @_1");
      List<String> expected =
          List.of("made >11|x", "made 11|∅>", "made >1|x", "nested >11|x", "attached >11|x");
      assertThat(rig.drain()).isEqualTo(expected);
      rig.open();
      assertThat(rig.drain()).isEqualTo(expected);
      Stream.of("made", "nested", "attached", "brief").forEach(rig::confirm);

      run(rig, "made", "VACUUM FULL @", "CREATE TABLE @_9 PARTITION OF @ DEFAULT; TRUNCATE @");
      run(rig, "attached", "TRUNCATE @_0");
      assertThat(rig.drain()).containsExactly("made truncated", "attached ChangesLost");
      rig.prepare("nested"); // a reload, which finds a partition that the publication does not name
      assertThat(rig.gaps()).isEmpty();

      run(rig, "made", DETACH + ATTACH);
      run(
          rig,
          "nested",
          "ALTER TABLE @_2 SET UNLOGGED",
          "DELETE FROM @",
          "ALTER TABLE @_2 SET LOGGED");
      run(rig, "attached", "DROP TABLE @_1");
      run(rig, "brief", "ALTER PUBLICATION " + rig.slot + " DROP TABLE @");
      assertThat(rig.gaps()).containsOnlyKeys("made", "nested", "attached", "brief");
    }
  }

  @Test
  void aPartitionThatMayHaveUnsentRowsIsAGap() {
    Map<String, List<String>> gaps =
        Map.of(
            "filled", List.of(LOOSE, WRITE, ATTACH),
            "at_once", List.of(LOOSE + WRITE + ATTACH),
            "selected",
                List.of(
                    "CREATE TABLE @_1 AS SELECT 11 AS id, 'x' AS v; ALTER TABLE @_1 ALTER id SET NOT NULL;"
                        + ATTACH),
            "away", List.of(CREATE + DETACH + WRITE + ATTACH),
            "subtree", List.of(LOOSE.replace(";", LEAF) + WRITE + ATTACH),
            "unlogged",
                List.of(
                    CREATE.replace("CREATE", "CREATE UNLOGGED"),
                    WRITE,
                    "ALTER TABLE @_1 SET LOGGED"));
    try (CaptureRig rig =
        rig(
            Stream.concat(gaps.keySet().stream(), Stream.of("dropped", "emptied"))
                .toArray(String[]::new))) {
      gaps.forEach((table, statements) -> run(rig, table, statements.toArray(String[]::new)));
      assertThat(rig.gaps())
          .containsOnlyKeys(gaps.keySet())
          .allSatisfy((table, cause) -> assertThat(cause).contains("never sent"));

      run(rig, "dropped", CREATE, WRITE);
      run(rig, "emptied", CREATE, WRITE);
      assertThat(rig.drain()).containsExactly("dropped >11|x", "emptied >11|x");
      run(rig, "dropped", "DROP TABLE @_1");
      run(rig, "emptied", DETACH + "TRUNCATE @_1;" + ATTACH);
      for (String table : List.of("dropped", "emptied")) {
        assertThatThrownBy(() -> rig.confirm(table)).hasMessageContaining("removed or emptied");
      }
    }
  }

  @Test
  void withoutAPrimaryKeyANewPartitionIsAGapButCanBeUpdated() {
    try (CaptureRig rig = new CaptureRig()) {
      run(
          rig,
          "t",
          TABLE.replace("PRIMARY KEY", "UNIQUE"),
          "ALTER TABLE @_0 REPLICA IDENTITY FULL");
      rig.prepare("t");
      run(rig, "t", CREATE, WRITE, "UPDATE @ SET v = 'y'");
      assertThat(rig.gaps()).containsOnlyKeys("t");
    }
  }

  @Test
  void anAdministratorsPublicationTakesThemInEvenIfTheirCommitWaitsForAStandby()
      throws IOException {
    try (PostgresServer server =
        PostgresServer.start(
            Map.of("synchronous_standby_names", "absent", "synchronous_commit", "local"))) {
      Database owner = server.newDatabase();
      Database admin = owner.withLogin("postgres", "");
      admin.execute("CREATE ROLE reader LOGIN REPLICATION PASSWORD 'reader'");
      owner.execute(TABLE.replace("@", "t"), "GRANT SELECT ON t TO reader");
      try (CaptureRig rig = new CaptureRig(owner.withLogin("reader", "reader"), Map.of())) {
        admin.execute("CREATE PUBLICATION " + rig.slot);
        admin.execute(rig.problems("t").replaceFirst(".*run ", ""));
        rig.prepare("t");
        rig.open();
        CompletableFuture<Void> commit =
            CompletableFuture.runAsync(
                () ->
                    owner.execute(
                        "SET synchronous_commit = on;" + (CREATE + WRITE).replace("@", "t")));
        String waiting = " FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
        await()
            .atMost(Duration.ofMinutes(1))
            .until(() -> admin.number("SELECT count(*)" + waiting) == 1);
        await()
            .atMost(Duration.ofMinutes(1))
            .until(
                () -> {
                  // The stream holds the row back, and still returns to its caller.
                  assertThat(rig.stream.next(Duration.ZERO) instanceof Change.Row).isFalse();
                  return admin.number(
                          "SELECT count(*) FROM pg_stat_activity WHERE usename = 'reader' AND query LIKE '%pg_current_snapshot%'")
                      == 1;
                });
        admin.column("SELECT pg_cancel_backend(pid)" + waiting);
        commit.join();

        assertThat(rig.drain()).containsExactly("t >11|x");
        rig.confirm("t");
        assertThat(rig.problems("t")).isEmpty();
      }
    }
  }

  private static CaptureRig rig(String... tables) {
    CaptureRig rig =
        new CaptureRig(
            Stream.of(tables).map(table -> TABLE.replace("@", table)).toArray(String[]::new));
    rig.prepare(tables);
    rig.open();
    return rig;
  }

  /** Each text is one transaction. */
  private static void run(CaptureRig rig, String table, String... statements) {
    Stream.of(statements).forEach(sql -> rig.database.execute(sql.replace("@", table)));
  }
}
