package io.tableferry.worker.sync;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.spi.Engines;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.cdc.ReplicationSlots;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;

/**
 * Keeps CDC from making the application's writes to the source fail. The guard has its own thread
 * and source connection, so no load, batch or target outage delays it.
 */
public final class CaptureGuard implements AutoCloseable {
  private static final Duration PAUSE = Duration.ofMillis(500);
  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(2);

  /** Long, so that repeated logins with a wrong password do not lock the account. */
  private static final Duration PAUSE_AFTER_REFUSAL = Duration.ofMinutes(5);

  private static final Duration LAST_CHECK_TIMEOUT = Duration.ofSeconds(5);

  private final CountDownLatch closing = new CountDownLatch(1);
  private final Thread thread;

  public CaptureGuard(Migration migration, Secrets secrets, Consumer<String> notes) {
    thread = new Thread(() -> run(migration, secrets, notes), "capture-guard");
    thread.setDaemon(true);
    thread.start();
  }

  private void run(Migration migration, Secrets secrets, Consumer<String> notes) {
    Duration pause = Duration.ZERO;
    do {
      try (Source source = Engines.source(migration, secrets)) {
        ReplicationSlots slots = source.replicationSlots().orElseThrow();
        do {
          slots.unblockWriters().forEach(notes);
        } while (!closesWithin(PAUSE));
        slots.unblockWriters().forEach(notes);
      } catch (MigrationException e) {
        // Not reported here: the run's steps get the same source error, and report it.
        pause = e.reason().isTransient() ? PAUSE_AFTER_FAILURE : PAUSE_AFTER_REFUSAL;
      }
    } while (!closesWithin(pause));
  }

  private boolean closesWithin(Duration pause) {
    return Uninterruptibles.awaitUninterruptibly(closing, pause);
  }

  /** Waits for one last check, because no other worker may check after this one. */
  @Override
  public void close() {
    closing.countDown();
    Uninterruptibles.joinUninterruptibly(thread, LAST_CHECK_TIMEOUT);
  }
}
