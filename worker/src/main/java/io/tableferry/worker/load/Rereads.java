package io.tableferry.worker.load;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Step;
import io.tableferry.worker.model.ForeignKeyGroup;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.runtime.Shutdown;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.Target;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Copies a table again after it changed while its partitions were read. The new copy is the table's
 * next epoch, and is read whole in one snapshot.
 */
final class Rereads {
  private final StepContext context;
  private final Step step;
  private final Target target;
  private final Snapshots snapshots;
  private final SnapshotHolds holds;
  private final Set<String> tried = new HashSet<>();

  Rereads(StepContext context, Step step) {
    this.context = context;
    this.step = step;
    target = context.target();
    snapshots = context.source().snapshots();
    holds = new SnapshotHolds(context);
  }

  /** Drops the unit's snapshot, in case its holder or an earlier publisher has died. */
  void releaseSnapshot(List<TableCopy> copies) {
    if (copies.stream().anyMatch(TableCopy::unfinished)) {
      holds.leave(step);
    }
  }

  /** Finishes the repeated copies that an earlier publish step began before it was killed. */
  void resume(List<TableCopy> copies) {
    load(copies.stream().filter(copy -> copy.plan().readsAgain()).toList());
  }

  /**
   * Replaces the copy with a new one, and loads that. Throws if this table was read again before.
   */
  void readAgain(TableCopy changed) {
    RowSelection rows = rows(changed);
    if (!(snapshots.isolates(rows) || snapshots.shares(rows)) || !tried.add(changed.tableKey())) {
      throw context
          .abandon(changed, Reason.SourceChanging, whyStalled())
          .about(changed.plan().target());
    }
    List<TableCopy> group = withItsGroup(changed);
    note(
        changed.plan().source() + " changed while it was copied. Reading it again, in one snapshot",
        group);
    load(group.stream().map(copy -> replace(copy, copy.reread())).toList());
  }

  /** Replaces the copy with one that has ordinary columns in place of computed ones or domains. */
  void readWithOrdinaryColumns(TableCopy failed) {
    List<TableCopy> group = withItsGroup(failed);
    note(
        failed.plan().target()
            + (failed.plan().formulas().isEmpty()
                ? ": a row of the source breaks a domain in the target"
                : ": the target's formulas do not give the source's values")
            + ". Copying it again with ordinary columns",
        group);
    load(
        group.stream()
            .map(
                copy ->
                    replace(
                        copy,
                        copy.equals(failed) ? copy.rereadWithOrdinaryColumns() : copy.reread()))
            .toList());
  }

  private void note(String start, List<TableCopy> group) {
    context
        .listener()
        .note(
            start
                + (group.size() == 1 ? "." : ", with the other tables of its foreign-key group."));
  }

  /**
   * The copies to read again. A foreign-key group must show one point in time, or its keys might
   * not hold.
   */
  private List<TableCopy> withItsGroup(TableCopy changed) {
    List<TableCopy> group =
        ForeignKeyGroup.of(
                target.ledger().units().unit(step).copies(),
                context.migration().spec().publishMode())
            .stream()
            .map(ForeignKeyGroup::tables)
            .filter(tables -> tables.contains(changed))
            .flatMap(List::stream)
            .filter(
                copy ->
                    copy.equals(changed)
                        || (copy.state() == TableCopy.State.Copying
                            && (snapshots.isolates(rows(copy)) || snapshots.shares(rows(copy)))))
            .toList();
    if (group.isEmpty()) {
      throw Ledger.lostRace();
    }
    return group;
  }

  private TableCopy replace(TableCopy changed, TableCopy again) {
    List<TableCopy> history = target.ledger().history(changed.tableKey());
    // If another worker has replaced the copy first, the retry continues with its new copy.
    if (!history.get(history.size() - 1).equals(changed)
        || !target.ledger().begin(again, history)) {
      throw Ledger.lostRace();
    }
    return again;
  }

  private String whyStalled() {
    return "the source changed while it was copied, and no snapshot of it could be read, so it was not published. Stop writes to it, or read a restored copy of the database, "
        + snapshots.waysToSnapshots().stream()
            .map(way -> "or " + way + ", ")
            .collect(Collectors.joining())
        + "or accept rows of different moments with consistency: PerPartition; then retry.";
  }

  @SuppressWarnings("try") // the resource only has to be open
  private void load(List<TableCopy> rereads) {
    List<TableCopy> unloaded =
        rereads.stream()
            .filter(
                copy ->
                    copy.state() == TableCopy.State.Copying
                        && target.partitions(copy).receipt(0).isEmpty())
            .toList();
    Map<Boolean, List<TableCopy>> isolated =
        unloaded.stream().collect(Collectors.groupingBy(copy -> snapshots.isolates(rows(copy))));
    List<TableCopy> inTransaction = isolated.getOrDefault(true, List.of());
    if (!inTransaction.isEmpty()) {
      try (Snapshots.Open snapshot =
          snapshots
              .transactions()
              .orElseThrow()
              .begin(inTransaction.stream().map(Rereads::rows).toList())) {
        inTransaction.forEach(copy -> load(copy, snapshot));
      }
    }
    List<TableCopy> others = isolated.getOrDefault(false, List.of());
    if (!others.isEmpty()) {
      try (Shutdown delayed = Shutdown.delay()) {
        try (Snapshots.Open snapshot =
            sharedSnapshot(others.stream().map(Rereads::rows).toList())) {
          others.forEach(copy -> load(copy, snapshot));
        } finally {
          holds.leave(step);
        }
      }
    }
  }

  private void load(TableCopy again, Snapshots.@Nullable Open snapshot) {
    for (TableCopy earlier : target.ledger().history(again.tableKey())) {
      if (earlier.epoch() == again.epoch() - 1) {
        context.discard(earlier);
      }
    }
    try {
      context.workOn(
          again,
          () -> {
            context.fence(again, SessionTag.Role.Copy, 0);
            target.partitions(again).prepare();
            SourceTable shape = Verifier.requireSameColumns(context, again);
            return PartitionLoad.run(context, again, shape, 0, snapshot, read -> {});
          });
    } catch (MigrationException e) {
      throw e.about(again.plan().source());
    }
  }

  /** Null if the source refuses a snapshot. The rows must then be checked by a second read. */
  private Snapshots.@Nullable Open sharedSnapshot(List<RowSelection> rows) {
    if (!rows.stream().allMatch(snapshots::shares)) {
      return null;
    }
    try (Snapshots.Held held = snapshots.sharing().orElseThrow().hold(holds.prefix(step), rows)) {
      return snapshots
          .sharing()
          .flatMap(sharing -> sharing.join(held.snapshot(), rows.get(0)))
          .orElse(null);
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      return null;
    }
  }

  private static RowSelection rows(TableCopy copy) {
    return copy.plan().reading().allRows();
  }
}
