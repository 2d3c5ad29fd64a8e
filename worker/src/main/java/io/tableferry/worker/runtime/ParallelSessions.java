package io.tableferry.worker.runtime;

import com.google.common.base.Stopwatch;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;

/**
 * Shares a task's work among threads, each with its own source and target.
 *
 * <p>A thread ends at its first error. If that error may pass, another thread takes its item. So
 * fewer threads go on if a server refuses more connections, or if their rows do not fit in memory
 * together. If all threads end, items are left undone, and the caller must do them by itself.
 */
public final class ParallelSessions {
  private static final Duration MAX_IDLE = Duration.ofMinutes(1);

  private final StepContext context;
  private final StepRunner runner;

  /** An error that the same work would meet again. */
  public record Failed<T>(T item, MigrationException error) {}

  /** The context's listener must accept notes from several threads. */
  public ParallelSessions(StepContext context, StepRunner runner) {
    this.context = context;
    this.runner = runner;
  }

  public <T> List<Failed<T>> run(int threads, List<T> items, BiConsumer<StepContext, T> work) {
    return run(threads, items, work, (one, other) -> false, () -> {});
  }

  /**
   * Begins the items in their order, and waits for all threads.
   *
   * @param conflict whether two items must not run at the same time
   * @param meanwhile runs every second, on the caller's thread
   */
  public <T> List<Failed<T>> run(
      int threads,
      List<T> items,
      BiConsumer<StepContext, T> work,
      BiPredicate<T, T> conflict,
      Runnable meanwhile) {
    if (items.isEmpty()) {
      return List.of();
    }
    Stopwatch idle = Stopwatch.createStarted();
    Items<T> queue = new Items<>(items, conflict);
    List<Failed<T>> failed = Collections.synchronizedList(new ArrayList<>());
    ExecutorService pool = Executors.newCachedThreadPool();
    try {
      for (int thread = 0; thread < Math.min(threads, items.size()); thread++) {
        pool.execute(() -> runThread(queue, work, failed));
      }
      pool.shutdown();
      await(pool, meanwhile);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      pool.shutdownNow();
    }
    context.requireNotStopped();
    if (idle.elapsed().compareTo(MAX_IDLE) > 0) {
      context.target().close(); // a gateway may have dropped the idle connection
    }
    return List.copyOf(failed);
  }

  /** If {@code meanwhile} fails, the threads end first, or a retry would run beside them. */
  static void await(ExecutorService pool, Runnable meanwhile) throws InterruptedException {
    try {
      while (!pool.awaitTermination(1, TimeUnit.SECONDS)) {
        meanwhile.run();
      }
    } catch (RuntimeException e) {
      pool.shutdownNow();
      pool.awaitTermination(Long.MAX_VALUE, TimeUnit.SECONDS);
      throw e;
    }
  }

  private <T> void runThread(
      Items<T> queue, BiConsumer<StepContext, T> work, List<Failed<T>> failed) {
    try {
      runner.beside(
          context,
          own -> {
            for (Optional<T> next = queue.next(); next.isPresent(); next = queue.next()) {
              T item = next.get();
              boolean ended = false;
              try {
                own.requireNotStopped();
                work.accept(own, item);
                ended = true;
              } catch (MigrationException e) {
                ended = !e.reason().isTransient() && e.reason() != Reason.OutOfMemory;
                if (ended && e.reason().canConcernOneTable()) {
                  failed.add(new Failed<>(item, e));
                }
                throw e;
              } finally {
                queue.finish(item, ended);
              }
            }
          });
    } catch (MigrationException e) {
      // If the cause lasts, the caller meets it too, when it does what is left.
    }
  }

  private static final class Items<T> {
    private final List<T> waiting;
    private final List<T> running = new ArrayList<>();
    private final BiPredicate<T, T> conflict;

    Items(List<T> items, BiPredicate<T, T> conflict) {
      this.waiting = new ArrayList<>(items);
      this.conflict = conflict;
    }

    /** Waits until an item may begin. Empty when all have ended. */
    synchronized Optional<T> next() {
      while (!waiting.isEmpty() || !running.isEmpty()) {
        for (int index = 0; index < waiting.size(); index++) {
          T item = waiting.get(index);
          if (running.stream().noneMatch(other -> conflict.test(item, other))) {
            running.add(waiting.remove(index));
            return Optional.of(item);
          }
        }
        try {
          wait();
        } catch (InterruptedException e) {
          Thread.currentThread().interrupt();
          throw Shutdown.stopped();
        }
      }
      return Optional.empty();
    }

    synchronized void finish(T item, boolean ended) {
      running.remove(item);
      if (!ended) {
        waiting.add(0, item);
      }
      notifyAll();
    }
  }
}
