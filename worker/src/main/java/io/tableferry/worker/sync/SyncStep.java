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
 * Keeps a migration's tables current, until its batch is applied, it is cut over, or it is stopped.
 * One object serves all tries at a task.
 */
public final class SyncStep {
  /**
   * By a duplicate of the task, or clocks that disagree. If nobody carries on, a later task will.
   */
  public static final Failure TAKEN_OVER =
      new Failure(Reason.WorkerLost, "Another worker has taken the sync over.");

  /**
   * From the start of one batch to that of the next, at least. Each asks the source where its log
   * ends.
   */
  private static final Duration PACE = Duration.ofMillis(400);

  private static final Duration QUIET_PACE = Duration.ofMillis(800);

  private final StepRunner attempts;
  private @Nullable String rosterId;

  public SyncStep(StepRunner attempts) {
    this.attempts = attempts;
  }

  public Report run(StepContext context) {
    context.requireNotStopped();
    // Before the claim too, which would shut out the run that has taken over.
    requireOwnRoster(context, SyncLedger.of(context).orElseThrow());
    try {
      SyncLedger ledger = SyncLedger.claim(context);
      requireOwnRoster(context, ledger);
      return ledger.ending().isPresent()
          ? CutOver.complete(context, ledger)
          : follow(context, ledger);
    } catch (MigrationException e) {
      if (e.reason() != Reason.Superseded) {
        throw e;
      }
      requireOwnRoster(context, SyncLedger.of(context).orElseThrow());
      return Report.failed(TAKEN_OVER);
    }
  }

  private void requireOwnRoster(StepContext context, SyncLedger ledger) {
    SyncedTables roster = ledger.roster();
    rosterId = requireNonNullElse(rosterId, roster.id());
    if (!roster.id().equals(rosterId)
        || !roster.spec().equals(SyncedTables.specOf(context.migration()))
        || (!ledger.captures() && ledger.ending().isEmpty())) {
      throw new MigrationException(
          Reason.Superseded,
          "Another run of this migration has taken its sync over, or ended it. If none is running, retry the migration.");
    }
  }

  private Report follow(StepContext context, SyncLedger ledger) {
    SyncSpec spec = requireNonNull(context.migration().spec().sync());
    try (ChangeCapture capture = ledger.openCapture(context.source());
        SyncLoop follower = new SyncLoop(context, ledger, capture)) {
      CutOver cutOver = new CutOver(context, attempts, ledger, follower);
      try {
        while (true) {
          Stopwatch batch = Stopwatch.createStarted();
          long changes = follower.changes();
          Instant asOf = follower.catchUp();
          if (follower.needsPlan()) {
            return Report.synced(Tally.NONE, follower.standing(SyncReport.State.NeedsPlan));
          } else if (spec.finish() && cutOver.tryAfterBatch(asOf)) {
            return CutOver.complete(context, ledger);
          } else if (!spec.finish()
              && spec.mode() == SyncSpec.Mode.Batch
              && follower.hasAllPublished()
              && follower.hasHeardWitnesses()) {
            return Report.synced(Tally.NONE, follower.standing(SyncReport.State.Resting));
          }
          Uninterruptibles.sleepUninterruptibly(
              (follower.changes() == changes ? QUIET_PACE : PACE).minus(batch.elapsed()));
          context.requireNotStopped();
        }
      } catch (MigrationException e) {
        if (!e.reason().isTransient() && follower.needsNoChanges()) {
          follower.closeStream();
          ledger.requireClaim();
          ledger.releaseCapture(context.source()); // or the source would keep its log for nobody
        }
        throw e;
      }
    }
  }
}
