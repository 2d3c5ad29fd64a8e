package io.tableferry.worker.planning;

import static java.util.stream.Collectors.joining;

import io.tableferry.api.TableSelector;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.SourceDefinitions.Descendant;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Decides whether a table is copied with the rows of the tables that inherit from it. */
final class Inheritance {
  private static final int NAMES_SHOWN = 6;

  private final StepContext context;
  private final TableSearch.Wanted table;
  private final PlanFindings findings;

  Inheritance(StepContext context, TableSearch.Wanted table, PlanFindings findings) {
    this.context = context;
    this.table = table;
    this.findings = findings;
  }

  /**
   * True if it has descendants, and the spec or the target treats them as tables of their own.
   * Otherwise it is read as SELECT shows it.
   */
  boolean readsOnlyItsOwnRows() {
    List<Descendant> descendants =
        context
            .source()
            .catalog()
            .definitions()
            .map(known -> known.descendants(table.source()))
            .orElse(List.of());
    if (descendants.isEmpty()) {
      return false;
    }
    Set<TableName> inSpec =
        descendants.stream()
            .filter(this::isInSpec)
            .map(Descendant::name)
            .collect(Collectors.toSet());
    if (inSpec.isEmpty() && !isInheritedInTarget()) {
      reportMerged(descendants);
      return false;
    }
    // Those below a table that is copied are reported with that table.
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
          "is copied with the rows of %s, which inherit from it. Add those tables to copy each into a table of its own."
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
   * Whether a publish read the table with the rows that are now left to its descendants. The plan
   * does not say if there were any. A sync refuses to read them.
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
    return context
        .target()
        .catalog()
        .describe(table.target())
        .filter(live -> live.rules().inherited())
        .isPresent();
  }

  /** An exclusion counts too: the user has said what is to become of the table. */
  private boolean isInSpec(Descendant descendant) {
    return context.migration().spec().tables().stream()
        .anyMatch(selector -> matches(selector, List.of(), descendant));
  }

  private boolean isCopied(Descendant descendant) {
    return context.migration().spec().tables().stream()
        .anyMatch(selector -> matches(selector, selector.exclude(), descendant));
  }

  private static boolean matches(
      TableSelector selector, List<String> exclusions, Descendant descendant) {
    TableName name = descendant.name();
    return selector.query() == null
        && (descendant.matchesWildcards() || !selector.hasWildcard())
        && !NameMatcher.spellings(selector.schema(), List.of(name.schema())).isEmpty()
        && !NameMatcher.matching(selector.name(), exclusions, List.of(name.name())).isEmpty();
  }

  private static String listed(List<Descendant> descendants) {
    List<String> names =
        descendants.stream().map(each -> each.name().toString()).distinct().toList();
    return names.stream().limit(NAMES_SHOWN).collect(joining(", "))
        + (names.size() > NAMES_SHOWN ? " and " + (names.size() - NAMES_SHOWN) + " more" : "");
  }
}
