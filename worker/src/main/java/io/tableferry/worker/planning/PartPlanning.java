package io.tableferry.worker.planning;

import static java.util.stream.Collectors.toSet;

import io.tableferry.worker.expression.ExpressionTranslator;
import io.tableferry.worker.expression.SqlLanguage;
import io.tableferry.worker.model.Collations;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.runtime.StepContext;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What the planners of {@link TablePart}s share. The tables' columns, keys and sequences are
 * planned before them.
 *
 * @param drafts all tables that this plan creates
 * @param collations the target's answers so far, by name and rules
 */
record PartPlanning(
    StepContext context,
    PlanFindings findings,
    ObjectNames names,
    SqlLanguage from,
    SqlLanguage to,
    List<TableDefinitionBuilder> drafts,
    Map<List<String>, Optional<String>> collations) {

  PartPlanning(
      StepContext context,
      PlanFindings findings,
      ObjectNames names,
      SqlLanguage from,
      SqlLanguage to,
      List<TableDefinitionBuilder> drafts) {
    this(context, findings, names, from, to, drafts, new HashMap<>());
  }

  /**
   * Runs the planners. The target creates a table's parts in this order.
   *
   * @param plans all tables of the migration, pending or published
   */
  void run(List<TablePlan> plans) {
    new CollationPlanner(this).plan();
    drafts.forEach(draft -> new RulePlanner(this, draft).plan());
    SpecialIndexPlanner.plan(this);
    new CommentPlanner(this).plan();
    new LayoutPlanner(this, plans).plan();
  }

  /** Adapts a part to the target. Empty if the target cannot have it. */
  Optional<TablePart> fit(TablePart part) {
    return context.target().creator().fit(part);
  }

  /** The target's SQL for a source's collation. Empty unless it has the same one. */
  Optional<String> collation(String name, String rules) {
    return from != to
        ? Optional.empty()
        : collations.computeIfAbsent(
            List.of(name, rules), first -> context.target().creator().collation(name, rules));
  }

  ExpressionTranslator translator(TableDefinitionBuilder draft) {
    return new ExpressionTranslator(from, to, draft.keptColumns())
        .withSource(draft.sourceNames(), recollated(draft))
        .withCollations(name -> collation(name, ""))
        .withTypes(name -> Optional.ofNullable(draft.typeNames.get(name)));
  }

  /**
   * Across engines, text is only compared for equality, and only a collation that a user has
   * defined can change that.
   */
  private Set<String> recollated(TableDefinitionBuilder draft) {
    return draft.definition.partsOf(Collations.KIND).stream()
        .filter(part -> draft.keeps(part.name()) && CollationPlanner.lost(draft, part.name()))
        .filter(part -> from == to || part.has(Collations.RULES))
        .map(TablePart::name)
        .collect(toSet());
  }
}
