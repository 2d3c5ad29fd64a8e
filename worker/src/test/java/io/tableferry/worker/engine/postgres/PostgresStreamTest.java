package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.testkit.Certificates;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.cdc.ChangeStream;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class PostgresStreamTest {
  private static final String LARGE = "x".repeat(50_000);

  @Test
  void keysLargeValuesAndPartitionsChangeAsTheyDidInTheSource() {
    String odd = "\"a.b, \"\"(c*\".\"t.[1], \"\"$'\\\"";
    try (CaptureRig rig =
        new CaptureRig(
            "CREATE TABLE page (id int PRIMARY KEY, hits int, body text STORAGE EXTERNAL)",
            "CREATE TABLE whole (LIKE page INCLUDING ALL); ALTER TABLE whole REPLICA IDENTITY FULL",
            "CREATE TABLE coded (code text NOT NULL CONSTRAINT code UNIQUE, id int PRIMARY KEY); ALTER TABLE coded REPLICA IDENTITY USING INDEX code",
            "CREATE TABLE parts (LIKE page INCLUDING ALL) PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (10)",
            "CREATE TABLE high (body text, hits int, id int NOT NULL); ALTER TABLE parts ATTACH PARTITION high DEFAULT",
            "CREATE TABLE other (n int)",
            "CREATE TABLE long_key (id text PRIMARY KEY, hits int); ALTER TABLE long_key ALTER id SET STORAGE EXTERNAL",
            "CREATE SCHEMA \"a.b, \"\"(c*\"",
            "CREATE TABLE " + odd + " (\"\"\"k\"\"\" int PRIMARY KEY, v int, \"V\" int)")) {
      assertThat(rig.capture.problems()).isEmpty();
      rig.prepare("page", "whole", "coded", "parts", "long_key");
      rig.prepare(List.of(new TableName("a.b, \"(c*", "t.[1], \"$'\\")));
      rig.open();

      for (String table : List.of("page", "whole")) {
        rig.database.execute(
            "INSERT INTO %1$s VALUES (1, 0, repeat('x', 50000)); UPDATE %1$s SET hits = 1; UPDATE %1$s SET id = 2; UPDATE %1$s SET body = NULL; DELETE FROM %1$s"
                .formatted(table));
      }
      assertThat(rig.drain())
          .map(told -> told.replace(LARGE, "large"))
          .containsExactly(
              "page >1|0|large",
              "page >1|1|∅ keeps {2}",
              "page 1|∅|∅>2|1|∅ keeps {2}",
              "page >2|1|∅",
              "page 2|∅|∅>",
              "whole >1|0|large",
              "whole 1|∅|∅>1|1|large",
              "whole 1|∅|∅>2|1|large",
              "whole 2|∅|∅>2|1|∅",
              "whole 2|∅|∅>");

      rig.database.execute(
          "INSERT INTO coded VALUES ('a', 1); UPDATE coded SET id = 2; UPDATE coded SET code = 'b'",
          "BEGIN; INSERT INTO page VALUES (7); ROLLBACK",
          "SELECT pg_logical_emit_message(true, 'another', 'x'), pg_logical_emit_message(false, 'another', 'x')",
          "INSERT INTO " + odd + " VALUES (1, 2, 3)",
          "INSERT INTO parts VALUES (1, 0, repeat('x', 50000)); UPDATE parts SET id = 11",
          "TRUNCATE parts, other, page",
          "TRUNCATE low");
      assertThat(rig.drain())
          .map(told -> told.replace(LARGE, "large"))
          .containsExactly(
              "coded >a|1",
              "coded >a|2",
              "coded a|∅>b|2",
              "t.[1], \"$'\\ >1|2|3",
              "parts >1|0|large",
              "parts 1|∅|∅>",
              "parts >11|0|large",
              "page truncated",
              "parts truncated",
              "parts ChangesLost");

      // The key is stored out of line, so an update that keeps it has it only in the old row.
      rig.database.execute(
          "INSERT INTO long_key VALUES (repeat('k', 2500), 0); UPDATE long_key SET hits = 1");
      assertThat(rig.drain())
          .map(told -> told.replace("k".repeat(2500), "key"))
          .containsExactly("long_key >key|0", "long_key key|∅>key|1");

      // A change that another replication tool has made comes after an Origin message.
      rig.superuser()
          .execute(
              "SELECT pg_replication_origin_create('%s')".formatted(rig.slot),
              "SELECT pg_replication_origin_session_setup('%s')".formatted(rig.slot),
              "INSERT INTO coded VALUES ('from afar', 9)",
              "SELECT pg_replication_origin_session_reset()",
              "SELECT pg_replication_origin_drop('%s')".formatted(rig.slot),
              "DELETE FROM coded WHERE id = 9");
      assertThat(rig.drain()).containsExactly("coded >from afar|9", "coded from afar|∅>");

      rig.database.execute(
          "ALTER TABLE page ADD extra int; INSERT INTO page VALUES (1, 2, 'a', 4)",
          "ALTER TABLE page ALTER hits TYPE bigint; UPDATE page SET hits = 3",
          "ALTER TABLE coded REPLICA IDENTITY DEFAULT; UPDATE coded SET code = 'c'",
          "INSERT INTO whole VALUES (5)");
      assertThat(rig.drain())
          .containsExactly(
              "page >1|2|a", "page SchemaChanged", "coded ChangesLost", "whole >5|∅|∅");
    }
  }

  @Test
  void onlyAnAcknowledgementMovesTheSlotAndReplaysAreAlike() throws SQLException {
    try (CaptureRig rig =
        new CaptureRig("CREATE TABLE t (id int PRIMARY KEY)", "CREATE TABLE busy (n int)")) {
      rig.superuser()
          .execute(
              "ALTER ROLE ferry IN DATABASE %s SET wal_sender_timeout = '3s'"
                  .formatted(rig.database.column("SELECT current_database()").get(0)));
      rig.prepare("t");
      long confirmed = rig.confirmed();
      try (Connection late = rig.database.connect();
          Statement statement = late.createStatement()) {
        statement.execute("BEGIN; INSERT INTO t VALUES (1)");
        rig.database.execute("INSERT INTO t VALUES (2)");
        statement.execute("COMMIT");
      }
      rig.open();
      assertThat(rig.drain()).containsExactly("t >2", "t >1");
      List<LogPosition> first = List.copyOf(rig.commits);
      assertThat(first).isSorted().doesNotHaveDuplicates();

      // More than is read ahead, and left unread for longer than the server waits for a word.
      rig.database.execute("INSERT INTO t SELECT generate_series(3, 10002)", "SELECT pg_sleep(4)");
      assertThat(rig.drain()).hasSize(10_000);
      assertThat(rig.confirmed()).isEqualTo(confirmed);

      // A successor ends this stream.
      ChangeStream earlier = rig.stream;
      rig.stream = null;
      rig.commits.clear();
      rig.open();
      assertThatThrownBy(() -> earlier.next(Duration.ofSeconds(30)))
          .isInstanceOfSatisfying(
              MigrationException.class, e -> assertThat(e.reason().isTransient()).isTrue());
      earlier.close();
      assertThat(rig.drain()).hasSize(10_002);
      assertThat(rig.commits).startsWith(first.toArray(LogPosition[]::new));

      rig.database.execute("INSERT INTO busy SELECT generate_series(1, 1000)");
      assertThat(rig.drain()).isEmpty();
      rig.stream.acknowledge(rig.last());
      rig.stream.close();
      assertThat(rig.confirmed()).isEqualTo(LogPositions.lsn(rig.last()));

      rig.database.execute("INSERT INTO t VALUES (0)");
      LogPosition applied = rig.last();
      rig.open(applied);
      assertThat(rig.drain()).containsExactly("t >0");

      // No commit is at this place, as when the log was written anew after a restore.
      rig.open(LogPositions.of(LogPositions.lsn(applied) + 8));
      assertThat(rig.drain()).contains("t ChangesLost");

      LogPosition mark = rig.capture.head().position();
      rig.open(mark);
      assertThat(rig.drain()).isEmpty();
      rig.open(LogPositions.of(LogPositions.lsn(mark) + 8));
      assertThat(rig.drain()).contains("t ChangesLost");

      assertThatThrownBy(rig::open).hasMessageContaining("moved past changes");
      assertThat(rig.holdings())
          .containsExactly("replication slot " + rig.slot, "publication " + rig.slot);
      rig.open(applied);
      rig.release();
      assertThat(rig.holdings()).isEmpty();
    }
  }

  @Test
  void aStreamWhoseEndAProxyHidesFails() throws IOException {
    Database database = PostgresServer.shared().newDatabase();
    AtomicReference<FaultProxy.Line> replication = new AtomicReference<>();
    CountDownLatch done = new CountDownLatch(1);
    try (FaultProxy proxy = new FaultProxy(database);
        CaptureRig rig =
            new CaptureRig(
                database.withUrl(proxy.url()), Map.of(), "CREATE TABLE t (id int PRIMARY KEY)")) {
      rig.prepare("t");
      proxy.tap(
          passage -> {
            if (passage.mentions("START_REPLICATION")) {
              replication.set(passage.line());
            }
          });
      rig.open();
      assertThat(rig.drain()).isEmpty();
      proxy.tap(
          passage -> {
            if (passage.line().equals(replication.get())) {
              done.await();
            }
          });
      database.execute(
          "SELECT pg_terminate_backend(active_pid, 10000) FROM pg_replication_slots WHERE slot_name = '"
              + rig.slot
              + "'");

      assertThatThrownBy(rig::drain).hasMessageContaining("has ended the replication stream");
    } finally {
      done.countDown();
    }
  }

  @Test
  void everyConnectionVerifiesTheServerAsACopyDoes() throws IOException {
    try (PostgresServer server = PostgresServer.startWithTls();
        CaptureRig rig =
            new CaptureRig(
                server.newDatabase(),
                Map.of("ca.crt", Certificates.shared().pem()),
                "CREATE TABLE t (id int PRIMARY KEY)")) {
      rig.prepare("t");
      rig.open();
      rig.database.execute("INSERT INTO t VALUES (1)");

      assertThat(rig.drain()).containsExactly("t >1");
      assertThat(
              rig.superuser()
                  .column(
                      "SELECT DISTINCT application_name || ' ' || ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = 'ferry' AND application_name !~ 'JDBC'"))
          .containsExactly("tableferry true");

      // A refused replication connection is reported with its own reason.
      rig.closeStream();
      rig.superuser().execute("ALTER ROLE ferry NOREPLICATION");
      assertThatThrownBy(
              () -> {
                rig.open();
                rig.drain();
              })
          .isInstanceOfSatisfying(
              MigrationException.class,
              e -> assertThat(e.reason()).isEqualTo(Reason.PermissionDenied));
      rig.superuser().execute("ALTER ROLE ferry REPLICATION");
    }
  }
}
