package io.tableferry.worker.support.changetable;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.api.ConnectionType;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.ConnectionSpecs;
import io.tableferry.worker.engine.postgres.PostgresDialect;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.read.SelectedColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** On PostgreSQL, where a sequence can count the rows that the server sends. */
class ChangeTableCursorTest {
  private static final int ROWS = 400;
  private static final long PAGE_BYTES = 64 << 10;

  /** SQL Server logs an update of such rows like this: the old row lacks the large value. */
  @Test
  void smallRowsBetweenLargeOnesDoNotMakeTheServerSendRowsManyTimes() {
    Database database = PostgresServer.shared().newDatabase();
    database.execute(
        "CREATE SEQUENCE sent",
        "CREATE TABLE changes (lsn bytea, n int, body text, PRIMARY KEY (lsn, n))",
        "INSERT INTO changes SELECT '\\x01', n, repeat('x', n %% 2 * %d) FROM generate_series(1, %d) n"
            .formatted(PAGE_BYTES / 2, ROWS));
    ChangeTable table =
        new ChangeTable(
            new CapturedTable(new TableName("s", "t"), List.of(), List.of()),
            "changes",
            "",
            "00",
            new ChangeTable.Syntax(
                new Lsns(1), "lsn", List.of("n"), "1", "SELECT %s LIMIT %d", column -> "?"),
            List.of(
                new SelectedColumn(
                    "n + 0 * nextval('sent')",
                    (row, field, into) -> into.setLong(row.getLong(field))),
                new SelectedColumn(
                    "body", (row, field, into) -> into.setText(row.getString(field)))));
    List<Long> read = new ArrayList<>();
    try (Session session =
        new Session(
            ConnectionSpecs.withSecret(
                "db", ConnectionType.valueOf("PostgreSQL"), database.url(), "db"),
            (secret, key) -> Optional.ofNullable(database.secret().get(key)),
            new PostgresDialect(false))) {
      ChangeTableCursor cursor = new ChangeTableCursor(session, table);
      cursor.open("00", "01", PAGE_BYTES);
      while (cursor.hasNext()) {
        if (cursor.needsPage()) {
          cursor.readPage(PAGE_BYTES);
        }
        read.add(cursor.next().image().values().get(0).number());
      }
    }
    assertThat(read).isEqualTo(LongStream.rangeClosed(1, ROWS).boxed().toList());
    assertThat(database.number("SELECT last_value FROM sent")).isLessThan(3 * ROWS);
  }
}
