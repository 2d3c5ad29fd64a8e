package io.tableferry.worker.contract;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;
import java.util.concurrent.CompletableFuture;

/**
 * Runs a steady mix of transactions on a PostgreSQL source, until closed. Tables a and b have the
 * columns n, v and note. No transaction changes the sum of v over both tables.
 */
final class Traffic implements AutoCloseable {
  private final CompletableFuture<Void> writer;
  private volatile boolean closed;

  Traffic(Scenario it, int rows) {
    writer = CompletableFuture.runAsync(() -> write(it, rows), task -> new Thread(task).start());
  }

  private void write(Scenario it, int rows) {
    Random random = new Random(7);
    try (Connection connection = it.source.database().connect();
        Statement statement = connection.createStatement()) {
      for (int fresh = rows + 1; !closed; fresh++) {
        boolean forth = random.nextBoolean();
        String one = it.inSource(forth ? "a" : "b");
        String other = it.inSource(forth ? "b" : "a");
        String any =
            "(SELECT coalesce(min(n) FILTER (WHERE n >= "
                + random.nextInt(fresh)
                + "), min(n)) FROM %s)";
        String some = any.formatted(one);
        statement.execute(
            switch (random.nextInt(6)) {
              case 0 ->
                  "UPDATE %s SET v = v - 7 WHERE n = %s; INSERT INTO %s VALUES (%d, 7, 'new')"
                      .formatted(one, some, other, fresh);
              case 1 ->
                  "WITH gone AS (DELETE FROM %s WHERE n = %s RETURNING v) UPDATE %s SET v = v + (SELECT v FROM gone) WHERE n = %s"
                      .formatted(one, some, other, any.formatted(other));
              case 2 -> "UPDATE %s SET n = %d WHERE n = %s".formatted(one, fresh, some);
              case 3 -> "UPDATE %s SET note = 'é%d' WHERE n = %s".formatted(one, fresh, some);
              default ->
                  "UPDATE %s SET v = v - %d WHERE n = %s; UPDATE %s SET v = v + %2$d WHERE n = %s"
                      .formatted(one, 1 + random.nextInt(99), some, other, any.formatted(other));
            });
        Thread.sleep(15);
      }
    } catch (SQLException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    closed = true;
    writer.join();
  }
}
