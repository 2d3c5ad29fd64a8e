package io.tableferry.worker.load;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Step;
import io.tableferry.contract.Tally;
import io.tableferry.worker.model.SnapshotLease;
import io.tableferry.worker.model.UnitPacker;
import io.tableferry.worker.model.UnitPacker.Part;
import io.tableferry.worker.runtime.Backoff;
import io.tableferry.worker.runtime.Shutdown;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.spi.Target;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a snapshot of the source open for a unit's copy workers, until every partition is copied.
 */
public final class HoldStep {
  private static final int MAX_FAILURES_IN_A_ROW = 60;

  private final StepContext context;
  private final Step step;
  private final Target target;
  private final Ledger ledger;
  private final SnapshotHolds holds;
  private final UnitPacker.Pack unit;
  private final Deque<Part> uncopied;
  private Snapshots.@Nullable Held held;

  private boolean neverJoined = true;

  public HoldStep(StepContext context, Step step) {
    this.context = context;
    this.step = step;
    target = context.target();
    ledger = target.ledger();
    holds = new SnapshotHolds(context);
    unit = ledger.units().unit(step);
    uncopied = new ArrayDeque<>(unit.parts());
  }

  @SuppressWarnings("try") // the resource only has to be open
  public Tally run() {
    try (Shutdown delayed = Shutdown.delay()) {
      boolean done = false;
      try {
        done = keepHolding() || allCopied();
      } finally {
        release();
        if (done || isGivenUp()) {
          holds.leave(step);
        } else {
          holds.drop(step); // the run may be over, so no other worker would drop it
        }
      }
    }
    return Tally.NONE;
  }

  /** Returns false if this task was told to stop. */
  private boolean keepHolding() {
    Backoff pauses = new Backoff(context.listener());
    int failures = 0;
    do {
      try {
        if (!hold(pauses)) {
          ledger.units().setLease(step, SnapshotLease.NONE);
          return true;
        }
        failures = 0;
      } catch (MigrationException e) {
        // Retry here after a transient failure, because ending the step would lose the snapshot.
        if (!e.reason().isTransient() || held == null || ++failures == MAX_FAILURES_IN_A_ROW) {
          throw e;
        }
        target.close();
      }
    } while (pauses.pause());
    Shutdown.check();
    return false;
  }

  /** Makes sure that the ledger offers an open snapshot. False if none is needed or possible. */
  private boolean hold(Backoff pauses) {
    SnapshotLease current = ledger.units().lease(step);
    if (current.equals(SnapshotLease.NONE) || allCopied()) {
      return false;
    }
    if (current.state() == SnapshotLease.State.Offered
        && pauses.longerThan(SnapshotHolds.MAX_WAIT.multipliedBy(2))
        && neverJoined) {
      context
          .listener()
          .note(
              "No copy worker has used the snapshot, perhaps because none could be scheduled, so it is released.");
      return false;
    }
    neverJoined &= current.state() != SnapshotLease.State.Joined;
    if (held != null && !stillWorthKeeping(held)) {
      context
          .listener()
          .note(
              "The snapshot was lost, was blocking a change to a table, or was filling a disk. Trying to take another.");
      release();
    }
    boolean fresh = held == null;
    if (held == null) {
      try {
        held =
            context
                .source()
                .snapshots()
                .sharing()
                .orElseThrow()
                .hold(holds.prefix(step), holds.sharedRows(unit));
      } catch (MigrationException e) {
        if (e.reason().isTransient()) {
          throw e;
        }
        context
            .listener()
            .note(
                "The source gives no snapshot to share, so the copy is proved by a second read. "
                    + e.failure().message());
        return false;
      }
    }
    // Another holder's snapshot stays in the ledger until a copy worker finds that it is gone.
    if (current.snapshot() == null || (fresh && !held.snapshot().equals(current.snapshot()))) {
      ledger.units().swapLease(step, current, SnapshotLease.offered(held.snapshot()));
    }
    return true;
  }

  private boolean stillWorthKeeping(Snapshots.Held snapshot) {
    try {
      return snapshot.worthKeeping();
    } catch (MigrationException e) {
      context.source().close(); // so that the next try connects again
      throw e;
    }
  }

  /** Whether a step of this unit has failed, and has left the snapshot to the other units. */
  private boolean isGivenUp() {
    try {
      return context.migration().source().allowsDatabaseSnapshots()
          && ledger.units().lease(step).equals(SnapshotLease.NONE);
    } catch (MigrationException e) {
      return false;
    }
  }

  private boolean allCopied() {
    Set<String> failed = new TableFailures(context, step, unit).recorded().keySet();
    for (Part next; (next = uncopied.peek()) != null; uncopied.remove()) {
      if (!failed.contains(next.copy().tableKey())
          && target.partitions(next.copy()).receipt(next.partition()).isEmpty()
          && ledger.reload(next.copy()).unfinished()) {
        return false;
      }
    }
    return true;
  }

  private void release() {
    if (held != null) {
      held.close();
      held = null;
    }
  }
}
