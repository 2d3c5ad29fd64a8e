package io.tableferry.worker.pod;

import static java.util.Objects.requireNonNull;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Outage;
import io.tableferry.contract.Report;
import io.tableferry.contract.Step;
import io.tableferry.contract.SyncReport;
import io.tableferry.contract.SyncRound;
import io.tableferry.contract.Tally;
import io.tableferry.contract.Task;
import io.tableferry.contract.UnitReport;
import io.tableferry.worker.runtime.StepListener;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Writes a task's reports into its MigrationRun's status. Progress is only for display, so a timer
 * sends it and it may be lost. A plan or a publish must arrive, or the task fails and runs again.
 */
final class Reporter implements StepListener, AutoCloseable {
  /** An outage notice expires this long after the next attempt. A login times out sooner. */
  private static final Duration OUTAGE_EXPIRY = Duration.ofSeconds(45);

  /** Keeps progress moving twice a minute, even if a rate limit delays the rows by 10 s. */
  private static final int LONGEST_INTERVAL_SECONDS = 15;

  private final Task task;
  private final RunStatus status;
  private final Log log;
  private final AtomicReference<@Nullable Tally> unsent = new AtomicReference<>();
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final Future<?> ticking;

  private final AtomicReference<@Nullable SyncReport> unsentSync = new AtomicReference<>();
  private @Nullable SyncReport sentSync;
  private long sentSyncAt;

  private final AtomicBoolean outageReported = new AtomicBoolean();

  Reporter(Task task, RunStatus status, Log log) {
    this.task = task;
    this.log = log;
    this.status = status;
    // All workers of a run patch one object, so with more workers each reports less often.
    long seconds =
        Math.max(2, Math.min(LONGEST_INTERVAL_SECONDS, task.migration().spec().parallelism() / 2));
    ticking =
        task.step().kind() == Step.Kind.Sync
            ? timer.scheduleWithFixedDelay(this::sendSync, 2, 2, TimeUnit.SECONDS)
            : timer.scheduleWithFixedDelay(this::sendProgress, seconds, seconds, TimeUnit.SECONDS);
  }

  @Override
  public void waiting(Failure why, Duration pause) {
    log.warn(why.message());
    Instant until = Instant.now().plus(pause).plus(OUTAGE_EXPIRY);
    unsent.set(null); // older progress, sent now, would end the outage
    unsentSync.set(null);
    outageReported.set(true);
    show(Map.of("outage", new Outage(why.reason(), why.message(), until.toString())));
  }

  @Override
  public void progress(Tally soFar) {
    if (task.step().kind() == Step.Kind.Copy) {
      unsent.set(soFar);
    }
  }

  @Override
  public void syncing(SyncReport report) {
    unsentSync.set(report);
  }

  @Override
  public void note(String line) {
    log.info(line);
  }

  void succeeded(Report report) {
    switch (task.step().kind()) {
      case Plan -> deliver(Map.of("plan", requireNonNull(report.plan()).summarized()));
      case Sync -> endSync(requireNonNull(report.sync()), report.tally());
      case Hold, Copy, Verify -> {
        // The operator reads a copy's tally from the termination message.

      }
      // In a merge patch, null removes a key. Removing "copying" keeps the status small.
      case Publish ->
          deliver(
              ofUnit(
                  PodEnvironment.JSON
                      .createObjectNode()
                      .putNull("copying")
                      .putPOJO("published", report.tally())));
    }
  }

  /** Reports a failure of the unit's tables. The other units may go on for hours after it. */
  void failed(Failure failure, Tally published) {
    Step.Kind kind = task.step().kind();
    if (kind != Step.Kind.Plan && kind != Step.Kind.Sync && failure.reason().canConcernOneTable()) {
      show(ofUnit(new UnitReport(null, null, UnitReport.Failed.of(failure, published))));
    }
  }

  private void sendProgress() {
    Tally tally = unsent.getAndSet(null);
    if (tally != null) {
      endOutage();
      var copying = new UnitReport.Copying(task.index(), tally.partitions(), tally.rows());
      show(ofUnit(new UnitReport(Map.of(UnitReport.slot(task), copying), null)));
    }
  }

  /**
   * Sends a changed state at once, and plain progress at intervals. No report is sent twice, so the
   * operator can tell when a step hangs.
   */
  private synchronized void sendSync() {
    SyncReport report = unsentSync.get();
    if (report == null
        || (sentSync != null
            && sameState(report, sentSync)
            && System.nanoTime() - sentSyncAt < SyncRound.REPORT_INTERVAL.toNanos())) {
      return;
    }
    unsentSync.compareAndSet(report, null);
    for (Failure problem : report.problems()) {
      if (sentSync == null || !sentSync.problems().contains(problem)) {
        log.warn("Stalled: " + problem.describe());
      }
    }
    sentSync = report;
    sentSyncAt = System.nanoTime();
    endOutage();
    show(ofSync(report, null));
  }

  private static boolean sameState(SyncReport one, SyncReport other) {
    return one.state() == other.state()
        && one.flowing() == other.flowing()
        && one.loading() == other.loading()
        && one.stalled() == other.stalled()
        && (one.waitingFor() == null) == (other.waitingFor() == null)
        && (one.currentAsOf() == null) == (other.currentAsOf() == null);
  }

  /** Sends the final report. It holds the lock, so that no older report arrives after it. */
  private synchronized void endSync(SyncReport last, Tally compared) {
    unsentSync.set(null);
    deliver(ofSync(last, last.state() == SyncReport.State.Finished ? compared : null));
  }

  private Map<String, ?> ofSync(SyncReport report, @Nullable Tally compared) {
    return Map.of("sync", new SyncRound(task.step().unit(), report, compared));
  }

  /** Removes the outage notice. Any other worker that still waits will write it again. */
  private void endOutage() {
    if (outageReported.getAndSet(false)) {
      show(Collections.singletonMap("outage", null));
    }
  }

  private void show(Map<String, ?> keys) {
    try {
      status.patch(keys);
    } catch (MigrationException e) {
      log.warn(e.failure().message());
    }
  }

  private void deliver(Map<String, ?> keys) {
    Failsafe.with(
            RetryPolicy.builder()
                .withMaxAttempts(4)
                .withBackoff(Duration.ofMillis(500), Duration.ofSeconds(5))
                .build())
        .run(() -> status.patch(keys));
  }

  private Map<String, ?> ofUnit(Object report) {
    return Map.of("reports", Map.of(UnitReport.key(task.step()), report));
  }

  @Override
  public void close() {
    ticking.cancel(false);
    timer.shutdown();
    endOutage();
  }
}
