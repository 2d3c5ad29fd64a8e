package io.tableferry.worker.load;

import io.tableferry.api.Consistency;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Step;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SnapshotLease;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.UnitPacker;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Snapshots;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Chooses the snapshot, if any, in which each partition of one copy task is read. */
final class SnapshotSelector implements AutoCloseable {
  private final StepContext context;
  private final Snapshots snapshots;
  private final Step step;
  private final boolean mayBeHeld;
  private final List<List<TableCopy>> groups;
  private Snapshots.@Nullable Open open;

  /** The tables that the open transaction was begun for. */
  private List<TableCopy> common = List.of();

  /** {@code groups} are the task's partitions by foreign-key group, in the order of reading. */
  SnapshotSelector(
      StepContext context, Step step, UnitPacker.Pack unit, List<List<UnitPacker.Part>> groups) {
    this.context = context;
    this.snapshots = context.source().snapshots();
    this.step = step;
    this.mayBeHeld =
        SnapshotHolds.suits(context, unit)
            && !context.target().ledger().units().lease(step).equals(SnapshotLease.NONE);
    this.groups =
        groups.stream().map(group -> group.stream().map(UnitPacker.Part::copy).toList()).toList();
  }

  /** Reads one partition. {@code reading} gets the source's open snapshot, or null. */
  Receipt read(TableCopy copy, int partition, Function<Snapshots.@Nullable Open, Receipt> reading) {
    Consistency consistency = context.consistencyOf(copy.plan());
    RowSelection rows = copy.plan().reading().allRows();
    if (consistency == Consistency.Snapshot && !mayBeHeld && snapshots.isolates(rows)) {
      return reading.apply(commonFrom(copy));
    }
    close();
    // Lock only the source table's own partitions that the range covers. The reader of the first
    // range also counts the whole table, so it locks them all.
    RowSelection toLock = partition == 0 ? rows : copy.plan().reading().partition(partition);
    try {
      if (consistency == Consistency.Snapshot && mayBeHeld && snapshots.shares(rows)) {
        open = new SnapshotHolds(context).join(step, toLock).orElse(null);
      }
      if (open == null && consistency != Consistency.Frozen && snapshots.isolates(rows)) {
        open = snapshots.transactions().orElseThrow().begin(List.of(toLock));
      }
      return reading.apply(open);
    } finally {
      close();
    }
  }

  /**
   * One transaction for all of the task's remaining small tables, so that they agree with each
   * other.
   */
  private Snapshots.Open commonFrom(TableCopy next) {
    if (open != null && open.stands() && common.contains(next)) {
      return open;
    }
    List<TableCopy> all = groups.stream().flatMap(List::stream).toList();
    try {
      return begin(all.subList(all.indexOf(next), all.size()));
    } catch (MigrationException e) {
      if (!e.reason().canConcernOneTable() || groups.size() == 1) {
        throw e;
      }
      // The cause may be a table of another group, such as a dropped one, which must fail alone.
      context.source().close();
      List<TableCopy> group =
          groups.stream().filter(each -> each.contains(next)).findFirst().orElseThrow();
      return begin(group.subList(group.indexOf(next), group.size()));
    }
  }

  private Snapshots.Open begin(List<TableCopy> tables) {
    close();
    common = tables;
    open =
        snapshots
            .transactions()
            .orElseThrow()
            .begin(
                tables.stream()
                    .filter(TableCopy::unfinished)
                    .map(copy -> copy.plan().reading().allRows())
                    .filter(snapshots::isolates)
                    .toList());
    return open;
  }

  /** Call this after the source's connection was closed, which has ended its snapshot. */
  void forgetSnapshot() {
    open = null;
  }

  @Override
  public void close() {
    if (open != null) {
      open.close();
      open = null;
    }
  }
}
