package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.SchemaChange;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.planning.ColumnPlanner;
import io.tableferry.worker.planning.PlanFindings;
import io.tableferry.worker.planning.SchemaChanges;
import io.tableferry.worker.planning.SourceSelection;
import io.tableferry.worker.planning.SyncPlanner;
import io.tableferry.worker.planning.TableSearch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.cdc.Change;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Looks for what the stream does not tell: that a table has changed its columns, has stopped being
 * captured, or is no longer the one that was loaded.
 */
final class SourceInspector {
  private final StepContext context;
  private final ChangeCapture capture;
  private final ChangeApplier replica;
  private final Map<TableName, TableSearch.Wanted> wanted = new HashMap<>();
  private boolean needsPlan;

  SourceInspector(StepContext context, ChangeCapture capture, ChangeApplier replica) {
    this.context = context;
    this.capture = capture;
    this.replica = replica;
  }

  /** Whether anything was found that a plan step takes care of. */
  boolean needsPlan() {
    return needsPlan;
  }

  /** Finds the spec's tables anew, since a wildcard may match others by now. */
  void search(SyncedTables roster) {
    List<TableSearch.Wanted> tables = new TableSearch(context, new PlanFindings()).find();
    wanted.clear();
    tables.forEach(table -> wanted.put(table.target(), table));
    needsPlan |= !SyncedTables.searchOf(tables).equals(roster.search());
  }

  /**
   * Gives a published table its shape, by today's settings and today's target table, or stalls it.
   */
  void admit(SyncedTable table) {
    guarded(
        table,
        () -> {
          SourceSelection side = unchangedSource(table);
          requireSameTarget(table);
          PlanFindings findings = new PlanFindings();
          ColumnMapping mapping =
              new ColumnPlanner(context, findings, wantedFor(table), side.shape(), side.settings())
                  .map(context.target().catalog().describe(table.copy.plan().target()));
          findings.throwIfAny();
          if (!names(mapping.sourceColumns())
              .equals(names(table.copy.plan().mapping().sourceColumns()))) {
            throw new MigrationException(
                Reason.TargetChanged,
                "the target table takes other columns than those that were loaded.");
          }
          table.shape = new RowShape(mapping, table.following().key());
          requireCaptured(table);
          SyncPlanner.checkKey(
              findings, table.copy.plan().source(), mapping, table.following().key());
          replica
              .problems(table.copy.plan().target(), mapping.targetColumns())
              .forEach(
                  problem ->
                      findings.add(Reason.TargetIncompatible, table.copy.plan().source(), problem));
          findings.throwIfAny();
        });
  }

  /** Stalls a table that streams, if it must not go on. */
  void check(SyncedTable table) {
    guarded(
        table,
        () -> {
          unchangedSource(table);
          requireSameTarget(table);
          requireCaptured(table);
        });
  }

  /**
   * Why these changes must not be applied, if so. Otherwise the table's place covers their labels
   * and partitions from now on, and is committed with them.
   */
  Optional<Failure> confirm(SyncedTable table, NetChanges changes) {
    if (!table.confirmed.containsAll(changes.labels())
        || !table.confirmedPartitions.containsAll(changes.partitions().keySet())) {
      try {
        renew(table, changes.labels(), changes.partitions().values());
        table.confirmed.addAll(changes.labels());
        table.confirmedPartitions.addAll(changes.partitions().keySet());
      } catch (MigrationException e) {
        if (e.reason().isTransient()) {
          throw e;
        }
        return Optional.of(e.failure());
      }
    }
    return Optional.empty();
  }

  private void renew(
      SyncedTable table, Set<Change.Label> labels, Collection<Change.Partition> written) {
    capture
        .silentChanges()
        .map(it -> it.confirm(table.copy.plan().source(), table.bookmark(), labels, written))
        .filter(renewed -> !renewed.equals(table.bookmark().capture()))
        .ifPresent(renewed -> table.place = table.place.withCapture(renewed));
  }

  private void guarded(SyncedTable table, Runnable checks) {
    table.sinceCheck.reset().start();
    try {
      checks.run();
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      table.stall(e.failure());
    }
  }

  private TableSearch.Wanted wantedFor(SyncedTable table) {
    TableSearch.Wanted found = wanted.get(table.copy.plan().target());
    if (found == null) {
      throw new MigrationException(
          Reason.TableNotFound,
          "the source has no such table any more. Restore it, or take it out of the spec.");
    }
    return found;
  }

  private SourceSelection unchangedSource(SyncedTable table) {
    TablePlan plan = table.copy.plan();
    SourceSelection side = SourceSelection.of(context, wantedFor(table), new PlanFindings());
    if (!side.shape().hash().equals(plan.reading().shape())) {
      needsPlan |= context.migration().spec().target().schemaChange() != SchemaChange.Stall;
      Optional<String> change =
          context
              .target()
              .catalog()
              .describe(plan.target())
              .flatMap(
                  live ->
                      new SchemaChanges(context, wantedFor(table), side, plan, live).describe());
      if (change.isPresent()) {
        throw new MigrationException(Reason.SchemaChanged, change.get());
      }
    }
    return side;
  }

  private void requireSameTarget(SyncedTable table) {
    if (!context
        .target()
        .catalog()
        .idOf(table.copy.plan().target())
        .equals(Optional.of(requireNonNull(table.copy.proof()).tableId()))) {
      throw new MigrationException(
          Reason.TargetChanged,
          "the target table has been dropped since it was loaded. See that nothing else writes it.");
    }
  }

  private void requireCaptured(SyncedTable table) {
    List<String> problems = capture.problems(table.captured());
    TableName source = table.copy.plan().source();
    String gap = capture.gaps(Map.of(source, table.bookmark())).get(source);
    if (gap != null) {
      throw new MigrationException(
          Reason.ChangesLost,
          "there is a gap in its changes: " + (gap + " " + String.join(" ", problems)).strip());
    } else if (!problems.isEmpty()) {
      throw new MigrationException(Reason.NotCaptured, String.join(" ", problems));
    }
    renew(table, Set.of(), List.of()); // an attached partition must be taken in while it is empty
  }

  private static Set<String> names(List<Column> columns) {
    return columns.stream().map(Column::name).collect(Collectors.toSet());
  }
}
