package io.tableferry.worker.load;

import io.tableferry.contract.Guarantee;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Step;
import io.tableferry.worker.load.ParallelReads.Loaded;
import io.tableferry.worker.model.ForeignKeyGroup;
import io.tableferry.worker.model.ReadSpec;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.UnitPacker.Part;
import io.tableferry.worker.runtime.ParallelSessions;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.Target;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Copies a table again after it changed while its partitions were read. The new copy is the table's
 * next epoch. It is read in one snapshot, and its foreign-key group must show that snapshot too.
 */
final class Rereads {
  private final StepContext context;
  private final Step step;
  private final Target target;
  private final Snapshots snapshots;
  private final ParallelReads reads;
  private final ParallelChecks checks;

  /** The keys of the tables that have been read again in partitions, and as a whole. */
  private final Set<String> triedInParts = new HashSet<>();

  private final Set<String> triedWhole = new HashSet<>();

  Rereads(StepContext context, Step step, ParallelReads reads, ParallelChecks checks) {
    this.context = context;
    this.step = step;
    this.reads = reads;
    this.checks = checks;
    target = context.target();
    snapshots = context.source().snapshots();
  }

  /** Drops the unit's snapshot, in case its holder or an earlier publisher has died. */
  void releaseSnapshot(List<TableCopy> copies) {
    if (copies.stream().anyMatch(TableCopy::unfinished)) {
      new SnapshotHolds(context).leave(step);
    }
  }

  /**
   * Finishes the repeated copies that an earlier publish step began before it was killed. False if
   * there were none.
   */
  boolean resume(List<TableCopy> group) {
    List<TableCopy> unloaded =
        group.stream()
            .filter(copy -> copy.plan().readsAgain() && copy.state() == TableCopy.State.Copying)
            .filter(copy -> Loaded.of(target, copy).isEmpty())
            .toList();
    if (!unloaded.isEmpty()) {
      load(group.stream().filter(copy -> unloaded.contains(copy) || canFollow(copy)).toList());
    }
    return !unloaded.isEmpty();
  }

  /**
   * Replaces the copy with a new one, and loads that. The second time, the new copy has one
   * partition, since a filter on the clock selects other rows for each. After that, this throws.
   */
  void readAgain(TableCopy changed) {
    boolean inParts =
        changed.plan().partitions().count() > 1 && triedInParts.add(changed.tableKey());
    if (!hasSnapshot(changed) || triedWhole.contains(changed.tableKey())) {
      throw context
          .abandon(changed, Reason.SourceChanging, whyStalled())
          .about(changed.plan().target());
    }
    List<TableCopy> group = withItsGroup(changed);
    note(
        changed.plan().source() + " changed while it was copied. Reading it again, in one snapshot",
        group);
    TableCopy again =
        inParts && inParallel(group) ? partitioned(changed.reread(), changed) : changed.reread();
    if (again.plan().partitions().count() == 1) {
      triedWhole.add(changed.tableKey());
    }
    replaceAndLoad(changed, again, group);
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
    TableCopy again = failed.rereadWithOrdinaryColumns();
    replaceAndLoad(failed, inParallel(group) ? partitioned(again, failed) : again, group);
  }

  private void replaceAndLoad(TableCopy cause, TableCopy again, List<TableCopy> group) {
    boolean compares = comparesFirst(group);
    load(
        group.stream()
            .map(
                copy ->
                    copy.equals(cause)
                        ? replace(copy, again)
                        : compares ? copy : replace(copy, copy.reread()))
            .toList());
  }

  /** Whether only the tables that differ are copied again. Small ones cost no more to copy. */
  private static boolean comparesFirst(List<TableCopy> group) {
    return group.stream().anyMatch(ParallelChecks::isLarge);
  }

  private boolean inParallel(List<TableCopy> group) {
    return reads.possible()
        && comparesFirst(group)
        && group.stream().allMatch(copy -> snapshots.shares(rows(copy)));
  }

  /** Whether the copy can be made to show the snapshot in which another one is read again. */
  private boolean canFollow(TableCopy copy) {
    return copy.state() == TableCopy.State.Copying && hasSnapshot(copy);
  }

  private boolean hasSnapshot(TableCopy copy) {
    return snapshots.isolates(rows(copy)) || snapshots.shares(rows(copy));
  }

  /** The new copy with the partitions of the earlier one, if their bounds are still valid. */
  private TableCopy partitioned(TableCopy again, TableCopy earlier) {
    ReadSpec reading = earlier.plan().reading();
    return !context.source().statistics().hasStorageOf(reading.partition(0))
        ? again
        : new TableCopy(
            again.tableKey(),
            again.epoch(),
            again.state(),
            again.owner(),
            again.runId(),
            again.identity(),
            again.plan().with(plan -> plan.reading = reading),
            null,
            null);
  }

  private void note(String start, List<TableCopy> group) {
    context
        .listener()
        .note(
            start
                + (group.size() == 1 ? "." : ", with the other tables of its foreign-key group."));
  }

  /**
   * The copies that must show the new snapshot. A foreign-key group must show one point in time, or
   * its keys might not hold.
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
            .filter(copy -> copy.equals(changed) || canFollow(copy))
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

  /** Makes each copy show one new snapshot: by loading it, or by finding that it does already. */
  private void load(List<TableCopy> copies) {
    List<TableCopy> group = new ArrayList<>(copies);
    AtomicBoolean done = new AtomicBoolean();
    if (inParallel(group)) {
      reads.holding(group, held -> done.set(loadInParallel(group, held)));
    }
    if (!done.get()) {
      loadAlone(group);
    }
  }

  /** Puts the new copies into the list. False if the threads could not load every partition. */
  private boolean loadInParallel(List<TableCopy> group, Snapshots.Held held) {
    Map<String, Boolean> unchanged =
        reads.compare(
            group.stream().flatMap(copy -> Loaded.of(target, copy).stream()).toList(), held);
    List<TableCopy> toLoad = new ArrayList<>();
    for (int place = 0; place < group.size(); place++) {
      TableCopy copy = group.get(place);
      if (unchanged.getOrDefault(copy.runOnceScope(), false)) {
        checks.shows(copy, held.snapshot().time().with(Guarantee.Snapshot));
        continue;
      }
      TableCopy again = isNew(copy) ? copy : replace(copy, partitioned(copy.reread(), copy));
      group.set(place, again);
      toLoad.add(again);
      onCopy(context, again, () -> prepare(again));
    }
    AtomicInteger unread =
        new AtomicInteger(toLoad.stream().mapToInt(copy -> copy.plan().partitions().count()).sum());
    ParallelReads.Reader loading =
        (own, part, snapshot) -> {
          load(own, part.copy(), part.partition(), snapshot);
          unread.decrementAndGet();
        };
    for (ParallelSessions.Failed<Part> failed : reads.each(toLoad, held, loading)) {
      // If the source table was rewritten, it can still be read as one partition.
      if (failed.error().reason() != Reason.SourceChanged) {
        throw failed.error();
      }
    }
    return unread.get() == 0;
  }

  private void loadAlone(List<TableCopy> group) {
    Map<Boolean, List<TableCopy>> isolated =
        group.stream().collect(Collectors.groupingBy(copy -> snapshots.isolates(rows(copy))));
    List<TableCopy> inTransaction = isolated.getOrDefault(true, List.of());
    if (!inTransaction.isEmpty()) {
      try (Snapshots.Open snapshot =
          snapshots
              .transactions()
              .orElseThrow()
              .begin(inTransaction.stream().map(Rereads::rows).toList())) {
        loadAlone(inTransaction, snapshot);
      }
    }
    List<TableCopy> others = isolated.getOrDefault(false, List.of());
    boolean held =
        !others.isEmpty()
            && others.stream().allMatch(copy -> snapshots.shares(rows(copy)))
            && reads.holding(
                others,
                holder -> {
                  try (Snapshots.Open snapshot =
                      snapshots
                          .sharing()
                          .flatMap(sharing -> sharing.join(holder.snapshot(), rows(others.get(0))))
                          .orElse(null)) {
                    loadAlone(others, snapshot);
                  }
                });
    if (!held) {
      loadAlone(others, null); // a second read must then check the rows
    }
  }

  /**
   * Replaces every copy that differs before it loads any. Only a copy without its receipts tells a
   * successor that the group does not show one snapshot yet.
   */
  private void loadAlone(List<TableCopy> copies, Snapshots.@Nullable Open snapshot) {
    List<TableCopy> toLoad = new ArrayList<>();
    for (TableCopy copy : copies) {
      if (Loaded.of(target, copy).filter(table -> shows(table, snapshot)).isEmpty()) {
        boolean usable = isNew(copy) && copy.plan().partitions().count() == 1;
        toLoad.add(usable ? copy : replace(copy, copy.reread()));
      }
    }
    for (TableCopy again : toLoad) {
      onCopy(context, again, () -> prepare(again));
      load(context, again, 0, snapshot);
    }
  }

  private boolean shows(Loaded table, Snapshots.@Nullable Open snapshot) {
    TableCopy copy = table.copy();
    AtomicBoolean same = new AtomicBoolean();
    onCopy(
        context,
        copy,
        () -> {
          Verifier.requireSameColumns(context, copy);
          same.set(new ConsistencyCheck(context, copy, table.receipts().values()).readsAsBefore());
          if (snapshot != null) {
            PartitionLoad.requireOpen(snapshot);
          }
        });
    if (same.get() && snapshot != null) {
      checks.shows(copy, snapshot.takenAt().with(Guarantee.Snapshot));
    }
    return same.get();
  }

  /** Whether the copy is a repeated one that has no rows yet. */
  private boolean isNew(TableCopy copy) {
    return copy.plan().readsAgain() && target.partitions(copy).receipts().isEmpty();
  }

  /** Drops the work of the copy that was replaced, and creates that of the new one. */
  private void prepare(TableCopy again) {
    for (TableCopy earlier : target.ledger().history(again.tableKey())) {
      if (earlier.epoch() < again.epoch()
          && earlier.plan().id().random().equals(again.plan().id().random())) {
        context.discard(earlier);
      }
    }
    context.fence(again, SessionTag.Role.Copy, 0);
    target.partitions(again).prepare();
  }

  private static void load(
      StepContext own, TableCopy again, int partition, Snapshots.@Nullable Open snapshot) {
    onCopy(
        own,
        again,
        () -> {
          own.fence(again, SessionTag.Role.Copy, partition);
          SourceTable shape = Verifier.requireSameColumns(own, again);
          PartitionLoad.run(own, again, shape, partition, snapshot, read -> {});
        });
  }

  private static void onCopy(StepContext own, TableCopy copy, Runnable work) {
    try {
      own.workOn(
          copy,
          () -> {
            work.run();
            return true;
          });
    } catch (MigrationException e) {
      throw e.about(copy.plan().source());
    }
  }

  private static RowSelection rows(TableCopy copy) {
    return copy.plan().reading().allRows();
  }
}
