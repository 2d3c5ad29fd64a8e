package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.SchemaChange;
import io.tableferry.api.TargetLoss;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.TargetInventory.FilledColumn;
import io.tableferry.worker.spi.TargetInventory.Refill;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the values that replacing a table's rows would lose, since their column is not copied. */
public final class ClearedColumns {
  private final StepContext context;
  private final PlanFindings findings;
  private final TableName table;
  private final LiveTable live;

  public ClearedColumns(
      StepContext context, PlanFindings findings, TableName table, LiveTable live) {
    this.context = context;
    this.findings = findings;
    this.table = table;
    this.live = live;
  }

  /** The previous copy is this migration's own publish, if that is copied over. */
  void plan(
      SourceSelection side,
      ColumnMapping mapping,
      Optional<TableCopy> previous,
      List<TableCopy> history) {
    boolean recreates = context.migration().spec().target().schemaChange() == SchemaChange.Recreate;
    List<Column> dropped =
        previous.filter(copy -> recreates).stream()
            .flatMap(copy -> SchemaDrift.of(copy.plan(), side, live).dropped().stream())
            .map(ColumnMapping.Pair::target)
            .toList();
    List<Column> copiedBefore =
        TableCopy.lastPublished(history)
            .map(copy -> copy.plan().published().targetColumns())
            .orElse(List.of());
    check(mapping, dropped, copiedBefore);
  }

  /** At the publish, since a column may have been added or filled after planning. */
  public void recheck(TablePlan plan) {
    Alteration alteration = requireNonNull(plan.merging()).alteration();
    check(plan.published(), alteration == null ? List.of() : alteration.dropped(), List.of());
  }

  /**
   * Adds a problem for each filled column, or a note where the loss is allowed or meant.
   *
   * @param givenUp columns that Recreate drops, as the source has
   * @param copiedBefore columns whose values came from a source, whatever their default
   */
  private void check(ColumnMapping mapping, List<Column> givenUp, List<Column> copiedBefore) {
    Set<String> accountedFor =
        Stream.of(mapping.targetColumns(), givenUp)
            .flatMap(Collection::stream)
            .map(Column::name)
            .collect(Collectors.toSet());
    boolean allowed = context.migration().spec().target().allows(TargetLoss.ClearedColumns);
    for (FilledColumn column :
        context.target().catalog().inventory().filledColumns(table, live, accountedFor)) {
      String fate =
          switch (column.refill()) {
            case NULL -> "be cleared in every row";
            case CONSTANT -> "be set to its default in every row";
            case GENERATED -> "get new values from its default or identity in every row";
          };
      // Such as a surrogate key or the time of the load, which each load is meant to set.
      boolean meant =
          column.refill() == Refill.GENERATED
              && copiedBefore.stream().noneMatch(copied -> copied.name().equals(column.name()));
      if (allowed || meant) {
        findings.note(
            table, "column %s is not copied, and will %s.".formatted(column.name(), fate));
      } else {
        findings.addMendable(
            Reason.TargetIncompatible,
            table,
            "column %s has values in the target and is not copied, so it would %s. Copy it too, or give its values up with target.allow: [ClearedColumns]."
                .formatted(column.name(), fate));
      }
    }
  }
}
