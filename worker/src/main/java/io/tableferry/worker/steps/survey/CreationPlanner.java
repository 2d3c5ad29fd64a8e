package io.tableferry.worker.steps.survey;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.engine.Counters;
import io.tableferry.worker.engine.Definitions;
import io.tableferry.worker.engine.Definitions.Definition;
import io.tableferry.worker.engine.Definitions.Omission;
import io.tableferry.worker.engine.KeyMaker;
import io.tableferry.worker.plan.Copy;
import io.tableferry.worker.plan.Creation;
import io.tableferry.worker.plan.Mapping;
import io.tableferry.worker.plan.TableName;
import io.tableferry.worker.plan.TablePlan;
import io.tableferry.worker.steps.StepContext;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Designs the tables that are missing from the target, and finds what forbids them. It changes
 * nothing.
 */
final class CreationPlanner {
  private final StepContext context;
  private final Findings findings;
  private final Map<TableName, Original> originals = new HashMap<>();

  private record Original(SourceSide side, Definition definition, List<Counters.Use> counters) {}

  CreationPlanner(StepContext context, Findings findings) {
    this.context = context;
    this.findings = findings;
  }

  /** The table is bare until {@link #acrossTables} has seen the others. */
  Creation plan(TableSearch.Wanted table, SourceSide side, Mapping mapping) {
    if (!context.migration().spec().target().createMissing()) {
      findings.addMendable(
          Reason.TableNotFound,
          table.target(),
          "the target has no such table, and target.createMissing is false. Create it, or allow that.");
    }
    context
        .target()
        .obstaclesToCreating(table.target(), mapping.targetColumns())
        .forEach(obstacle -> findings.refuseTarget(table.target(), obstacle));
    Definitions definitions = context.source().definitions();
    originals.put(
        table.target(),
        side.relation().query() == null && table.selector().transform() == null
            ? new Original(
                side,
                side.relation().only()
                    ? definitions.of(table.source())
                    : definitions.withDescendants(table.source()),
                definitions.counters().of(table.source()))
            : new Original(side, Definition.NONE, List.of()));
    return Creation.BARE;
  }

  List<Survey.Pending> acrossTables(List<Survey.Pending> tables, List<Copy> published) {
    requireRights(tables);
    Map<TableName, Draft> drafts = new LinkedHashMap<>();
    for (Survey.Pending table : tables) {
      Original original = originals.get(table.plan().target());
      if (original != null) {
        drafts.put(
            table.plan().target(),
            new Draft(table, original.side(), original.definition(), original.counters()));
      }
    }
    drafts.values().forEach(this::shapeKeyColumns);
    Optional<CounterPlanner> counters = CounterPlanner.of(context, findings);
    counters.ifPresent(planner -> checkCounters(planner, tables, published));
    context
        .target()
        .creator()
        .keys()
        .ifPresentOrElse(
            keys ->
                planKeys(
                    keys,
                    List.copyOf(drafts.values()),
                    tables.stream().map(Survey.Pending::plan).toList(),
                    published.stream().map(Copy::plan).toList(),
                    counters.map(CounterPlanner::newSequences).orElse(Set.of())),
            () -> drafts.values().forEach(this::omitKeys));
    counters.ifPresent(planner -> drafts.values().forEach(draft -> checkCounters(planner, draft)));
    drafts.forEach((table, draft) -> draft.note().ifPresent(note -> findings.note(table, note)));
    return tables.stream()
        .map(
            table ->
                Optional.ofNullable(drafts.get(table.plan().target()))
                    .map(Draft::finished)
                    .orElse(table))
        .toList();
  }

  /**
   * The columns of foreign keys too, even of those that are left out, so that they can be joined
   * with their parents.
   */
  private void shapeKeyColumns(Draft draft) {
    Set<String> unique =
        draft.definition.indexes().stream()
            .filter(index -> index.unique() && index.columns().stream().allMatch(draft::keeps))
            .flatMap(index -> index.columns().stream())
            .collect(Collectors.toCollection(LinkedHashSet::new));
    Stream.concat(
            unique.stream(),
            draft.definition.foreignKeys().stream().flatMap(key -> key.columns().stream()))
        .distinct()
        .filter(draft::keeps)
        .forEach(
            column ->
                draft.retype(
                    column,
                    context
                        .target()
                        .creator()
                        .keyColumn(
                            draft.pair(column),
                            unique.contains(column) && draft.mayRetype(column))));
  }

  private void planKeys(
      KeyMaker keys,
      List<Draft> drafts,
      List<TablePlan> pending,
      List<TablePlan> published,
      Set<TableName> sequences) {
    ObjectNames names = new ObjectNames(context.target(), keys);
    sequences.forEach(names::reserve);
    pending.forEach(plan -> names.reserve(plan.target()));
    if (keys.sharesSchemaNames(KeyMaker.Named.Reference)) {
      published.forEach(
          plan ->
              plan.foreignKeys()
                  .forEach(
                      key -> names.reserve(new TableName(plan.target().schema(), key.name()))));
    }
    ForeignKeyPlanner foreignKeys =
        new ForeignKeyPlanner(context, keys, findings, names, drafts, pending, published);
    IndexPlanner indexes =
        new IndexPlanner(
            keys,
            names,
            context.migration().source().type() == context.migration().target().type());
    drafts.forEach(foreignKeys::alignTypes);
    drafts.forEach(indexes::plan);
    for (Draft draft : drafts) {
      try {
        foreignKeys.plan(draft);
      } catch (MigrationException e) {
        findings.add(draft.target(), e);
      }
    }
  }

  private void checkCounters(
      CounterPlanner planner, List<Survey.Pending> tables, List<Copy> published) {
    if (!tables.isEmpty()) {
      planner.checkSchemas();
    }
    if (context.migration().spec().sync() != null) {
      published.forEach(copy -> planner.warnOfCutOver(copy.plan()));
    }
  }

  private static void checkCounters(CounterPlanner planner, Draft draft) {
    List<String> withDefaults =
        planner.checkNewTable(draft.finished().plan(), draft.sourceCounters).stream()
            .filter(match -> !match.newDefault().isEmpty())
            .map(match -> requireNonNull(match.column()))
            .toList();
    for (Counters.Use use : draft.sourceCounters) {
      if (draft.copies(use.column())
          && withDefaults.contains(draft.pair(use.column()).target().name())) {
        draft.carry(Omission.DEFAULTS, use.column());
        draft.carry(IndexPlanner.DISCONTINUED, use.column());
      }
    }
  }

  private void omitKeys(Draft draft) {
    String keys =
        context.migration().target().type().holdsFiles()
            ? "keys, which files cannot have"
            : "keys, which the target would trust unchecked";
    draft
        .definition
        .indexes()
        .forEach(index -> draft.omit(index.unique() ? keys : "indexes", index.name()));
    draft.definition.foreignKeys().forEach(key -> draft.omit("foreign keys", key.name()));
    for (Counters.Use use : draft.sourceCounters) {
      draft.carry(Omission.DEFAULTS, use.column());
      draft.omit("identities", use.column());
    }
  }

  private void requireRights(List<Survey.Pending> tables) {
    String ledgerSchema = context.migration().spec().target().ledgerSchema();
    Map<String, String> purposes = new LinkedHashMap<>();
    if (!tables.isEmpty() && !context.target().ledger().exists()) {
      purposes.put(ledgerSchema, "the ledger");
    }
    for (Survey.Pending table : tables) {
      if (table.plan().intoLiveTable()) {
        purposes.putIfAbsent(ledgerSchema, "work tables");
      } else {
        purposes.putIfAbsent(table.plan().target().schema(), "tables");
      }
    }
    purposes.forEach(
        (schema, purpose) -> {
          List<String> missing = context.target().creator().missingRights(schema);
          if (!missing.isEmpty()) {
            findings.add(
                Reason.PermissionDenied,
                "schema " + schema,
                "to create %s there, the target's user needs %s. Grant that to %s."
                    .formatted(
                        purpose,
                        String.join(" and ", missing),
                        context.migration().target().describeLogin()));
          }
        });
  }
}
