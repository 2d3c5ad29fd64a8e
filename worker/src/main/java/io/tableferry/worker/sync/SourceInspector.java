package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.SchemaChange;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.load.PartitionFollower;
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
 * Finds problems that the change stream does not show: a table has changed its columns, is no
 * longer captured, or was dropped and created again.
 */
final class SourceInspector {
  private final StepContext context;
  private final ChangeCapture capture;
  private final ChangeApplier applier;
  private final Map<TableName, TableSearch.Wanted> wanted = new HashMap<>();
  private final PartitionFollower partitions;
  private boolean needsPlan;

  SourceInspector(StepContext context, ChangeCapture capture, ChangeApplier applier) {
    this.context = context;
    this.capture = capture;
    this.applier = applier;
    partitions = new PartitionFollower(context);
  }

  /** Whether a change was found that needs a new plan step. */
  boolean needsPlan() {
    return needsPlan;
  }

  /** Lists the spec's tables again, because a wildcard may match other tables by now. */
  void search(SyncedTables syncedTables) {
    List<TableSearch.Wanted> tables = new TableSearch(context, new PlanFindings()).find();
    wanted.clear();
    tables.forEach(table -> wanted.put(table.target(), table));
    needsPlan |= !SyncedTables.searchOf(tables).equals(syncedTables.search());
  }

  /** Maps a published table's columns by the current spec and target table, or stalls the table. */
  void admit(SyncedTable table) {
    table.sinceCheck.reset().start();
    table.stallOnFailure(() -> mapColumns(table));
  }

  private void mapColumns(SyncedTable table) {
    TablePlan plan = table.copy.plan();
    SourceSelection side = unchangedSource(table);
    requireSameTarget(table);
    PlanFindings findings = new PlanFindings();
    ColumnMapping mapping =
        new ColumnPlanner(context, findings, wantedFor(table), side.shape(), side.settings())
            .map(context.target().catalog().describe(plan.target()));
    findings.throwIfAny();
    if (!names(mapping.sourceColumns()).equals(names(plan.mapping().sourceColumns()))) {
      throw new MigrationException(
          Reason.TargetChanged,
          "the target table now has other columns than those that were loaded.");
    }
    table.shape = new RowShape(mapping, table.following().key());
    requireCaptured(table);
    SyncPlanner.checkKey(findings, plan.source(), mapping, table.following().key());
    applier
        .problems(plan.target(), mapping.targetColumns())
        .forEach(problem -> findings.add(Reason.TargetIncompatible, plan.source(), problem));
    findings.throwIfAny();
  }

  /** Stalls a synced table if its changes can no longer be applied safely. */
  void check(SyncedTable table) {
    table.sinceCheck.reset().start();
    table.stallOnFailure(
        () -> {
          unchangedSource(table);
          requireSameTarget(table);
          requireCaptured(table);
          partitions.catchUp(table.copy);
        });
  }

  /**
   * Returns why the changes must not be applied, if there is a reason. Otherwise records their enum
   * labels and source partitions in the table's offset, which is committed with the changes.
   */
  Optional<Failure> confirm(SyncedTable table, NetChanges changes) {
    if (!table.confirmed.containsAll(changes.labels())
        || !table.confirmedPartitions.containsAll(changes.partitions().keySet())) {
      try {
        renew(table, changes.labels(), changes.partitions().values());
        partitions.beforeWriting(table.copy, () -> {});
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
        .map(it -> it.confirm(table.source(), table.startOffset(), labels, written))
        .filter(renewed -> !renewed.equals(table.startOffset().capture()))
        .ifPresent(renewed -> table.offset = table.offset.withCapture(renewed));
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
    Optional<String> id = context.target().catalog().idOf(table.copy.plan().target());
    if (!id.equals(Optional.of(requireNonNull(table.copy.proof()).tableId()))) {
      throw new MigrationException(
          Reason.TargetChanged,
          "the target table has been dropped since it was loaded. Make sure that nothing else writes to it.");
    }
  }

  private void requireCaptured(SyncedTable table) {
    List<String> problems = capture.problems(table.captured());
    String gap = capture.gaps(Map.of(table.source(), table.startOffset())).get(table.source());
    if (gap != null) {
      throw new MigrationException(
          Reason.ChangesLost, (gap + " " + String.join(" ", problems)).strip());
    } else if (!problems.isEmpty()) {
      throw new MigrationException(Reason.NotCaptured, String.join(" ", problems));
    }
    renew(
        table, Set.of(),
        List.of()); // a newly attached partition must be recorded while it is empty
  }

  private static Set<String> names(List<Column> columns) {
    return columns.stream().map(Column::name).collect(Collectors.toSet());
  }
}
