package io.tableferry.worker.planning;

import io.tableferry.worker.expression.ExpressionTranslator;
import io.tableferry.worker.expression.SqlLanguage;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.runtime.StepContext;
import java.util.List;
import java.util.Optional;

/**
 * What the planners of {@link TablePart}s share. The tables' columns, keys and sequences are
 * planned before them.
 *
 * @param drafts all tables that this plan creates
 */
record PartPlanning(
    StepContext context,
    PlanFindings findings,
    ObjectNames names,
    SqlLanguage from,
    SqlLanguage to,
    List<TableDefinitionBuilder> drafts) {

  /** Runs the planners. The target creates a table's parts in this order. */
  void run() {
    drafts.forEach(draft -> new RulePlanner(this, draft).plan());
  }

  /** Adapts a part to the target. Empty if the target cannot have it. */
  Optional<TablePart> fit(TablePart part) {
    return context.target().creator().fit(part);
  }

  ExpressionTranslator translator(TableDefinitionBuilder draft) {
    return new ExpressionTranslator(from, to, draft.keptColumns());
  }
}
