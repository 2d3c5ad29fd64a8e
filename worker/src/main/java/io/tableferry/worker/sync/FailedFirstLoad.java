package io.tableferry.worker.sync;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.RunLifecycle;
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
import io.tableferry.worker.sync.SyncedTables.Member;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Keeps a sync's replication slot from holding the log for a first load that has failed
 * permanently. If no table is published or still loading, the slot is dropped.
 */
public final class FailedFirstLoad {
  private static final Set<Step.Kind> LOADING =
      Set.of(Step.Kind.Copy, Step.Kind.Verify, Step.Kind.Publish);

  private FailedFirstLoad() {}

  /** Never throws. If the slot cannot be dropped, sync.maxRetainedLog still limits it. */
  public static void releaseSource(Task task, List<Failure> failures, StepRunner runner) {
    Failure failure = failures.get(0);
    if (task.migration().spec().sync() == null
        || !LOADING.contains(task.step().kind())
        || failure.reason().isTransient()
        || failure.reason() == Reason.Superseded
        || failure.reason() == Reason.PausedTooLong) {
      return;
    }
    // Delay the shutdown, because the operator stops this pod as soon as another pod has failed.
    try (Shutdown unused = Shutdown.delay()) {
      runner.run(RetryBudget.brief(), context -> release(context, task.step(), failures));
    } catch (MigrationException e) {
      // Report the failure of the load, not this one.
    }
  }

  private static boolean release(StepContext context, Step step, List<Failure> failures) {
    Failure failure = failures.get(0);
    SyncLedger found = SyncLedger.of(context).orElseThrow();
    if (!found.captures()
        || found.slotAmong(SourceSlots.list(context.source())).isEmpty()
        || !found.syncedTables().spec().equals(SyncedTables.specOf(context.migration()))) {
      return false;
    }
    Ledger copies = context.target().ledger();
    if (!RunLifecycle.endsRun(context.migration(), failure)) {
      for (TableCopy copy : copies.units().unit(step).copies()) {
        if (copy.state() == TableCopy.State.Copying && !needsSlot(Member.of(copy), copies)) {
          copies.abandon(copy, causeFor(copy, failures));
        }
      }
      if (found.syncedTables().members().stream()
          .anyMatch(member -> member.copyIn(copies).unfinished())) {
        return false; // the other units go on
      }
    }
    // Check before claiming the sync: that would fence a worker that syncs published tables.
    if (found.syncedTables().all().anyMatch(member -> needsSlot(member, copies))) {
      return false;
    }
    SyncLedger ledger = SyncLedger.claim(context);
    if (!ledger.syncedTables().id().equals(found.syncedTables().id())) {
      return false;
    }
    // Abandon all copies first. A table published after the slot is dropped would need a reload.
    Failure givenUp =
        new Failure(failure.reason(), "the first load was given up after: " + failure.message());
    for (Member member : ledger.syncedTables().all().toList()) {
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

  /** The table's own failure. A table that has none was held back by another. */
  private static Failure causeFor(TableCopy copy, List<Failure> failures) {
    return failures.stream()
        .filter(
            failure ->
                Stream.of(copy.plan().source(), copy.plan().target())
                    .anyMatch(
                        table ->
                            failure.message().startsWith(table + ":")
                                || failure.message().startsWith(table + ",")))
        .findFirst()
        .orElse(
            new Failure(
                failures.get(0).reason(),
                "its first load was given up, since a table that is loaded with it has failed. Fix that table."));
  }

  /**
   * Whether this load or an earlier one was published with the current slot. An earlier load counts
   * because the user can revert a reload that has failed.
   */
  private static boolean needsSlot(Member member, Ledger copies) {
    List<TableCopy> history = copies.history(member.tableKey());
    Optional<String> capture =
        history.stream()
            .filter(copy -> copy.epoch() == member.epoch())
            .findAny()
            .flatMap(FailedFirstLoad::captureOf);
    return history.stream()
        .filter(copy -> copy.published() || copy.state() == TableCopy.State.Verified)
        .anyMatch(copy -> captureOf(copy).equals(capture));
  }

  private static Optional<String> captureOf(TableCopy copy) {
    return Optional.ofNullable(copy.plan().following())
        .map(CdcSpec::from)
        .map(StartOffset::capture);
  }
}
