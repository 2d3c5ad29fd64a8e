package io.tableferry.e2e.chaos;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** A user of the target, who keeps reading the tables while they are migrated. */
final class TargetReader implements AutoCloseable {
  private static final Duration PAUSE = Duration.ofMillis(100);

  private final ShopTables shop;

  /** For each table, the states that were read, in order and without repeats. */
  private final Map<String, List<String>> seen = new LinkedHashMap<>();

  private final Thread thread = new Thread(this::watch, "reader");
  private volatile boolean closed;

  TargetReader(ShopTables shop) throws SQLException {
    this.shop = shop;
    ShopTables.TABLES.forEach(table -> seen.put(table, new CopyOnWriteArrayList<>()));
    if (shop.summaryBefore().isPresent()) {
      readAll();
    }
    thread.setDaemon(true);
    thread.start();
  }

  /** Checks that each table had its old rows, then its new rows, and never anything else. */
  void assertSawOnlyWholeTables() throws SQLException {
    close();
    readAll();
    seen.forEach(
        (table, states) -> {
          List<String> whole =
              Stream.concat(shop.summaryBefore().stream(), Stream.of(shop.summaryAfter(table)))
                  .toList();
          if (!states.equals(whole)) {
            throw new AssertionError(
                "A reader saw %s with the counts and sums %s, and not %s"
                    .formatted(table, states, whole));
          }
        });
  }

  private void watch() {
    while (!closed) {
      try (Connection connection = shop.target().connect()) {
        while (!closed && connection.isValid(0)) {
          Uninterruptibles.sleepUninterruptibly(PAUSE);
          for (String table : ShopTables.TABLES) {
            try {
              read(connection, table);
            } catch (SQLException e) {
              // The table does not exist yet, or the server is going down.
            }
          }
        }
      } catch (SQLException serverIsDown) {
        Uninterruptibles.sleepUninterruptibly(PAUSE);
      }
    }
  }

  private void readAll() throws SQLException {
    try (Connection connection = shop.target().connect()) {
      for (String table : ShopTables.TABLES) {
        read(connection, table);
      }
    }
  }

  private void read(Connection connection, String table) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(ShopTables.summaryQuery(table))) {
      row.next();
      String state = row.getLong(1) + " " + row.getLong(2);
      List<String> states = requireNonNull(seen.get(table));
      if (states.isEmpty() || !states.get(states.size() - 1).equals(state)) {
        states.add(state);
      }
    }
  }

  @Override
  public void close() {
    closed = true;
    Uninterruptibles.joinUninterruptibly(thread, Duration.ofMinutes(1));
  }
}
