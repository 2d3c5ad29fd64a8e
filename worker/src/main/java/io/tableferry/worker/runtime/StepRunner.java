package io.tableferry.worker.runtime;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.SyncReport;
import io.tableferry.contract.Tally;
import io.tableferry.worker.spi.ConnectionPool;
import io.tableferry.worker.spi.Diagnostics;
import io.tableferry.worker.spi.Engines;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.Target;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs work on a migration's databases. It retries transient failures on new connections, and
 * removes secrets from all messages.
 */
public final class StepRunner {
  /** Randomises the pauses, so that a run's workers do not all reconnect at once. */
  private static final double JITTER = 0.2;

  private static final int MAX_MESSAGE_LENGTH = 3000;

  private final Migration migration;
  private final Redactor secrets;
  private final Timings timings;
  private final StepListener listener;
  private final ConnectionPool pool;
  private final long startedAt = System.currentTimeMillis();

  public StepRunner(Migration migration, Secrets secrets, StepListener listener) {
    this(migration, secrets, Timings.DEFAULT, listener);
  }

  public StepRunner(Migration migration, Secrets secrets, Timings timings, StepListener listener) {
    this(migration, secrets, timings, listener, ConnectionPool.NONE);
  }

  public StepRunner(
      Migration migration,
      Secrets secrets,
      Timings timings,
      StepListener listener,
      ConnectionPool pool) {
    this.pool = pool;
    this.timings = timings;
    this.migration = migration;
    this.secrets = new Redactor(secrets);
    this.listener = listener;
  }

  /**
   * Runs work before any server has answered, so a failed connection is retried only briefly.
   * Throws only {@link MigrationException}.
   */
  public <R> R run(Function<StepContext, R> work) {
    return run(new RetryBudget(false), work);
  }

  public <R> R run(RetryBudget budget, Function<StepContext, R> work) {
    Tries tries = new Tries(budget);
    RetryPolicy<R> policy =
        RetryPolicy.<R>builder()
            .handleIf(
                error -> error instanceof MigrationException && tries.pause != null && !stopping())
            .withMaxRetries(-1)
            .withDelayFn(failed -> requireNonNull(tries.pause).length())
            .withJitter(JITTER)
            .build();
    return Failsafe.with(policy).get(() -> tries.next(work));
  }

  private boolean stopping() {
    return Shutdown.begun() || listener.noLongerNeeded();
  }

  /** Counts the retries of one piece of work. Its progress renews the retry budget. */
  private final class Tries implements StepListener {
    private final RetryBudget budget;
    private RetryBudget.@Nullable Pause pause;

    Tries(RetryBudget budget) {
      this.budget = budget;
    }

    <R> R next(Function<StepContext, R> work) {
      try {
        return attempt(migration, work, this, pool.lease(/* retry= */ pause != null));
      } catch (MigrationException e) {
        pool.clear(); // the server may have failed over, or have too many connections
        pause = stopping() ? null : budget.after(e.reason(), timings).orElse(null);
        if (pause != null) {
          announce(e.failure(), pause);
        } else if (e.reason() == Reason.ServerPaused && !stopping()) {
          throw new MigrationException(
              Reason.PausedTooLong,
              "Gave up after %d hours: %s Then retry the migration, which keeps its finished partitions."
                  .formatted(RetryBudget.Wait.PAUSE.limit.toHours(), e.getMessage()));
        }
        throw e;
      }
    }

    private void announce(Failure failure, RetryBudget.Pause coming) {
      Duration limit = coming.kind().limit;
      if (coming.kind() == RetryBudget.Wait.BRIEF) {
        listener.note("Trying again after: " + failure.message());
      } else {
        String span =
            limit.toHours() > 0 ? limit.toHours() + " hours" : limit.toMinutes() + " minutes";
        listener.waiting(
            new Failure(failure.reason(), "Waiting up to " + span + ": " + failure.message()),
            coming.length());
      }
    }

    @Override
    public void progress(Tally soFar) {
      if (Thread.currentThread().isInterrupted()) {
        throw Shutdown.stopped();
      }
      budget.progress(soFar);
      listener.progress(soFar);
    }

    @Override
    public void syncing(SyncReport report) {
      budget.applied(report.currentAsOf());
      listener.syncing(safe(report));
    }

    @Override
    public void note(String line) {
      listener.note(safe(line));
    }

    @Override
    public void rowKeys(String line) {
      listener.rowKeys(safe(line));
    }

    @Override
    public void waiting(Failure why, Duration length) {
      listener.waiting(safe(why), length);
    }

    @Override
    public boolean noLongerNeeded() {
      return listener.noLongerNeeded();
    }
  }

  public Report safe(Report report) {
    SyncReport sync = report.sync();
    return sync == null ? report : Report.synced(report.tally(), safe(sync));
  }

  public RunPlan safe(RunPlan plan) {
    RunPlan.LeftOut leftOut = plan.leftOut();
    return leftOut == null
        ? plan
        : plan.leavingOut(leftOut.tables(), leftOut.problems().stream().map(this::safe).toList());
  }

  private SyncReport safe(SyncReport report) {
    return new SyncReport(
        report.state(),
        report.reportedAt(),
        report.flowing(),
        report.loading(),
        report.stalled(),
        report.currentAsOf(),
        report.lastAppliedAt(),
        report.changes(),
        report.problems().stream().map(this::safe).toList(),
        report.waitingFor() == null ? null : oneLine(secrets, report.waitingFor()));
  }

  /** Removes secrets from a note. */
  public String safe(String note) {
    return secrets.redact(note);
  }

  /** Removes secrets from a failure's message, and cuts it to one line of limited length. */
  public Failure safe(Failure failure) {
    return safe(secrets, failure);
  }

  public static Failure safe(Redactor secrets, Failure failure) {
    return new Failure(failure.reason(), oneLine(secrets, failure.message()));
  }

  private static String oneLine(Redactor secrets, String text) {
    String line = secrets.redact(text).replaceAll("[\\s\\p{Cntrl}]+", " ");
    return Ascii.truncate(line, MAX_MESSAGE_LENGTH, "...");
  }

  /**
   * Runs a part of a task once, on a source and a target of its own. See {@link ParallelSessions}.
   */
  void beside(StepContext task, Consumer<StepContext> work) {
    attempt(
        migration.forOneThread(),
        own -> {
          work.accept(own);
          return true;
        },
        task.listener(),
        pool.lease(/* retry= */ false));
  }

  private <R> R attempt(
      Migration seen,
      Function<StepContext, R> work,
      StepListener listening,
      ConnectionPool.Lease lease) {
    Secrets leased = new Leased(secrets, lease);
    return guarded(
        secrets,
        () -> {
          try (Source source = Engines.source(migration, leased);
              Target target = Engines.target(migration, leased)) {
            R result =
                work.apply(new StepContext(seen, source, target, timings, listening, startedAt));
            lease.succeed();
            return result;
          }
        });
  }

  private record Leased(Secrets secrets, ConnectionPool.Lease lease) implements Secrets {
    @Override
    public String loginOrigin(ConnectionSpec connection) {
      return secrets.loginOrigin(connection);
    }

    @Override
    public Optional<String> value(String secretName, String key) {
      return secrets.value(secretName, key);
    }

    @Override
    public Diagnostics diagnostics() {
      return secrets.diagnostics();
    }
  }

  /** Runs a part of a task once, and makes its error safe to show or to store. */
  public void guard(Runnable work) {
    guarded(
        secrets,
        () -> {
          work.run();
          return true;
        });
  }

  /** Turns any error of the work into a {@link MigrationException} that is safe to show. */
  public static <R> R guarded(Redactor secrets, Supplier<R> work) {
    Failure failure;
    try {
      return work.get();
    } catch (MigrationException e) {
      failure = e.failure();
    } catch (OutOfMemoryError e) {
      secrets.diagnostics().stack(e);
      failure =
          new Failure(
              Reason.OutOfMemory,
              "The worker ran out of memory. Give it at least five times the size of the largest row.");
    } catch (RuntimeException | LinkageError e) {
      secrets.diagnostics().stack(e);
      // Leave out the exception's message, which may quote a row's value.
      failure =
          new Failure(
              Reason.InternalError,
              "Tableferry has a fault; please report it: %s at %s. To log its stack, use --debug, or set worker.debug in the runtime."
                  .formatted(e.getClass().getName(), origin(e)));
    }
    throw new MigrationException(failure.reason(), safe(secrets, failure).message());
  }

  private static String origin(Throwable error) {
    return Stream.of(error.getStackTrace())
        .filter(frame -> frame.getClassName().startsWith("io.tableferry."))
        .map(frame -> frame.getFileName() + ":" + frame.getLineNumber())
        .findFirst()
        .orElse("an unknown place");
  }
}
