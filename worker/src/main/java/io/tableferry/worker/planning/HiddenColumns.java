package io.tableferry.worker.planning;

import io.tableferry.api.ColumnSpec;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.spi.Source;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Keeps the values of hidden columns out of the target. A column is hidden if the spec omits it, or
 * masks it with an expression.
 */
final class HiddenColumns {
  private HiddenColumns() {}

  /** Whether the entry hides its column. Every expression counts, since it may be a mask. */
  static boolean hides(ColumnSpec entry) {
    return entry.omit() || entry.expression() != null;
  }

  /** Returns the entries that hide columns, from all wildcards that match the table's name. */
  static List<ColumnSpec> ofWildcards(
      List<TableSelector> selectors, TableName table, Source source) {
    return selectors.stream()
        .filter(
            each -> each.hasWildcard() && each.columns().stream().anyMatch(HiddenColumns::hides))
        .filter(wildcard -> matches(wildcard, table, source))
        .flatMap(wildcard -> wildcard.columns().stream())
        .filter(HiddenColumns::hides)
        .distinct()
        .toList();
  }

  private static boolean matches(TableSelector wildcard, TableName table, Source source) {
    List<String> names = new ArrayList<>(List.of(table.name()));
    List<String> exclusions = TablePatterns.exclusions(wildcard, table.schema());
    if (!TablePatterns.matchesSchema(wildcard, table.schema())
        || NameMatcher.matching(wildcard.name(), List.of(), names).isEmpty()
        || exclusions.stream().anyMatch(each -> NameMatcher.matchesAsSpelt(each, table.name()))) {
      return false;
    }
    if (NameMatcher.matching(wildcard.name(), exclusions, names).isEmpty()) {
      // An exclusion ignores letter case only if no table matches it exactly, so list all tables.
      source.catalog().entries(table.schema()).forEach(entry -> names.add(entry.name()));
    }
    return NameMatcher.matching(wildcard.name(), exclusions, names).contains(table.name());
  }

  /**
   * Refuses a table that was published with a column that is now hidden. The spec may be unchanged:
   * an earlier release did not apply a wildcard's entries to tables that were also listed by name.
   */
  static void refuseIfPublished(TablePlan published, SourceSelection side, PlanFindings findings) {
    for (String name : side.settings().hidden()) {
      if (published.mapping().of(name).isPresent()
          && !published.reading().relation().expressions().containsKey(name)) {
        findings.add(
            Reason.NewRunIdNeeded,
            published.target(),
            "the table was published with the values of column %1$s, which the spec omits or masks. To remove them, copy again with target.mode: Replace and target.allow: [ClearedColumns]. To keep them, list the column as {name: %1$s} in the table's own entry."
                .formatted(name));
      }
    }
  }

  /**
   * Returns the first hidden column that a computed column's formula uses. The formula is empty if
   * the user may not see it, and is then assumed to use every column.
   */
  static Optional<String> usedBy(String formula, List<String> hidden) {
    // In a formula, a quote or bracket inside a name is doubled, so search both forms.
    String text = formula + " " + formula.replace("\"\"", "\"").replace("]]", "]");
    return hidden.stream()
        .filter(name -> formula.isEmpty() || asIdentifier(name).matcher(text).find())
        .findFirst();
  }

  private static Pattern asIdentifier(String name) {
    return Pattern.compile("(?iU)(?<!\\w|::)" + Pattern.quote(name) + "(?![\\w(])");
  }
}
