package io.tableferry.worker.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;

class ParallelSessionsTest {
  @Test
  void noThreadOutlivesAFailureOfTheCaller() {
    ExecutorService pool = Executors.newCachedThreadPool();
    CountDownLatch failing = new CountDownLatch(1);
    pool.execute(
        () -> {
          // Like a statement in a driver, this ignores an interrupt.
          Uninterruptibles.awaitUninterruptibly(failing);
          Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(100));
        });
    pool.shutdown();
    Runnable meanwhile =
        () -> {
          failing.countDown();
          throw new IllegalStateException("the source is gone");
        };

    assertThatThrownBy(() -> ParallelSessions.await(pool, meanwhile))
        .hasMessage("the source is gone");
    assertThat(pool.isTerminated()).isTrue();
  }
}
