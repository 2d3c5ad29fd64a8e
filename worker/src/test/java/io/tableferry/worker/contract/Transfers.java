package io.tableferry.worker.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tableferry.testkit.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Moves money between accounts in different partitions, one transaction after another, until
 * closed.
 */
public final class Transfers implements AutoCloseable {
  private final AtomicLong done = new AtomicLong();
  private final CompletableFuture<Void> writer;
  private volatile boolean closed;

  /** The table has account numbers from 1 in column n, and balances in column v. */
  public Transfers(Database database, String table, int accounts) {
    writer =
        CompletableFuture.runAsync(
            () -> write(database, table, accounts), task -> new Thread(task).start());
    awaitMore();
  }

  /**
   * Money moves only from low to high account numbers, so the errors of an inconsistent copy cannot
   * cancel out.
   */
  private void write(Database database, String table, int accounts) {
    Random random = new Random(3);
    String update = "UPDATE %s SET v = v + %d WHERE n = %d";
    try (Connection connection = database.connect();
        Statement statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      while (!closed) {
        int amount = 1 + random.nextInt(9);
        statement.execute(update.formatted(table, -amount, 1 + random.nextInt(accounts / 4)));
        statement.execute(update.formatted(table, amount, accounts - random.nextInt(accounts / 4)));
        connection.commit();
        done.incrementAndGet();
        Thread.sleep(10);
      }
    } catch (SQLException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns once a whole transfer has begun and ended. */
  public void awaitMore() {
    long before = done.get();
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(10))
        .until(() -> done.get() > before + 1 || writer.isDone());
    assertThat(writer).isNotDone();
  }

  @Override
  public void close() {
    closed = true;
    writer.join();
  }
}
