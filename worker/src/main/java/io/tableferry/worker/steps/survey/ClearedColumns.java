package io.tableferry.worker.steps.survey;

import io.tableferry.api.TargetLoss;
import io.tableferry.contract.Reason;
import io.tableferry.worker.engine.Inventory.FilledColumn;
import io.tableferry.worker.engine.Inventory.Refill;
import io.tableferry.worker.engine.LiveTable;
import io.tableferry.worker.plan.Mapping;
import io.tableferry.worker.plan.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.steps.StepContext;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the values that replacing a table's rows would lose, since their column is not copied. */
public final class ClearedColumns {
  private ClearedColumns() {}

  /**
   * Adds a problem for each such column, or a note where the loss is allowed or meant.
   *
   * @param givenUp columns that the spec has dropped in another way
   * @param copiedBefore columns whose values came from a source, whatever their default
   */
  public static void check(
      StepContext context,
      Findings findings,
      TableName table,
      LiveTable live,
      Mapping mapping,
      List<Column> givenUp,
      List<Column> copiedBefore) {
    Set<String> accountedFor =
        Stream.of(mapping.targetColumns(), givenUp)
            .flatMap(Collection::stream)
            .map(Column::name)
            .collect(Collectors.toSet());
    boolean allowed = context.migration().spec().target().allows(TargetLoss.ClearedColumns);
    for (FilledColumn column :
        context.target().inventory().filledColumns(table, live, accountedFor)) {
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
