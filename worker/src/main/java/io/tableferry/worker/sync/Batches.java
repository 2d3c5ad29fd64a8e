package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.engine.changes.TableChanges;
import io.tableferry.worker.engine.changes.TableFailure;
import io.tableferry.worker.plan.Copy;
import io.tableferry.worker.plan.Position;
import io.tableferry.worker.steps.StepContext;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Applies the tables' net changes, and with them records where each table then stands. */
final class Batches {
  /** Keeps a transaction's locks few, where tables need not change together. */
  private static final int MAX_TABLES = 100;

  private final StepContext context;
  private final SyncLedger ledger;
  private final List<Followed> tables;
  private final boolean together;
  private final boolean allPlanned;
  private Progress progress;

  /** The progress has the places of tables that wait too, which stay as they are. */
  Batches(StepContext context, SyncLedger ledger, List<Followed> tables, Progress progress) {
    this.context = context;
    this.ledger = ledger;
    this.tables = tables;
    this.progress = progress;
    allPlanned = ledger.roster().problemCount() == 0;
    together = requireNonNull(context.migration().spec().sync()).transactionConsistency();
  }

  Progress progress() {
    return progress;
  }

  /**
   * Every table that streams has all its changes up to the position waiting.
   *
   * @param currentAsOf null if the position is short of any head
   */
  void apply(Position reached, @Nullable Instant currentAsOf) {
    List<Followed> changed = tables.stream().filter(table -> table.pending().isPresent()).toList();
    List<List<Followed>> groups =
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
    for (Followed table : tables) {
      Failure problem = table.problem;
      if (together && problem != null && table.copy.state() == Copy.State.Published) {
        throw new MigrationException(
            problem.reason(),
            problem.message() + " Under transactionConsistency all other tables wait for it.");
      }
    }
  }

  /** False, with nothing changed, if a table has stalled instead. */
  private boolean commit(
      List<Followed> changed,
      List<Followed> advancing,
      Position reached,
      @Nullable Instant currentAsOf) {
    Map<String, Place> places = new HashMap<>(progress.places());
    tables.stream()
        .filter(
            table ->
                table.copy.state() == Copy.State.Published && table.copy.plan().following() != null)
        .forEach(table -> places.put(table.copy.tableKey(), table.place));
    List<Followed> advanced = advancing.stream().filter(Followed::streams).toList();
    advanced.forEach(
        table ->
            places.put(table.copy.tableKey(), table.place.after(reached, currentAsOf != null)));
    List<Followed> applied = changed.stream().filter(Followed::streams).toList();
    long events = applied.stream().mapToLong(table -> table.changes().events()).sum();
    boolean allCurrent =
        currentAsOf != null && allPlanned && tables.stream().allMatch(Followed::streams);
    Progress next =
        new Progress(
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
      if (applied.stream().allMatch(Followed::streams)) {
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

  private TableChanges changesOf(Followed table) {
    return NetRows.of(
        context, table.copy, requireNonNull(table.shape), table.changes(), table::stall);
  }
}
