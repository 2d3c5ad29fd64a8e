package io.tableferry.worker.runtime;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import io.tableferry.worker.spi.Lockstep;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;

/** Runs tasks on a pool of threads. */
public final class Parallel {
  private Parallel() {}

  /**
   * Waits for all tasks, and returns their results in order. Throws the error of the first that
   * failed.
   */
  public static <R> List<R> all(int threadCount, List<Supplier<R>> work) {
    if (threadCount == 1 && Lockstep.isRunning()) {
      return work.stream().map(Supplier::get).toList(); // only this thread can wait for its turn
    }
    ExecutorService threads = Executors.newFixedThreadPool(threadCount);
    try {
      List<R> results = new ArrayList<>();
      for (Future<R> result :
          threads.invokeAll(work.stream().<Callable<R>>map(each -> each::get).toList())) {
        results.add(result.get());
      }
      return results;
    } catch (ExecutionException e) {
      Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
      throw new IllegalStateException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Shutdown.stopped();
    } finally {
      threads.shutdownNow();
    }
  }
}
