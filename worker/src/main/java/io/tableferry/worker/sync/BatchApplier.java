package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.load.NewLabels;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.cdc.TableChanges;
import io.tableferry.worker.spi.cdc.TableFailure;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Applies the tables' net changes, and records the new offsets in the same transaction. */
final class BatchApplier {
  /** Limits the locks of one transaction, unless the spec asks for transactionConsistency. */
  private static final int MAX_TABLES = 100;

  private final StepContext context;
  private final SyncLedger ledger;
  private final List<SyncedTable> tables;
  private final boolean together;
  private final boolean allPlanned;
  private SyncProgress progress;

  /** The tables that failed once in this batch, and were given the source's new enum labels. */
  private final Set<SyncedTable> relabelled = new HashSet<>();

  /** Offsets of {@link SyncedTables#waiting} tables in {@code progress} are kept unchanged. */
  BatchApplier(
      StepContext context, SyncLedger ledger, List<SyncedTable> tables, SyncProgress progress) {
    this.context = context;
    this.ledger = ledger;
    this.tables = tables;
    this.progress = progress;
    allPlanned = ledger.syncedTables().problemCount() == 0;
    together = requireNonNull(context.migration().spec().sync()).transactionConsistency();
  }

  SyncProgress progress() {
    return progress;
  }

  /**
   * Applies the buffered changes, which must be complete up to {@code reached}.
   *
   * @param currentAsOf the source's time at that position; null if the log has later changes
   */
  void apply(LogPosition reached, @Nullable Instant currentAsOf) {
    relabelled.clear();
    List<SyncedTable> changed =
        tables.stream().filter(table -> table.pending().isPresent()).toList();
    List<List<SyncedTable>> groups =
        changed.isEmpty()
            ? List.of(changed)
            : Lists.partition(changed, together ? changed.size() : MAX_TABLES);
    for (int group = 0; group < groups.size(); group++) {
      boolean last = group == groups.size() - 1;
      List<SyncedTable> members = groups.get(group);
      while (!commit(members, last ? tables : members, reached, last ? currentAsOf : null)) {
        requireNoneHeldBack();
      }
    }
  }

  /** Throws if a published table has stalled and the spec asks for transactionConsistency. */
  void requireNoneHeldBack() {
    for (SyncedTable table : tables) {
      Failure problem = table.problem;
      if (together && problem != null && table.copy.published()) {
        throw new MigrationException(
            problem.reason(),
            problem.message() + " Under transactionConsistency all other tables wait for it.");
      }
    }
  }

  /** Returns false, and commits nothing, if a table stalled or must be tried again. */
  private boolean commit(
      List<SyncedTable> changed,
      List<SyncedTable> advancing,
      LogPosition reached,
      @Nullable Instant currentAsOf) {
    Map<String, TableOffset> offsets = new HashMap<>(progress.offsets());
    tables.stream()
        .filter(table -> table.copy.published() && table.copy.plan().following() != null)
        .forEach(table -> offsets.put(table.copy.tableKey(), table.offset));
    List<SyncedTable> advanced = advancing.stream().filter(SyncedTable::streams).toList();
    advanced.forEach(
        table ->
            offsets.put(table.copy.tableKey(), table.offset.after(reached, currentAsOf != null)));
    List<SyncedTable> applied = changed.stream().filter(SyncedTable::streams).toList();
    long events = applied.stream().mapToLong(table -> table.changes().events()).sum();
    boolean allCurrent =
        currentAsOf != null && allPlanned && tables.stream().allMatch(SyncedTable::streams);
    SyncProgress next =
        new SyncProgress(
            offsets,
            progress.changes() + events,
            applied.isEmpty() ? progress.lastAppliedAt() : Instant.now().toString(),
            allCurrent ? String.valueOf(currentAsOf) : progress.currentAsOf());
    try {
      ledger.commit(applied.stream().map(this::changesOf).toList(), next);
    } catch (TableFailure e) {
      SyncedTable failed =
          applied.stream()
              .filter(table -> table.copy.tableKey().equals(e.table().copy().tableKey()))
              .findFirst()
              .orElseThrow();
      failed.stallOnFailure(
          () -> {
            if (!relabelled.add(failed) || !NewLabels.add(context, failed.copy.plan())) {
              failed.stall(e.failure());
            }
          });
      return false;
    } catch (MigrationException e) {
      if (applied.stream().allMatch(SyncedTable::streams)) {
        throw e;
      }
      return false;
    }
    ledger.applier().notesOnLastCommit().forEach(context.listener()::note);
    progress = next;
    for (SyncedTable table : advanced) {
      table.offset = table.offset.after(reached, currentAsOf != null);
      table.dropChanges();
    }
    return true;
  }

  private TableChanges changesOf(SyncedTable table) {
    return NetRows.of(
        context, table.copy, requireNonNull(table.shape), table.changes(), table::stall);
  }
}
