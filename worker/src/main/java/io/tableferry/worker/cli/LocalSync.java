package io.tableferry.worker.cli;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.SyncSpec;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.RunLifecycle;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.SyncReport;
import io.tableferry.contract.Task;
import io.tableferry.worker.sync.SyncStep;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;

/** Runs a plan's Sync step again and again, as the operator would. Each start is a round. */
final class LocalSync {
  private final Migration migration;
  private final RunPlan plan;
  private final Function<Task, Report> step;
  private final Consumer<String> notes;

  /** Whether to stop. An interrupt is not enough, because closing a stream can clear it. */
  private final BooleanSupplier dismissed;

  /** A permit ends the pause between two rounds early. */
  private final Semaphore wakeUps = new Semaphore(0);

  LocalSync(
      Migration migration,
      RunPlan plan,
      Function<Task, Report> step,
      Consumer<String> notes,
      BooleanSupplier dismissed) {
    this.dismissed = dismissed;
    this.migration = migration;
    this.plan = plan;
    this.step = step;
    this.notes = notes;
  }

  /** Starts the next round now, so that newly published tables do not wait for the interval. */
  void wakeUp() {
    wakeUps.release();
  }

  /** Returns at the cut-over, if a new plan is needed, on a permanent failure, or if stopped. */
  Report run() {
    SyncSpec spec = requireNonNull(migration.spec().sync());
    int failures = 0;
    for (int round = 0; ; round++) {
      long began = System.nanoTime();
      wakeUps.drainPermits();
      Report report = step.apply(new Task(migration, plan.syncRound(round), 0));
      Failure failure = report.failure();
      if (SyncStep.TAKEN_OVER.equals(failure)) {
        // Another process has the sync. If we started again, the two would fence each other
        // forever.
        return Report.failed(
            new Failure(
                Reason.Superseded,
                "Another run of this migration started at the same time or later, and now applies its changes. Run the migration in one place only."));
      }
      SyncReport.State state = report.sync() == null ? null : report.sync().state();
      if (state == SyncReport.State.Finished
          || state == SyncReport.State.NeedsPlan
          || (failure != null && !failure.reason().isTransient())
          || dismissed.getAsBoolean()) {
        return report;
      }
      Duration took = Duration.ofNanos(System.nanoTime() - began);
      boolean awaitsBatch = RunLifecycle.waitsForNextBatch(spec, state);
      failures =
          awaitsBatch || took.compareTo(RunLifecycle.LONGEST_BACK_OFF) > 0 ? 0 : failures + 1;
      if (failure != null) {
        notes.accept("Starting again after: " + failure.message());
      }
      Duration period = awaitsBatch ? spec.batchInterval() : RunLifecycle.backOff(failures - 1);
      try {
        if (wakeUps.tryAcquire(period.minus(took).toMillis(), TimeUnit.MILLISECONDS)) {
          failures = 0;
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return report;
      }
    }
  }
}
