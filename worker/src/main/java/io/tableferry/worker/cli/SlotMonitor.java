package io.tableferry.worker.cli;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.SlotReport;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.sync.SourceSlots;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Enforces sync.maxRetainedLog on a migration's replication slot while the command runs. It has its
 * own thread and connection, so it keeps working when a step hangs.
 */
final class SlotMonitor {
  /** The pause after a refused login, so that a wrong password does not lock the account. */
  private static final Duration AFTER_REFUSED_LOGIN = Duration.ofMinutes(5);

  /** Ctrl-C must not hang on a source that does not answer. */
  private static final Duration LAST_CHECK_TIMEOUT = Duration.ofSeconds(10);

  private final Migration migration;
  private final Secrets secrets;
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private volatile @Nullable Failure overLimit;
  private @Nullable Thread runner;
  private Instant notBefore = Instant.MIN;
  private volatile @Nullable String slotName;

  SlotMonitor(Migration migration, Secrets secrets) {
    this.migration = migration;
    this.secrets = secrets;
  }

  void start(Duration interval) {
    var unused =
        timer.scheduleWithFixedDelay(this::check, 0, interval.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** Takes the slot's name from the plan, which knows it even if the target's URL was edited. */
  void planned(@Nullable String slot) {
    slotName = slot;
  }

  /** The run of a migration. Interrupting its thread stops it. */
  interface Run {
    Report call() throws InterruptedException;
  }

  /** Calls the run, and stops and fails it if the slot is dropped for exceeding the limit. */
  Report supervise(Run run) throws InterruptedException {
    setRunner(Thread.currentThread());
    try {
      if (overLimit == null) {
        Report report = run.call();
        if (report.failure() == null || overLimit == null) {
          return report;
        }
      }
    } catch (InterruptedException e) {
      if (overLimit == null) {
        throw e;
      }
    } finally {
      setRunner(null);
    }
    return Report.failed(requireNonNull(overLimit));
  }

  private synchronized void setRunner(@Nullable Thread thread) {
    runner = thread;
    if (overLimit != null) {
      Thread.interrupted(); // clears an interrupt that came too late to stop the run
    }
  }

  private synchronized void stopRun(Failure why) {
    overLimit = why;
    if (runner != null) {
      runner.interrupt();
    }
  }

  private void check() {
    if (Instant.now().isBefore(notBefore)) {
      return;
    }
    long limit = requireNonNull(migration.spec().sync()).maxRetainedBytes();
    Report report = slots().enforce(limit);
    Failure failure = report.failure();
    if (failure != null && failure.reason() == Reason.AuthenticationFailed) {
      notBefore = Instant.now().plus(AFTER_REFUSED_LOGIN);
    }
    SlotReport slot = report.slot();

    if (slot != null) {
      slotName = slot.name();
      if (slot.dropped()) {
        stopRun(slot.overLimit(limit));
      }
    }
  }

  void cutOver() {
    timer.shutdown();
    slotName = null;
  }

  /** Ends the periodic checks. The result has a warning for each slot that remains. */
  CompletableFuture<List<String>> lastCheck() {
    timer.shutdown();
    return CompletableFuture.supplyAsync(this::warnings, task -> new Thread(task).start())
        .completeOnTimeout(unchecked(), LAST_CHECK_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
  }

  private List<String> warnings() {
    try {
      return slots().warnings();
    } catch (MigrationException e) {
      return unchecked();
    }
  }

  private List<String> unchecked() {
    String name = slotName;
    return name == null || overLimit != null
        ? List.of()
        : List.of(
            "Replication slot %s may stay on connection %s, and its size could not be read. Keep it if you will resume or cut over. To give up its sync, run in the source: SELECT pg_drop_replication_slot('%1$s'); DROP PUBLICATION IF EXISTS %1$s;"
                .formatted(name, migration.source().name()));
  }

  private SourceSlots slots() {
    return new SourceSlots(migration, secrets, slotName);
  }
}
