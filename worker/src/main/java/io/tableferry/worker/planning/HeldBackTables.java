package io.tableferry.worker.planning;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Sets;
import com.google.common.graph.GraphBuilder;
import com.google.common.graph.MutableGraph;
import com.google.common.graph.Traverser;
import io.tableferry.api.PublishMode;
import io.tableferry.api.SyncSpec;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.planning.TableSearch.Wanted;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Lineage;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.SourceDefinitions;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds the tables that the problems of a plan hold back, so that the others can be copied. It only
 * reads, and only if there is a problem.
 */
public final class HeldBackTables {
  private final StepContext context;
  private final Planner.Result plan;

  /** The target tables that have a problem of their own. */
  private final Set<TableName> failed = new HashSet<>();

  /** The planned target tables that foreign keys or inheritance link to one of those. */
  private final List<TableName> linked = new ArrayList<>();

  private boolean holdsAll;

  public HeldBackTables(StepContext context, Planner.Result plan) {
    this.context = context;
    this.plan = plan;
    if (plan.findings().count() == 0) {
      return;
    }
    for (Failure problem : plan.findings().problems()) {
      Set<TableName> tables =
          plan.findings().tableOf(problem).map(this::targetsOf).orElse(Set.of());
      failed.addAll(tables);
      holdsAll |= tables.isEmpty() || !problem.reason().canConcernOneTable();
    }
    Set<TableName> published =
        plan.published().stream().map(copy -> copy.plan().target()).collect(toSet());
    Set<TableName> pending =
        plan.pending().stream().map(table -> table.plan().target()).collect(toSet());
    List<Wanted> unpublished =
        plan.wanted().stream().filter(table -> !published.contains(table.target())).toList();
    SyncSpec sync = context.migration().spec().sync();
    // preSql may empty any table, so it runs only if all of them can then be loaded.
    holdsAll |=
        plan.awaitsPreSql()
            || (sync != null && sync.finish())
            || context.migration().spec().publishMode() == PublishMode.Together
            || !unpublished.stream()
                .map(Wanted::target)
                .allMatch(table -> pending.contains(table) || failed.contains(table));
    if (!failed.containsAll(pending)) {
      MutableGraph<TableName> links = linksAmong(unpublished, Sets.difference(pending, failed));
      failed.forEach(links::addNode);
      for (TableName table : Traverser.forGraph(links).breadthFirst(failed)) {
        if (pending.contains(table) && !failed.contains(table)) {
          linked.add(table);
        }
      }
      holdsAll = holdsAll || mayOverwriteSourceOf(unpublished, pending);
    }
  }

  /**
   * Whether a table that is still copied may be the source of one whose planning has ended early.
   * That table was not checked by {@link TargetClashes}, and would lose its rows before its copy.
   */
  private boolean mayOverwriteSourceOf(List<Wanted> tables, Set<TableName> pending) {
    Set<TableName> written =
        rest().pending().stream()
            .filter(table -> table.plan().intoLiveTable())
            .map(table -> canonical(table.plan().target()))
            .collect(toSet());
    if (written.isEmpty()) {
      return false;
    }
    Lineage lineage =
        context.source().catalog().lineage(context.target().catalog().inventory()).orElse(null);
    try {
      return lineage != null
          && tables.stream()
              .filter(table -> !pending.contains(table.target()))
              .flatMap(table -> targetTablesBehind(lineage, table).stream())
              .map(this::canonical)
              .anyMatch(written::contains);
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      return true;
    }
  }

  private Set<TableName> targetTablesBehind(Lineage lineage, Wanted table) {
    String query = table.selector().query();
    try {
      SourceSelection side = SourceSelection.of(context, table, new PlanFindings());
      return lineage.targetTablesBehind(
          new Partitioner(context.source(), table, side).allRows(), side.columnsToRead());
    } catch (MigrationException e) {
      if (e.reason().isTransient() || query != null) {
        throw e;
      }
      // The table cannot be read, but the catalog may still show what is behind it.
      SourceRelation plain = new SourceRelation(table.source(), null, Map.of());
      return lineage.targetTablesBehind(new RowSelection(plain, null, null), List.of());
    }
  }

  /** The targets of the tables that have this name in the source or in the target. */
  private Set<TableName> targetsOf(TableName subject) {
    TableName written = canonical(subject);
    return plan.wanted().stream()
        .filter(
            table -> table.source().equals(subject) || canonical(table.target()).equals(written))
        .map(Wanted::target)
        .collect(toSet());
  }

  private TableName canonical(TableName table) {
    return context.target().catalog().canonical(table);
  }

  /**
   * An existing target table has its own foreign keys. A new one gets the foreign keys and parents
   * of its source, but only those whose tables are planned with it.
   */
  private MutableGraph<TableName> linksAmong(List<Wanted> tables, Set<TableName> planned) {
    Map<TableName, List<Wanted>> bySource =
        tables.stream().collect(Collectors.groupingBy(Wanted::source));
    Map<TableName, List<Wanted>> byTarget =
        tables.stream().collect(Collectors.groupingBy(table -> canonical(table.target())));
    Optional<SourceDefinitions> definitions =
        context
            .source()
            .catalog()
            .definitions()
            .filter(any -> context.target().creator().keys().isPresent());
    MutableGraph<TableName> links = GraphBuilder.undirected().allowsSelfLoops(true).build();
    for (Wanted table : tables) {
      List<Wanted> others = new ArrayList<>();
      try {
        Optional<LiveTable> live = context.target().catalog().describe(table.target());
        if (live.isPresent()) {
          for (LiveTable.ForeignKey key : live.get().rules().foreignKeys()) {
            others.addAll(byTarget.getOrDefault(key.parent(), List.of()));
            others.addAll(byTarget.getOrDefault(key.child(), List.of()));
          }
        } else if (definitions.isPresent()
            && table.selector().query() == null
            && table.selector().transform() == null) {
          definitions
              .get()
              .of(table.source())
              .foreignKeys()
              .forEach(key -> others.addAll(bySource.getOrDefault(key.parent(), List.of())));
          if (context.migration().withinOneEngine()) {
            definitions
                .get()
                .layouts()
                .parents(table.source())
                .forEach(parent -> others.addAll(bySource.getOrDefault(parent, List.of())));
          }
        }
      } catch (MigrationException e) {
        // A table's problem may hide its own keys. Keys that refer to it are still found.
        if (!e.reason().canConcernOneTable() || planned.contains(table.target())) {
          throw e;
        }
      }
      others.forEach(other -> links.putEdge(table.target(), other.target()));
    }
    return links;
  }

  /** Whether a problem concerns the whole run, or no table is left to copy. */
  public boolean stopRun() {
    return plan.findings().count() > 0 && (holdsAll || rest().pending().isEmpty());
  }

  /** The plan without the tables that are held back. */
  public Planner.Result rest() {
    Set<TableName> held = new HashSet<>(failed);
    held.addAll(linked);
    return new Planner.Result(
        plan.published(),
        plan.pending().stream().filter(table -> !held.contains(table.plan().target())).toList(),
        plan.interrupted(),
        plan.findings(),
        plan.awaitsPreSql(),
        plan.wanted(),
        plan.partitionsToRename());
  }

  /** The problems, and after them one that names the tables that wait for them. */
  public List<Failure> problems() {
    List<Failure> problems = new ArrayList<>(plan.findings().problems());
    if (!linked.isEmpty()) {
      problems.add(
          new Failure(
              firstReason(),
              "These tables were not copied, since foreign keys or inheritance link them to a table that has a problem: %s."
                  .formatted(
                      PlanFindings.listed(linked.stream().map(TableName::toString).toList()))));
    }
    return problems;
  }

  /** Gives each linked table a problem of its own, since a sync reports its tables one by one. */
  public void stallLinkedTables() {
    linked.forEach(
        table ->
            plan.findings()
                .add(
                    firstReason(),
                    table,
                    "the table is not loaded, since foreign keys or inheritance link it to a table that has a problem. Fix that table."));
  }

  private Reason firstReason() {
    return plan.findings().problems().get(0).reason();
  }
}
