package io.tableferry.worker.sync;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Step;
import io.tableferry.contract.Task;
import io.tableferry.worker.model.CdcSpec;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.runtime.RetryBudget;
import io.tableferry.worker.runtime.Shutdown;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.spi.Ledger;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Drops the replication slot of a sync whose load has failed for good with nothing published. */
public final class FailedFirstLoad {
  private static final Set<Step.Kind> LOADING =
      Set.of(Step.Kind.Copy, Step.Kind.Verify, Step.Kind.Publish);

  private FailedFirstLoad() {}

  /** Never throws. A slot that it cannot drop is still subject to sync.maxRetainedLog. */
  public static void releaseSource(Task task, Failure failure, StepRunner attempts) {
    if (task.migration().spec().sync() == null
        || !LOADING.contains(task.step().kind())
        || failure.reason().isTransient()
        || failure.reason() == Reason.Superseded
        || failure.reason() == Reason.PausedTooLong) {
      return;
    }
    // The operator stops this pod as soon as another one has failed.
    try (Shutdown unused = Shutdown.delay()) {
      attempts.run(RetryBudget.brief(), context -> release(context, failure));
    } catch (MigrationException e) {
      // The load's own failure is the one to report.
    }
  }

  private static boolean release(StepContext context, Failure failure) {
    SyncLedger found = SyncLedger.of(context).orElseThrow();
    if (!found.captures()
        || OrphanedSlots.slotOf(found, SourceSlots.list(context.source())).isEmpty()
        || !found.roster().spec().equals(SyncedTables.specOf(context.migration()))) {
      return false;
    }
    Ledger copies = context.target().ledger();
    // Asked before the claim, which would stop a Sync step that serves the published tables.
    if (found.roster().all().anyMatch(member -> needsSlot(member, copies))) {
      return false;
    }
    SyncLedger ledger = SyncLedger.claim(context);
    if (!ledger.roster().id().equals(found.roster().id())) {
      return false;
    }
    // A table that another worker published after the drop would need a reload.
    Failure givenUp =
        new Failure(failure.reason(), "the first load was given up after: " + failure.message());
    for (SyncedTables.Member member : ledger.roster().all().toList()) {
      TableCopy copy = member.copyIn(copies);
      if (copy.failure() == null
          && (copy.state() != TableCopy.State.Copying || !copies.abandon(copy, givenUp))
          && copies.reload(copy).failure() == null) {
        return false;
      }
    }
    CutOver.release(context, ledger);
    context
        .listener()
        .note(
            "No table was published, so the replication slot was dropped. A retry makes a new one.");
    return true;
  }

  /**
   * Whether this load or an earlier one is published under the present capture. The earlier one
   * counts because a reload that has failed can be reverted.
   */
  private static boolean needsSlot(SyncedTables.Member member, Ledger copies) {
    List<TableCopy> history = copies.history(member.tableKey());
    Optional<String> capture =
        history.stream()
            .filter(copy -> copy.epoch() == member.epoch())
            .findAny()
            .flatMap(FailedFirstLoad::captureOf);
    return history.stream()
        .filter(
            copy ->
                copy.state() == TableCopy.State.Published
                    || copy.state() == TableCopy.State.Verified)
        .anyMatch(copy -> captureOf(copy).equals(capture));
  }

  private static Optional<String> captureOf(TableCopy copy) {
    return Optional.ofNullable(copy.plan().following())
        .map(CdcSpec::from)
        .map(StartOffset::capture);
  }
}
