package io.tableferry.worker.engine.postgres;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.cdc.Change;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.support.jdbc.Session;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** All that comes before a stream: problems, the bookmark, and gaps. */
class PostgresCaptureTest {
  @Test
  void problemsNameTheirStatementsAndNothingIsPublished() {
    try (CaptureRig rig =
        new CaptureRig(
            "CREATE TABLE fine (id int PRIMARY KEY)",
            "CREATE TABLE bare (id int NOT NULL UNIQUE)",
            "CREATE TABLE late (id int PRIMARY KEY DEFERRABLE); ALTER TABLE late REPLICA IDENTITY FULL",
            "CREATE UNLOGGED TABLE fast (id int PRIMARY KEY)",
            "CREATE TABLE made (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (2 * id) STORED)",
            "CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child () INHERITS (parent)",
            "CREATE TABLE hidden (id int PRIMARY KEY); ALTER TABLE hidden ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
            "CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE part PARTITION OF parts DEFAULT; ALTER TABLE part REPLICA IDENTITY NOTHING")) {
      assertThat(rig.problems("fine")).isEmpty();
      assertThat(rig.problems("bare"))
          .contains("ALTER TABLE \"public\".\"bare\" REPLICA IDENTITY FULL;");
      assertThat(rig.problems("late")).contains("deferrable");
      assertThat(rig.problems("fast")).contains("SET LOGGED;");
      assertThat(rig.problems("made")).contains("column twice is generated");
      assertThat(rig.problems("parent")).isEmpty();
      assertThat(rig.problems("hidden")).contains("BYPASSRLS;");
      assertThat(rig.problems("parts")).contains("\"part\" REPLICA IDENTITY");
      assertThat(rig.capture.warnings())
          .singleElement()
          .asString()
          .contains("max_slot_wal_keep_size");

      assertThatThrownBy(() -> rig.prepare("fine", "bare"))
          .hasMessageContaining("replica identity");
      assertThat(rig.holdings()).isEmpty();
    }
  }

  @Test
  void aLoginThatOwnsNothingCapturesOnceThePrintedStatementsHaveRun() {
    Database owner = PostgresServer.shared().newDatabase();
    Database admin = owner.withLogin("postgres", "");
    admin.execute("CREATE ROLE capture_reader LOGIN PASSWORD 'reader'");
    owner.execute("CREATE TABLE t (id int PRIMARY KEY)", "GRANT SELECT ON t TO capture_reader");
    try (CaptureRig rig = new CaptureRig(owner.withLogin("capture_reader", "reader"), Map.of())) {
      for (String expected : List.of("REPLICATION", "CREATE PUBLICATION", "ADD TABLE")) {
        String problem =
            rig.capture.problems().stream().findFirst().orElseGet(() -> rig.problems("t"));
        assertThat(problem).contains(expected);
        admin.execute(problem.replaceFirst(".*[Rr]un ", ""));
      }
      assertThat(rig.problems("t")).isEmpty();
      rig.prepare("t");
      rig.open();
      owner.execute("INSERT INTO t VALUES (1)");

      assertThat(rig.drain()).containsExactly("t >1");
      assertThat(rig.holdings()).containsExactly("replication slot " + rig.slot);
    }
  }

  @Test
  void theServersSettingsAreProblemsAndAnInvalidatedSlotIsAGap() throws IOException {
    try (PostgresServer server =
            PostgresServer.start(
                Map.of(
                    "wal_level", "replica", "max_replication_slots", "0", "max_wal_senders", "0"));
        CaptureRig rig = new CaptureRig(server.newDatabase(), Map.of())) {
      assertThat(String.join("\n", rig.capture.problems()))
          .contains(
              "SET wal_level = logical;",
              "SET max_replication_slots = 4;",
              "SET max_wal_senders = 4;");
    }
    try (PostgresServer server = PostgresServer.start(Map.of("max_slot_wal_keep_size", "0"));
        CaptureRig rig =
            new CaptureRig(server.newDatabase(), Map.of(), "CREATE TABLE t (id int PRIMARY KEY)")) {
      rig.prepare("t");
      rig.superuser()
          .execute(
              "SELECT pg_switch_wal()",
              "INSERT INTO t VALUES (1)",
              "SELECT pg_switch_wal()",
              "CHECKPOINT");
      assertThat(rig.gaps().get("t")).contains("invalidated");

      rig.prepare("t");
      assertThat(rig.gaps()).isEmpty();
    }
  }

  @Test
  void aTableJoinsOnlyOnceItsWritersHaveEnded() throws SQLException {
    try (CaptureRig rig =
            new CaptureRig(
                "CREATE TABLE a (id int PRIMARY KEY)", "CREATE TABLE b (id int PRIMARY KEY)");
        Connection writer = rig.database.connect();
        Statement statement = writer.createStatement()) {
      String blocker =
          "process "
              + Session.all(statement.executeQuery("SELECT pg_backend_pid()"), row -> row.getInt(1))
                  .get(0)
              + " of role ferry";
      statement.execute("BEGIN; INSERT INTO b VALUES (1)");
      assertThatThrownBy(() -> prepareAtOnce(rig, "a")).hasMessageContaining(blocker);
      statement.execute("COMMIT");
      rig.prepare("a");

      statement.execute("BEGIN; INSERT INTO b VALUES (2)");
      rig.prepare("a");
      assertThatThrownBy(() -> prepareAtOnce(rig, "b"))
          .hasMessageContaining(blocker)
          .isInstanceOfSatisfying(
              MigrationException.class, e -> assertThat(e.reason().isTransient()).isTrue());
      statement.execute("COMMIT");
      rig.prepare("b");
      statement.execute("INSERT INTO b VALUES (3)");
      rig.open();
      assertThat(rig.drain()).containsExactly("b >3");

      String capture = rig.bookmarks.get(CaptureRig.table("b")).capture();
      rig.tables.clear();
      rig.prepare("b");
      assertThat(rig.bookmarks.get(CaptureRig.table("b")).capture()).isEqualTo(capture);
      assertThat(rig.database.column("SELECT tablename FROM pg_publication_tables"))
          .containsExactly("b");
    }
  }

  @Test
  void newLabelsAreFoundInValuesAndArraysAndAreAGapElsewhere() {
    try (CaptureRig rig =
        new CaptureRig(
            "CREATE TYPE mood AS ENUM ('a'); CREATE DOMAIN moods AS mood[]; CREATE TYPE pair AS (m mood)",
            "CREATE TABLE t (id int PRIMARY KEY, one mood, many moods, other text[])",
            "CREATE TABLE deep (id int PRIMARY KEY, p pair)")) {
      rig.prepare("t", "deep");
      rig.open();
      List<String> odd = List.of("", "NULL", "{x, \"y\"}\\");
      odd.forEach(label -> rig.database.execute("ALTER TYPE mood ADD VALUE '" + label + "'"));
      rig.database.execute(
          "INSERT INTO t VALUES (1, 'NULL', ARRAY[enum_range(NULL::mood), enum_range(NULL::mood)], '{b}'), (2, NULL, '[0:1]={a,NULL}', NULL)");
      List<List<Change.Label>> used =
          Stream.generate(() -> rig.stream.next(Duration.ofSeconds(60)))
              .filter(change -> !(change instanceof Change.Commit))
              .limit(2)
              .map(change -> ((Change.Row) change).labels())
              .toList();
      assertThat(used.get(0))
          .extracting(label -> label.column() + ":" + label.text())
          .containsExactlyInAnyOrder(
              "one:NULL", "many:a", "many:", "many:NULL", "many:" + odd.get(2));
      assertThat(used.get(1)).containsExactly(new Change.Label("many", "a"));
      assertThat(rig.gaps()).containsOnlyKeys("deep");

      TableName t = CaptureRig.table("t");
      StartOffset first = rig.bookmarks.get(t);
      rig.bookmarks.put(
          t,
          new StartOffset(
              first.position(),
              rig.silentChanges().confirm(t, first, Set.copyOf(used.get(0)), List.of())));
      assertThat(rig.gaps()).containsOnlyKeys("deep");
      rig.database.execute("ALTER TYPE mood RENAME VALUE '' TO 'b'");
      assertThat(rig.gaps()).containsOnlyKeys("deep", "t");
      assertThatThrownBy(
              () -> rig.silentChanges().confirm(t, first, Set.copyOf(used.get(0)), List.of()))
          .hasMessageContaining("column many was renamed");
    }
  }

  private static void prepareAtOnce(CaptureRig rig, String table) {
    try (ChangeCapture impatient = rig.source.capture(rig.name, Duration.ZERO)) {
      impatient.prepare(List.of(rig.captured(CaptureRig.table(table))), rig.tables.keySet());
    }
  }

  @Test
  void whatChangesRowsWithoutEventsIsAGapAndUpkeepIsNot() {
    Map<String, String> gaps =
        Map.of(
            "remade",
            "DROP TABLE @; CREATE TABLE @ (id int PRIMARY KEY, n int)",
            "renamed",
            "ALTER TABLE @ RENAME TO elsewhere",
            "returned",
            "ALTER PUBLICATION # DROP TABLE @; ALTER PUBLICATION # ADD TABLE @",
            "filtered",
            "ALTER PUBLICATION # DROP TABLE @; ALTER PUBLICATION # ADD TABLE @ WHERE (id > 0)",
            "rewritten",
            "ALTER TABLE @ ALTER n TYPE int USING n + 1",
            "blanked",
            "ALTER TABLE @ DROP n, ADD n int",
            "relabelled",
            "ALTER TYPE mood RENAME VALUE 'a' TO 'b'",
            "reshaped",
            "ALTER TYPE pair ADD ATTRIBUTE m int");
    Map<String, String> upkeep =
        Map.of(
            "vacuumed",
            "VACUUM FULL FREEZE ANALYZE @",
            "emptied",
            "TRUNCATE @",
            "tightened",
            "ALTER TABLE @ ALTER n SET NOT NULL, ADD more text",
            "extended",
            "ALTER TYPE size ADD VALUE 'b' BEFORE 'a'",
            "inherited",
            "CREATE TABLE child () INHERITS (@)",
            "granted",
            "GRANT SELECT ON @ TO PUBLIC");
    Map<String, String> all = new HashMap<>(gaps);
    all.putAll(upkeep);
    try (CaptureRig rig =
        new CaptureRig(
            all.keySet().stream()
                .map(table -> "CREATE TABLE " + table + " (id int PRIMARY KEY, n int)")
                .collect(joining(";")),
            "CREATE TYPE mood AS ENUM ('a'); CREATE DOMAIN moods AS mood[]; ALTER TABLE relabelled ADD m moods",
            "CREATE TYPE size AS ENUM ('a'); ALTER TABLE extended ADD s size",
            "CREATE TYPE pair AS (n int); ALTER TABLE reshaped ADD p pair",
            "CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE part PARTITION OF parts DEFAULT")) {
      rig.prepare(all.keySet().toArray(String[]::new));
      all.forEach(
          (table, sql) -> rig.database.execute(sql.replace("@", table).replace("#", rig.slot)));
      assertThat(rig.gaps()).containsOnlyKeys(gaps.keySet());

      rig.bookmarks.clear();
      rig.prepare("filtered", "parts");
      assertThat(rig.gaps()).isEmpty();
      rig.database.execute(
          "ALTER TABLE parts DETACH PARTITION part; ALTER TABLE parts ATTACH PARTITION part DEFAULT");
      assertThat(rig.gaps()).containsOnlyKeys("parts");
      rig.database.execute("ALTER PUBLICATION " + rig.slot + " SET (publish = 'insert')");
      assertThat(rig.gaps().get("filtered")).contains("publication was altered");

      // What could not be decoded while there was no publication is not in a later bookmark's way.
      rig.database.execute("DROP PUBLICATION " + rig.slot, "INSERT INTO filtered VALUES (1)");
      rig.bookmarks.clear();
      rig.tables.clear();
      rig.prepare("filtered");
      rig.open();
      rig.database.execute("INSERT INTO filtered VALUES (2)");
      assertThat(rig.drain()).containsExactly("filtered >2|∅");
      rig.closeStream();

      StartOffset now = rig.bookmarks.get(CaptureRig.table("filtered"));
      assertThat(
              rig.capture
                  .gaps(
                      Map.of(
                          CaptureRig.table("filtered"),
                          new StartOffset(LogPositions.of(1L << 50), now.capture())))
                  .values())
          .containsExactly(PostgresSlot.RESTORED);

      rig.database.execute("SELECT pg_drop_replication_slot('" + rig.slot + "')");
      assertThat(rig.gaps().get("filtered")).contains("is gone");
      assertThatThrownBy(rig::open)
          .isInstanceOfSatisfying(
              MigrationException.class, e -> assertThat(e.reason()).isEqualTo(Reason.ChangesLost));
      rig.prepare("granted");
      assertThat(rig.gaps()).containsOnlyKeys("filtered");
    }
  }
}
