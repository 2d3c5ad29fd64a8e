package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tableferry.api.SyncSpec;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.SyncReport;
import io.tableferry.contract.Tally;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a migration's tables current, until a Batch sync has caught up, the sync is cut over, or
 * the step is stopped. The same object is used for all attempts of a task.
 */
public final class SyncStep {
  /** A duplicate task or clock skew can cause this. It is transient, so the sync starts again. */
  public static final Failure TAKEN_OVER =
      new Failure(Reason.WorkerLost, "Another worker has taken the sync over.");

  /** The minimum time between the starts of two batches. Each batch queries the source. */
  private static final Duration BATCH_INTERVAL = Duration.ofMillis(400);

  private static final Duration IDLE_BATCH_INTERVAL = Duration.ofMillis(800);

  private final StepRunner runner;
  private @Nullable String planId;

  public SyncStep(StepRunner runner) {
    this.runner = runner;
  }

  public Report run(StepContext context) {
    context.requireNotStopped();
    // Check before claiming the sync too, or an old run's worker would fence a newer run.
    requireOwnPlan(context, SyncLedger.of(context).orElseThrow());
    try {
      SyncLedger ledger = SyncLedger.claim(context);
      requireOwnPlan(context, ledger);
      return ledger.cutover().isPresent()
          ? CutOver.complete(context, runner, ledger)
          : follow(context, ledger);
    } catch (MigrationException e) {
      if (e.reason() != Reason.Superseded) {
        throw e;
      }
      requireOwnPlan(context, SyncLedger.of(context).orElseThrow());
      return Report.failed(TAKEN_OVER);
    }
  }

  private void requireOwnPlan(StepContext context, SyncLedger ledger) {
    SyncedTables syncedTables = ledger.syncedTables();
    planId = requireNonNullElse(planId, syncedTables.id());
    if (!syncedTables.id().equals(planId)
        || !syncedTables.spec().equals(SyncedTables.specOf(context.migration()))
        || (!ledger.captures() && ledger.cutover().isEmpty())) {
      throw new MigrationException(
          Reason.Superseded,
          "Another run of this migration has taken its sync over, or ended it. If none is running, retry the migration.");
    }
  }

  private Report follow(StepContext context, SyncLedger ledger) {
    SyncSpec spec = requireNonNull(context.migration().spec().sync());
    try (ChangeCapture capture = ledger.openCapture(context.source());
        SyncLoop loop = new SyncLoop(context, ledger, capture)) {
      CutOver cutOver = new CutOver(context, runner, ledger, loop);
      try {
        while (true) {
          Stopwatch batch = Stopwatch.createStarted();
          long changes = loop.changes();
          Instant asOf = loop.catchUp();
          if (loop.needsPlan()) {
            return Report.synced(Tally.NONE, loop.reportIn(SyncReport.State.NeedsPlan));
          } else if (spec.finish() && cutOver.tryAfterBatch(asOf)) {
            return CutOver.complete(context, runner, ledger);
          } else if (!spec.finish()
              && spec.mode() == SyncSpec.Mode.Batch
              && loop.hasAllPublished()
              && loop.hasCheckedForTruncates()) {
            return Report.synced(Tally.NONE, loop.reportIn(SyncReport.State.Resting));
          }
          Uninterruptibles.sleepUninterruptibly(
              (loop.changes() == changes ? IDLE_BATCH_INTERVAL : BATCH_INTERVAL)
                  .minus(batch.elapsed()));
          context.requireNotStopped();
        }
      } catch (MigrationException e) {
        if (!e.reason().isTransient() && loop.needsNoChanges()) {
          loop.closeStream();
          ledger.requireClaim();
          ledger.releaseCapture(context.source()); // no table needs the retained log
        }
        throw e;
      }
    }
  }
}
