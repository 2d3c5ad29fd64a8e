package io.tableferry.worker.spi;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs the same work for many tables, so that it takes as many round trips as one table does.
 *
 * <p>Each task has a thread, but only one thread runs at a time. A task runs until it needs a
 * server's answer. When all tasks wait, their statements are sent as one request. So a task is
 * written as if it were alone. If it waits inside a synchronized block that another task needs, all
 * tasks fail. See docs/internals/publish-protocols.md#batches-of-small-tables.
 */
public final class Lockstep {
  private static final ThreadLocal<@Nullable Task> CURRENT = new ThreadLocal<>();
  private static final long DEADLOCK_CHECK_MILLIS = 100;

  private final List<Task> unfinished = new ArrayList<>();
  private final Set<Runnable> senders = new LinkedHashSet<>();
  private final List<Runnable> afterCommit = new ArrayList<>();
  private volatile boolean cancelled;
  private boolean deadlocked;

  /** Runs tasks in lockstep, in one transaction of the target. */
  public interface Runner {
    /**
     * Returns false if anything has failed. The transaction is then rolled back, unless only the
     * reply to its commit was lost. The caller repeats the tasks one by one, as a successor would.
     */
    boolean commit(List<Runnable> tasks);
  }

  private Lockstep() {}

  /**
   * Runs all tasks to their end, or throws the first error.
   *
   * @return what the tasks have passed to {@link #afterCommit}
   */
  public static List<Runnable> run(List<Runnable> tasks) {
    Lockstep lockstep = new Lockstep();
    List<Task> unfinished = lockstep.unfinished;
    tasks.forEach(work -> unfinished.add(lockstep.new Task(work)));
    try {
      while (!unfinished.isEmpty()) {
        for (Task task : unfinished) {
          task.takeTurn();
          if (lockstep.deadlocked) {
            throw new IllegalStateException("a task held a lock while it waited for its turn");
          } else if (task.error != null) {
            Throwables.throwIfUnchecked(task.error);
            throw new IllegalStateException(task.error);
          } else if (lockstep.cancelled) {
            throw new CancellationException();
          }
        }
        unfinished.removeIf(task -> task.ended);
        lockstep.senders.forEach(Runnable::run);
        lockstep.senders.clear();
      }
      return lockstep.afterCommit;
    } finally {
      lockstep.cancelled = true;
      unfinished.stream().filter(task -> task.started && !task.ended).forEach(Task::takeTurn);
    }
  }

  /** Whether this thread is a task's. */
  public static boolean isRunning() {
    return CURRENT.get() != null;
  }

  /**
   * Delays an action, such as a note, until the tasks have committed. Otherwise it runs at once.
   */
  public static void afterCommit(Runnable action) {
    Task task = CURRENT.get();
    if (task == null) {
      action.run();
    } else {
      task.lockstep().afterCommit.add(action);
    }
  }

  /** Like {@link System#nanoTime}, but the clock stops while this task waits for its turn. */
  public static long nanoTime() {
    Task task = CURRENT.get();
    return System.nanoTime() - (task == null ? 0 : task.waitedNanos);
  }

  /**
   * Records that this task may have left something open, such as a stream of rows, which other
   * tasks would disturb. It keeps its turn until it has released all that it holds.
   */
  public static void hold(Object resource) {
    Task task = CURRENT.get();
    if (task != null) {
      task.held.add(resource);
    }
  }

  /** Returns whether this task held the resource. */
  public static boolean release(Object resource) {
    Task task = CURRENT.get();
    return task != null && task.held.remove(resource);
  }

  /** Runs work during which no other task gets a turn, such as creating what they all need. */
  public static void alone(Runnable work) {
    hold(work);
    try {
      work.run();
    } finally {
      release(work);
    }
  }

  /** Whether this thread may call {@link #await}. */
  public static boolean mayWait() {
    Task task = CURRENT.get();
    return task != null && task.held.isEmpty();
  }

  /** Gives the other tasks their turn, and returns after {@code sender} has run once for all. */
  public static void await(Runnable sender) {
    requireNonNull(CURRENT.get()).await(sender);
  }

  private final class Task {
    private final Thread thread;
    private final Semaphore turn = new Semaphore(0);
    private final Semaphore turnEnded = new Semaphore(0);
    private final Set<Object> held = new HashSet<>();
    private long waitedNanos;
    private boolean started;
    private boolean hasTurn;
    private boolean ended;
    private @Nullable Throwable error;

    Task(Runnable work) {
      thread = new Thread(() -> perform(work));
      thread.setDaemon(true);
    }

    Lockstep lockstep() {
      return Lockstep.this;
    }

    private void perform(Runnable work) {
      CURRENT.set(this);
      try {
        work.run();
      } catch (Throwable e) {
        error = e;
      } finally {
        ended = true;
        turnEnded.release();
      }
    }

    /** Returns when the task waits or has ended. An interrupt is passed on to the task. */
    void takeTurn() {
      if (started) {
        turn.release();
      } else {
        thread.start();
        started = true;
      }
      hasTurn = true;
      boolean interrupted = false;
      while (hasTurn) {
        try {
          if (turnEnded.tryAcquire(DEADLOCK_CHECK_MILLIS, TimeUnit.MILLISECONDS)) {
            hasTurn = false;
          } else {
            endBlockingTask();
          }
        } catch (InterruptedException e) {
          interrupted = true;
          cancelled = true;
          thread.interrupt();
        }
      }
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }

    /** A task that waits for its turn would never release a Java lock that this task needs. */
    private void endBlockingTask() {
      ThreadInfo state = ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId());
      long owner = state == null ? -1 : state.getLockOwnerId();
      for (Task other : unfinished) {
        if (other.thread.getId() == owner && !other.hasTurn && !other.ended) {
          deadlocked = true;
          cancelled = true;
          other.takeTurn();
        }
      }
    }

    void await(Runnable sender) {
      if (!cancelled) {
        senders.add(sender);
        long start = System.nanoTime();
        turnEnded.release();
        turn.acquireUninterruptibly();
        waitedNanos += System.nanoTime() - start;
      }
      if (cancelled) {
        throw new CancellationException();
      }
    }
  }
}
