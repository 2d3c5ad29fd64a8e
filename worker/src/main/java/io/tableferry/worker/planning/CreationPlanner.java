package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.spi.SequenceReader;
import io.tableferry.worker.spi.SourceDefinitions;
import io.tableferry.worker.spi.SourceDefinitions.Definition;
import io.tableferry.worker.spi.SourceDefinitions.Omission;
import io.tableferry.worker.spi.TargetPlanner.Storage;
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
  private final PlanFindings findings;
  private final Map<TableName, Original> originals = new HashMap<>();

  private record Original(
      SourceSelection side, Definition definition, List<SequenceReader.Use> counters) {}

  CreationPlanner(StepContext context, PlanFindings findings) {
    this.context = context;
    this.findings = findings;
  }

  /** The table is bare until {@link #acrossTables} has seen the others. */
  CreateSpec plan(TableSearch.Wanted table, SourceSelection side, ColumnMapping mapping) {
    if (!context.migration().spec().target().createMissing()) {
      findings.addMendable(
          Reason.TableNotFound,
          table.target(),
          "the target has no such table, and target.createMissing is false. Create it, or allow that.");
    }
    context
        .target()
        .planner()
        .problemsWithCreating(table.target(), mapping.targetColumns())
        .forEach(problem -> findings.refuseTarget(table.target(), problem));
    SourceDefinitions definitions = context.source().catalog().definitions().orElse(null);
    originals.put(
        table.target(),
        definitions != null
                && side.relation().query() == null
                && table.selector().transform() == null
            ? new Original(
                side,
                side.relation().only()
                    ? definitions.of(table.source())
                    : definitions.withDescendants(table.source()),
                definitions.sequences().of(table.source()))
            : new Original(side, Definition.NONE, List.of()));
    return CreateSpec.BARE;
  }

  List<Planner.Pending> acrossTables(List<Planner.Pending> tables, List<TableCopy> published) {
    requireRights(tables);
    Map<TableName, TableDefinitionBuilder> drafts = new LinkedHashMap<>();
    for (Planner.Pending table : tables) {
      Original original = originals.get(table.plan().target());
      if (original != null) {
        drafts.put(
            table.plan().target(),
            new TableDefinitionBuilder(
                table, original.side(), original.definition(), original.counters()));
      }
    }
    drafts.values().forEach(this::shapeKeyColumns);
    Optional<SequencePlanner> counters = SequencePlanner.of(context, findings);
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
                    tables.stream().map(Planner.Pending::plan).toList(),
                    published.stream().map(TableCopy::plan).toList(),
                    counters.map(SequencePlanner::newSequences).orElse(Set.of())),
            () -> drafts.values().forEach(this::omitKeys));
    counters.ifPresent(planner -> drafts.values().forEach(draft -> checkCounters(planner, draft)));
    drafts.forEach((table, draft) -> draft.note().ifPresent(note -> findings.note(table, note)));
    return tables.stream()
        .map(
            table ->
                Optional.ofNullable(drafts.get(table.plan().target()))
                    .map(TableDefinitionBuilder::finished)
                    .orElse(table))
        .toList();
  }

  /**
   * The columns of foreign keys too, even of those that are left out, so that they can be joined
   * with their parents.
   */
  private void shapeKeyColumns(TableDefinitionBuilder draft) {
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
      KeyBuilder keys,
      List<TableDefinitionBuilder> drafts,
      List<TablePlan> pending,
      List<TablePlan> published,
      Set<TableName> sequences) {
    ObjectNames names = new ObjectNames(context.target(), keys);
    sequences.forEach(names::reserve);
    pending.forEach(plan -> names.reserve(plan.target()));
    if (keys.sharesSchemaNames(KeyBuilder.Named.Reference)) {
      published.forEach(
          plan ->
              plan.foreignKeys()
                  .forEach(
                      key -> names.reserve(new TableName(plan.target().schema(), key.name()))));
    }
    ForeignKeyPlanner foreignKeys =
        new ForeignKeyPlanner(context, keys, findings, names, drafts, pending, published);
    IndexPlanner indexes = new IndexPlanner(keys, names, context.migration().withinOneEngine());
    drafts.forEach(foreignKeys::alignTypes);
    drafts.forEach(indexes::plan);
    for (TableDefinitionBuilder draft : drafts) {
      try {
        foreignKeys.plan(draft);
      } catch (MigrationException e) {
        findings.add(draft.target(), e);
      }
    }
  }

  private void checkCounters(
      SequencePlanner planner, List<Planner.Pending> tables, List<TableCopy> published) {
    if (!tables.isEmpty()) {
      planner.checkSchemas();
    }
    if (context.migration().spec().sync() != null) {
      published.forEach(copy -> planner.warnOfCutOver(copy.plan()));
    }
  }

  private static void checkCounters(SequencePlanner planner, TableDefinitionBuilder draft) {
    List<String> withDefaults =
        planner.checkNewTable(draft.finished().plan(), draft.sourceCounters).stream()
            .filter(match -> !match.newDefault().isEmpty())
            .map(match -> requireNonNull(match.column()))
            .toList();
    for (SequenceReader.Use use : draft.sourceCounters) {
      if (draft.copies(use.column())
          && withDefaults.contains(draft.pair(use.column()).target().name())) {
        draft.carry(Omission.DEFAULTS, use.column());
        draft.carry(IndexPlanner.DISCONTINUED, use.column());
      }
    }
  }

  private void omitKeys(TableDefinitionBuilder draft) {
    String keys =
        context.target().planner().profile().storage() == Storage.IMMUTABLE
            ? "keys, which files cannot have"
            : "keys, which the target would trust unchecked";
    draft
        .definition
        .indexes()
        .forEach(index -> draft.omit(index.unique() ? keys : "indexes", index.name()));
    draft.definition.foreignKeys().forEach(key -> draft.omit("foreign keys", key.name()));
    for (SequenceReader.Use use : draft.sourceCounters) {
      draft.carry(Omission.DEFAULTS, use.column());
      draft.omit("identities", use.column());
    }
  }

  private void requireRights(List<Planner.Pending> tables) {
    String ledgerSchema = context.migration().spec().target().ledgerSchema();
    Map<String, String> purposes = new LinkedHashMap<>();
    if (!tables.isEmpty() && !context.target().ledger().exists()) {
      purposes.put(ledgerSchema, "the ledger");
    }
    for (Planner.Pending table : tables) {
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
