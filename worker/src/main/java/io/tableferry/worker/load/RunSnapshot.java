package io.tableferry.worker.load;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.RunLifecycle;
import io.tableferry.contract.Step;
import io.tableferry.worker.model.SnapshotLease;
import io.tableferry.worker.runtime.RetryBudget;
import io.tableferry.worker.runtime.Shutdown;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepListener;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.spi.Secrets;
import java.util.function.Consumer;

/**
 * Drops the database snapshot of a run that ends early. One snapshot serves all units, so it can
 * outlive a snapshot holder. See docs/internals/publish-protocols.md#the-snapshot-holder.
 */
public final class RunSnapshot {
  private final Migration migration;
  private final StepRunner runner;
  private final StepListener listener;

  public RunSnapshot(Migration migration, Secrets secrets, StepListener listener) {
    this.migration = migration;
    this.runner = new StepRunner(migration, secrets, listener);
    this.listener = listener;
  }

  /** Call this only when none of the run's tasks is still running. It never throws. */
  public void drop() {
    attempt(context -> new SnapshotHolds(context).dropAll());
  }

  /** Drops the snapshot if the process is stopped before the result is closed. */
  public Shutdown.Hook dropOnShutdown(Step step) {
    return mayExist() && mayRunAlone(step) ? Shutdown.hook(() -> drop(step)) : () -> {};
  }

  /** Drops the snapshot after a task has failed, unless its holder or another unit will do so. */
  public void afterFailure(Step step, Failure failure) {
    boolean usesSnapshot = step.kind() != Step.Kind.Plan && step.kind() != Step.Kind.Sync;
    if (usesSnapshot && (mayRunAlone(step) || !failure.reason().isTransient())) {
      // The other units may go on. They must not keep a snapshot for the failed unit.
      attempt(context -> context.target().ledger().units().setLease(step, SnapshotLease.NONE));
      if (failure.reason().isTransient() || RunLifecycle.endsRun(migration, failure)) {
        drop(step);
      } else {
        attempt(context -> new SnapshotHolds(context).leave(step));
      }
    }
  }

  private void drop(Step step) {
    attempt(context -> new SnapshotHolds(context).drop(step));
  }

  /** Whether the step can run while no snapshot holder does. A copy step never does. */
  private static boolean mayRunAlone(Step step) {
    return step.kind() == Step.Kind.Verify || step.kind() == Step.Kind.Publish;
  }

  private boolean mayExist() {
    return migration.source().allowsDatabaseSnapshots() && !migration.spec().onlyTries();
  }

  private void attempt(Consumer<StepContext> work) {
    if (!mayExist()) {
      return;
    }
    try {
      runner.run(
          RetryBudget.brief(),
          context -> {
            work.accept(context);
            return true;
          });
    } catch (MigrationException e) {
      listener.note(
          "A database snapshot may be left in the source, until the next run or tableferry clean --abandon drops it. The cause: "
              + e.failure().message());
    }
  }
}
