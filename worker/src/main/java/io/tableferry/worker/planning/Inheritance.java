package io.tableferry.worker.planning;

import io.tableferry.api.TableSelector;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.SourceCatalog;
import io.tableferry.worker.spi.SourceDefinitions.Descendant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Decides whether a table is copied with the rows of the tables that inherit from it. */
final class Inheritance {

  private final StepContext context;
  private final TableSearch.Wanted table;
  private final PlanFindings findings;

  Inheritance(StepContext context, TableSearch.Wanted table, PlanFindings findings) {
    this.context = context;
    this.table = table;
    this.findings = findings;
  }

  /**
   * True if the spec or the target treats the inheriting tables as separate tables. Otherwise this
   * table is read with their rows, as a plain SELECT does.
   */
  boolean readsOnlyItsOwnRows() {
    SourceCatalog catalog = context.source().catalog();
    List<Descendant> descendants =
        catalog.definitions().map(it -> it.descendants(table.source())).orElse(List.of());
    if (descendants.isEmpty()) {
      return false;
    }
    if (descendants.stream().noneMatch(this::isInSpec) && !isInheritedInTarget()) {
      reportMerged(descendants);
      return false;
    }
    // The descendants of a copied descendant are reported when that table is planned.
    Set<TableName> copied =
        descendants.stream()
            .filter(this::isCopied)
            .map(Descendant::name)
            .collect(Collectors.toSet());
    Set<TableName> covered =
        descendants.stream()
            .filter(each -> each.path().stream().anyMatch(copied::contains))
            .map(Descendant::name)
            .collect(Collectors.toSet());
    List<Descendant> left =
        descendants.stream().filter(each -> !covered.contains(each.name())).toList();
    if (!left.isEmpty()) {
      findings.note(
          table.source(),
          "only its own rows are copied. The rows of %s, which inherit from it, are not copied: add those tables to copy them."
              .formatted(listed(left)));
    }
    return true;
  }

  private void reportMerged(List<Descendant> descendants) {
    if (context.migration().spec().sync() == null) {
      findings.note(
          table.source(),
          "the table is copied with the rows of %s, which inherit from it. Add those tables to copy each into a table of its own."
              .formatted(listed(descendants)));
    } else {
      findings.add(
          Reason.InvalidSpec,
          table.source(),
          "other tables inherit from it, and its key does not cover their rows. Add them to tables, so that each is synced by itself: %s."
              .formatted(listed(descendants)));
    }
  }

  /**
   * Whether the published copy included inherited rows, while the table is now read without them.
   * The plan does not record whether such rows existed. A sync never reads inherited rows.
   */
  static boolean wasMerged(TablePlan published, SourceRelation now) {
    SourceRelation then = published.reading().relation();
    return now.only()
        && !then.only()
        && then.query() == null
        && then.name().equals(now.name())
        && published.following() == null;
  }

  private boolean isInheritedInTarget() {
    Optional<LiveTable> live = context.target().catalog().describe(table.target());
    return live.isPresent() && live.get().rules().inherited();
  }

  /** Whether the spec mentions the descendant. An exclusion counts as a mention. */
  private boolean isInSpec(Descendant descendant) {
    return context.migration().spec().tables().stream()
        .anyMatch(selector -> matches(selector, List.of(), descendant));
  }

  private boolean isCopied(Descendant descendant) {
    return context.migration().spec().tables().stream()
        .anyMatch(
            selector ->
                matches(
                    selector,
                    TablePatterns.exclusions(selector, descendant.name().schema()),
                    descendant));
  }

  private boolean matches(TableSelector selector, List<String> exclusions, Descendant descendant) {
    TableName name = descendant.name();
    return selector.query() == null
        && (descendant.matchesWildcards() || !selector.hasWildcard())
        && !TablePatterns.schemas(selector, List.of(name.schema()), context.source().catalog())
            .isEmpty()
        && !NameMatcher.matching(selector.name(), exclusions, List.of(name.name())).isEmpty();
  }

  private static String listed(List<Descendant> descendants) {
    return PlanFindings.listed(
        descendants.stream().map(each -> each.name().toString()).distinct().toList());
  }
}
