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
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds target columns that are not copied, and so would lose their values in a Replace. */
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

  /** Checks at planning. {@code previous} is this migration's publish that will be overwritten. */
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

  /** Checks again at the publish, since a column may have been added or filled after planning. */
  public void recheck(TablePlan plan) {
    Alteration alteration = requireNonNull(plan.merging()).alteration();
    check(plan.published(), alteration == null ? List.of() : alteration.dropped(), List.of());
  }

  /**
   * Adds a problem for each column that would lose values, or a note if that is allowed or
   * intended.
   *
   * @param dropped columns that Recreate drops, because the source has dropped them
   * @param copiedBefore columns that an earlier copy filled from the source
   */
  private void check(ColumnMapping mapping, List<Column> dropped, List<Column> copiedBefore) {
    Set<String> accountedFor =
        Stream.concat(mapping.targetColumns().stream(), dropped.stream())
            .map(Column::name)
            .collect(Collectors.toSet());
    boolean allowed = context.migration().spec().target().allows(TargetLoss.ClearedColumns);
    for (FilledColumn column :
        context.target().catalog().inventory().filledColumns(table, live, accountedFor)) {
      String effect =
          switch (column.refill()) {
            case NULL ->
                "column %s is not copied, so replacing the rows sets it to NULL in every row.";
            case CONSTANT ->
                "column %s is not copied, so replacing the rows sets it to its default in every row.";
            case GENERATED ->
                "column %s is not copied, so replacing the rows gives it new values from its default or identity.";
          };
      // Each load is expected to set a column such as a surrogate key or a load time.
      boolean intended =
          column.refill() == Refill.GENERATED
              && copiedBefore.stream().noneMatch(copied -> copied.name().equals(column.name()));
      if (allowed || intended) {
        findings.note(table, effect.formatted(column.name()));
      } else {
        findings.addFixableByPreSql(
            Reason.TargetIncompatible,
            table,
            effect.formatted(column.name())
                + " It has values in the target. Copy it too, or accept their loss with target.allow: [ClearedColumns].");
      }
    }
  }
}
