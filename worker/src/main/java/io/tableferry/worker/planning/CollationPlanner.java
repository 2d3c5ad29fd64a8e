package io.tableferry.worker.planning;

import io.tableferry.worker.model.Collations;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.TablePart;
import java.util.Optional;

/** Gives a new table's columns the source's collations, where the target has the same ones. */
record CollationPlanner(PartPlanning planning) {
  private static final String COLLATE = " COLLATE ";

  void plan() {
    if (planning.from() == planning.to()) {
      for (TableDefinitionBuilder draft : planning.drafts()) {
        draft.definition.partsOf(Collations.KIND).forEach(part -> plan(draft, part));
        draft.keptColumns().forEach(pair -> noteIfLost(draft, pair));
      }
    }
  }

  private void plan(TableDefinitionBuilder draft, TablePart part) {
    String column = part.name();
    if (!draft.copies(column)) {
      return;
    }
    ColumnMapping.Pair pair = draft.pair(column);
    if (!draft.keeps(column) || !pair.source().type().equals(pair.target().type())) {
      draft.omit(part, "it has an expression or another type");
      return;
    }
    Optional<String> found =
        planning.collation(part.text(), part.trait(Collations.RULES).orElse(""));
    if (found.isEmpty()) {
      draft.omit(part, "the target lacks " + part.text() + ", or defines it differently");
    } else {
      String declaration = pair.target().declaration() + COLLATE + found.get();
      draft.carry(part, new TablePart(part.kind(), pair.target().name(), declaration));
    }
  }

  /** In some engines, the collation is part of a column's type, and was chosen with it. */
  private static void noteIfLost(TableDefinitionBuilder draft, ColumnMapping.Pair pair) {
    String declaration = pair.source().declaration();
    int at = declaration.indexOf(COLLATE);
    if (at >= 0
        && draft.mayRetype(pair.source().name())
        && !pair.target().declaration().endsWith(declaration.substring(at))) {
      draft.omit(
          Collations.KIND,
          "%s (the target lacks %s)"
              .formatted(pair.source().name(), declaration.substring(at + COLLATE.length())));
    }
  }

  /** Whether the source has a collation for this column that the target does not get. */
  static boolean lost(TableDefinitionBuilder draft, String column) {
    return draft.definition.partsOf(Collations.KIND).stream()
            .anyMatch(part -> part.name().equals(column))
        && !declared(draft, draft.pair(column).target().name());
  }

  static boolean declared(TableDefinitionBuilder draft, String targetColumn) {
    return draft.parts.stream()
        .anyMatch(part -> part.kind().equals(Collations.KIND) && part.name().equals(targetColumn));
  }
}
