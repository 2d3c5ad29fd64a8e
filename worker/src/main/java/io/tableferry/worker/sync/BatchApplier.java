package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.cdc.TableChanges;
import io.tableferry.worker.spi.cdc.TableFailure;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Applies the tables' net changes, and with them records where each table then stands. */
final class BatchApplier {
  /** Keeps a transaction's locks few, where tables need not change together. */
  private static final int MAX_TABLES = 100;

  private final StepContext context;
  private final SyncLedger ledger;
  private final List<SyncedTable> tables;
  private final boolean together;
  private final boolean allPlanned;
  private SyncProgress progress;

  /** The progress has the places of tables that wait too, which stay as they are. */
  BatchApplier(
      StepContext context, SyncLedger ledger, List<SyncedTable> tables, SyncProgress progress) {
    this.context = context;
    this.ledger = ledger;
    this.tables = tables;
    this.progress = progress;
    allPlanned = ledger.roster().problemCount() == 0;
    together = requireNonNull(context.migration().spec().sync()).transactionConsistency();
  }

  SyncProgress progress() {
    return progress;
  }

  /**
   * Every table that streams has all its changes up to the position waiting.
   *
   * @param currentAsOf null if the position is short of any head
   */
  void apply(LogPosition reached, @Nullable Instant currentAsOf) {
    List<SyncedTable> changed =
        tables.stream().filter(table -> table.pending().isPresent()).toList();
    List<List<SyncedTable>> groups =
        changed.isEmpty()
            ? List.of(changed)
            : Lists.partition(changed, together ? changed.size() : MAX_TABLES);
    for (int group = 0; group < groups.size(); group++) {
      boolean last = group == groups.size() - 1;
      while (!commit(
          groups.get(group),
          last ? tables : groups.get(group),
          reached,
          last ? currentAsOf : null)) {
        requireNoneHeldBack();
      }
    }
  }

  /**
   * Under transactionConsistency, throws the problem of a table that readers know to have been in
   * step with the others.
   */
  void requireNoneHeldBack() {
    for (SyncedTable table : tables) {
      Failure problem = table.problem;
      if (together && problem != null && table.copy.state() == TableCopy.State.Published) {
        throw new MigrationException(
            problem.reason(),
            problem.message() + " Under transactionConsistency all other tables wait for it.");
      }
    }
  }

  /** False, with nothing changed, if a table has stalled instead. */
  private boolean commit(
      List<SyncedTable> changed,
      List<SyncedTable> advancing,
      LogPosition reached,
      @Nullable Instant currentAsOf) {
    Map<String, TableOffset> places = new HashMap<>(progress.places());
    tables.stream()
        .filter(
            table ->
                table.copy.state() == TableCopy.State.Published
                    && table.copy.plan().following() != null)
        .forEach(table -> places.put(table.copy.tableKey(), table.place));
    List<SyncedTable> advanced = advancing.stream().filter(SyncedTable::streams).toList();
    advanced.forEach(
        table ->
            places.put(table.copy.tableKey(), table.place.after(reached, currentAsOf != null)));
    List<SyncedTable> applied = changed.stream().filter(SyncedTable::streams).toList();
    long events = applied.stream().mapToLong(table -> table.changes().events()).sum();
    boolean allCurrent =
        currentAsOf != null && allPlanned && tables.stream().allMatch(SyncedTable::streams);
    SyncProgress next =
        new SyncProgress(
            places,
            progress.changes() + events,
            applied.isEmpty() ? progress.lastAppliedAt() : Instant.now().toString(),
            allCurrent ? String.valueOf(currentAsOf) : progress.currentAsOf());
    try {
      ledger.commit(applied.stream().map(this::changesOf).toList(), next);
    } catch (TableFailure e) {
      applied.stream()
          .filter(table -> table.copy.tableKey().equals(e.table().copy().tableKey()))
          .findFirst()
          .orElseThrow()
          .stall(e.failure());
      return false;
    } catch (MigrationException e) {
      if (applied.stream().allMatch(SyncedTable::streams)) {
        throw e;
      }
      return false;
    }
    progress = next;
    advanced.forEach(
        table -> {
          table.place = table.place.after(reached, currentAsOf != null);
          table.dropChanges();
        });
    return true;
  }

  private TableChanges changesOf(SyncedTable table) {
    return NetRows.of(
        context, table.copy, requireNonNull(table.shape), table.changes(), table::stall);
  }
}
