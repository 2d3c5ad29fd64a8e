package io.tableferry.worker.load;

import static java.util.Objects.requireNonNull;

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
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Chooses the snapshot, if any, in which each partition of one copy task is read. */
final class SnapshotSelector implements AutoCloseable {
  private final StepContext context;
  private final Snapshots snapshots;
  private final Step step;
  private final boolean mayBeHeld;
  private final List<List<TableCopy>> groups;
  private Snapshots.@Nullable Open open;

  /** Whether the open snapshot serves every read, since a batch is being copied. */
  private boolean inBatch;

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
    if (inBatch) {
      return reading.apply(open);
    }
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
        open = new SnapshotHolds(context).join(step, List.of(toLock)).orElse(null);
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
   * Runs work in which all of these tables are read in one snapshot. The result is empty if they
   * need none or can get none, so that each table must be read by itself.
   */
  List<Receipt> readBatch(List<TableCopy> tables, Supplier<List<Receipt>> work) {
    try {
      if (!tables.stream().allMatch(this::joinsBatch)) {
        return List.of();
      }
      if (mayBeHeld) {
        close();
        open =
            new SnapshotHolds(context)
                .join(step, tables.stream().map(copy -> copy.plan().reading().allRows()).toList())
                .orElseGet(() -> begin(tables));
      } else {
        open = commonFrom(tables.get(0));
        if (!common.containsAll(tables)) {
          return List.of();
        }
      }
      inBatch = true;
      List<Receipt> receipts = work.get();
      if (receipts.isEmpty()) {
        PartitionLoad.requireOpen(requireNonNull(open));
      }
      return receipts;
    } catch (MigrationException e) {
      // The table that has caused this meets the error again, and fails alone.
      context.source().close();
      forgetSnapshot();
      return List.of();
    } finally {
      inBatch = false;
      if (mayBeHeld) {
        close();
      }
    }
  }

  private boolean joinsBatch(TableCopy copy) {
    RowSelection rows = copy.plan().reading().allRows();
    return copy.unfinished()
        && context.consistencyOf(copy.plan()) == Consistency.Snapshot
        && snapshots.isolates(rows)
        && (!mayBeHeld || snapshots.shares(rows));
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
