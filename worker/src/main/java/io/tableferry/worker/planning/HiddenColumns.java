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

/** Finds the ways by which a column that the spec omits or masks could be copied all the same. */
final class HiddenColumns {
  private HiddenColumns() {}

  /** Any expression may be a mask. */
  static boolean hides(ColumnSpec entry) {
    return entry.omit() || entry.expression() != null;
  }

  /**
   * The entries that omit or mask, of all wildcards that match a table's, view's or query's name.
   */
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
    if (NameMatcher.spellings(wildcard.schema(), List.of(table.schema())).isEmpty()
        || NameMatcher.matching(wildcard.name(), List.of(), names).isEmpty()
        || wildcard.exclude().stream()
            .anyMatch(each -> NameMatcher.matchesAsSpelt(each, table.name()))) {
      return false;
    }
    if (NameMatcher.matching(wildcard.name(), wildcard.exclude(), names).isEmpty()) {
      // An exclusion in another letter case counts only if it matches no table as it is spelt.
      source.catalog().entries(table.schema()).forEach(entry -> names.add(entry.name()));
    }
    return NameMatcher.matching(wildcard.name(), wildcard.exclude(), names).contains(table.name());
  }

  /** An earlier release kept a wildcard from named tables, so the spec may not have changed. */
  static void refuseIfPublished(TablePlan published, SourceSelection side, PlanFindings findings) {
    side.settings().hidden().stream()
        .filter(name -> published.mapping().of(name).isPresent())
        .filter(name -> !published.reading().relation().expressions().containsKey(name))
        .forEach(
            name ->
                findings.add(
                    Reason.NewRunIdNeeded,
                    published.target(),
                    "was published with the values of column %1$s, which the spec omits or masks. To remove them, copy again with target.mode: Replace and target.allow: [ClearedColumns]. To keep them, list the column as {name: %1$s} in the table's own entry."
                        .formatted(name)));
  }

  /**
   * The first hidden column that a formula uses. A formula that the user may not see is empty, and
   * may use any.
   */
  static Optional<String> usedBy(String formula, List<String> hidden) {
    // Catalogs double the closing quote within a name.
    String text = formula.replace("\"\"", "\"").replace("]]", "]");
    return hidden.stream()
        .filter(
            name ->
                formula.isEmpty()
                    || Pattern.compile(
                            "(?<!\\w|::)" + Pattern.quote(name) + "(?![\\w(])",
                            Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CHARACTER_CLASS)
                        .matcher(formula + " " + text)
                        .find())
        .findFirst();
  }
}
