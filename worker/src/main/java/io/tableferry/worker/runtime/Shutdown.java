package io.tableferry.worker.runtime;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;

/** Delays the exit on SIGTERM or Ctrl-C, while a step has a snapshot to remove from the source. */
public final class Shutdown implements AutoCloseable {
  /** Less than the 30 s that Kubernetes gives a pod. */
  private static final Duration GRACE = Duration.ofSeconds(20);

  private static volatile boolean begun;

  private final CountDownLatch done = new CountDownLatch(1);
  private final Hook hook = hook(this::await);

  private Shutdown() {}

  /** A shutdown hook, which is removed when this is closed. */
  public interface Hook extends AutoCloseable {
    @Override
    void close();
  }

  /** Delays the end of the process until the result is closed. */
  public static Shutdown delay() {
    return new Shutdown();
  }

  /** Throws if the process is ending already. */
  public static Hook hook(Runnable action) {
    Thread thread = new Thread(action);
    try {
      Runtime.getRuntime().addShutdownHook(thread);
    } catch (IllegalStateException e) {
      throw stopped();
    }
    return () -> {
      try {
        Runtime.getRuntime().removeShutdownHook(thread);
      } catch (IllegalStateException e) {
        // The hook is already running, so it cannot be removed.
      }
    };
  }

  static boolean begun() {
    return begun;
  }

  public static void check() {
    if (begun) {
      throw stopped();
    }
  }

  public static MigrationException stopped() {
    return new MigrationException(Reason.WorkerLost, "the worker was stopped.");
  }

  private void await() {
    begun = true;
    if (!Uninterruptibles.awaitUninterruptibly(done, GRACE)) {
      System.err.println(
          "Stopped before a snapshot of the source was released. The next run removes it.");
    }
  }

  @Override
  public void close() {
    done.countDown();
    hook.close();
  }
}
