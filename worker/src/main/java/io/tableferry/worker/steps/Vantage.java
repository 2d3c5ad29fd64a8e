package io.tableferry.worker.steps;

import io.tableferry.api.Consistency;
import io.tableferry.contract.Step;
import io.tableferry.worker.engine.Snapshots;
import io.tableferry.worker.plan.Copy;
import io.tableferry.worker.plan.Hold;
import io.tableferry.worker.plan.Packing;
import io.tableferry.worker.plan.Receipt;
import io.tableferry.worker.plan.Selection;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Chooses the snapshot, if any, in which each partition of one copy task is read. */
final class Vantage implements AutoCloseable {
  private final StepContext context;
  private final Snapshots snapshots;
  private final Step step;
  private final boolean mayBeHeld;
  private final List<Copy> ownTables;
  private Snapshots.@Nullable Open open;

  /** The tables are those of which the task has a partition. */
  Vantage(StepContext context, Step step, Packing.Pack unit, List<Copy> ownTables) {
    this.context = context;
    this.snapshots = context.source().snapshots();
    this.step = step;
    this.mayBeHeld =
        Holds.suits(context, unit)
            && !context.target().ledger().units().hold(step).equals(Hold.NONE);
    this.ownTables = ownTables;
  }

  /** Runs a read of one partition, and tells it which snapshot the source is in. */
  Receipt read(Copy copy, int partition, Function<Snapshots.@Nullable Open, Receipt> reading) {
    Consistency consistency = context.consistencyOf(copy.plan());
    Selection rows = copy.plan().reading().allRows();
    if (consistency == Consistency.Snapshot && !mayBeHeld && snapshots.isolates(rows)) {
      return reading.apply(commonFrom(copy));
    }
    close();
    // A range locks only the source's own partitions that it covers. The first one's reader also
    // counts the whole table.
    Selection toLock = partition == 0 ? rows : copy.plan().reading().partition(partition);
    try {
      if (consistency == Consistency.Snapshot && mayBeHeld && snapshots.shares(rows)) {
        open = new Holds(context).join(step, toLock).orElse(null);
      }
      if (open == null && consistency != Consistency.Frozen && snapshots.isolates(rows)) {
        open = snapshots.begin(List.of(toLock));
      }
      return reading.apply(open);
    } finally {
      close();
    }
  }

  /** One transaction serves all of a task's small tables, so they agree with each other too. */
  private Snapshots.Open commonFrom(Copy next) {
    if (open == null || !open.stands()) {
      close();
      open =
          snapshots.begin(
              ownTables.stream()
                  .skip(ownTables.indexOf(next))
                  .filter(Copy::unfinished)
                  .map(copy -> copy.plan().reading().allRows())
                  .filter(snapshots::isolates)
                  .toList());
    }
    return open;
  }

  @Override
  public void close() {
    if (open != null) {
      open.close();
      open = null;
    }
  }
}
