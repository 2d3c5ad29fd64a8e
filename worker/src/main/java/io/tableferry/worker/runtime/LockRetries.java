package io.tableferry.worker.runtime;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import java.time.Duration;

/**
 * Repeats one transaction for as long as other sessions' locks block it. Repeating the whole step
 * would verify its tables again.
 */
public final class LockRetries {
  private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);
  private static final Duration TICK = Duration.ofMillis(100);

  /**
   * A factor: the pause is at least this many times as long as the failed try, which may have kept
   * the application waiting.
   */
  private static final int PAUSE_PER_TRY = 3;

  private LockRetries() {}

  /**
   * Runs the transaction until a try gets its locks.
   *
   * @param reconnect runs before each further try, since a rollback closes the connection
   */
  public static void run(StepContext context, Runnable transaction, Runnable reconnect) {
    for (Duration least = FIRST_PAUSE;
        ;
        least = Comparators.min(least.multipliedBy(2), LONGEST_PAUSE)) {
      Stopwatch trying = Stopwatch.createStarted();
      try {
        transaction.run();
        return;
      } catch (MigrationException e) {
        if (e.reason() != Reason.Blocked) {
          throw e;
        }
        Duration pause = Comparators.max(least, trying.elapsed().multipliedBy(PAUSE_PER_TRY));
        context.listener().waiting(new Failure(e.reason(), "Waiting: " + e.getMessage()), pause);
        sleep(context, pause);
      }
      reconnect.run();
    }
  }

  private static void sleep(StepContext context, Duration pause) {
    for (Stopwatch slept = Stopwatch.createStarted(); slept.elapsed().compareTo(pause) < 0; ) {
      context.requireNotStopped();
      Uninterruptibles.sleepUninterruptibly(TICK);
    }
  }
}
