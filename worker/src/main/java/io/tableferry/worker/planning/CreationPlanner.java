package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.expression.SqlLanguage;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.spi.ReadAhead;
import io.tableferry.worker.spi.SequenceReader;
import io.tableferry.worker.spi.SourceDefinitions;
import io.tableferry.worker.spi.SourceDefinitions.Definition;
import io.tableferry.worker.spi.TableCreator;
import io.tableferry.worker.spi.TargetPlanner;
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

/** Designs the tables that the target lacks, and checks that they can be created. It only reads. */
final class CreationPlanner {
  private final StepContext context;
  private final TableCreator creator;
  private final PlanFindings findings;
  private final Map<TableName, Original> originals = new HashMap<>();

  private final Map<TableName, List<String>> upsertKeys = new HashMap<>();

  private record Original(
      SourceSelection side, Definition definition, List<SequenceReader.Use> sequences) {}

  CreationPlanner(StepContext context, PlanFindings findings) {
    this.context = context;
    this.creator = context.target().creator();
    this.findings = findings;
  }

  /** Checks one new table. Its keys and indexes are added later, by {@link #acrossTables}. */
  CreateSpec plan(TableSearch.Wanted table, SourceSelection side, ColumnMapping mapping) {
    if (!context.migration().spec().target().createMissing()) {
      findings.addFixableByPreSql(
          Reason.TableNotFound,
          table.target(),
          "the target has no such table, and target.createMissing is false. Create the table, or set target.createMissing to true.");
    }
    TargetPlanner planner = context.target().planner();
    findings.refuseTarget(
        table.target(), planner.problemsWithCreating(table.target(), mapping.targetColumns()));
    SourceDefinitions definitions = context.source().catalog().definitions().orElse(null);
    upsertKeys.put(table.target(), table.selector().keys());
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
                table,
                original.side(),
                original.definition(),
                original.sequences(),
                upsertKeys.getOrDefault(table.plan().target(), List.of())));
      }
    }
    Optional<UserTypePlanner> userTypes = UserTypePlanner.begin(context, findings, drafts);
    drafts.values().forEach(this::shapeKeyColumns);
    Optional<SequencePlanner> sequences = SequencePlanner.of(context, findings);
    sequences.ifPresent(planner -> checkSequences(planner, tables, published));
    Optional<KeyBuilder> keys = creator.keys();
    List<TableDefinitionBuilder> all = List.copyOf(drafts.values());
    Set<TableName> reserved = sequences.map(SequencePlanner::newSequences).orElse(Set.of());
    Optional<ObjectNames> names =
        keys.map(rules -> planKeys(rules, all, tables, published, reserved));
    if (keys.isEmpty()) {
      all.forEach(this::omitKeys);
    }
    sequences.ifPresent(
        planner ->
            ReadAhead.forEach(
                all,
                draft -> planner.rehearseNewTable(draft.finished().plan(), draft.sourceSequences),
                draft -> checkSequences(planner, draft)));
    userTypes.ifPresent(UserTypePlanner::addParts);
    all.forEach(TypeRules::addTo);
    names.ifPresent(
        given ->
            planParts(
                all,
                given,
                Stream.concat(
                        tables.stream().map(Planner.Pending::plan),
                        published.stream().map(TableCopy::plan))
                    .toList()));
    all.forEach(ForeignKeyPlanner::requireDefaults);
    drafts.forEach((table, draft) -> draft.note().ifPresent(note -> findings.note(table, note)));
    List<Planner.Pending> planned =
        tables.stream()
            .map(
                table -> {
                  TableDefinitionBuilder draft = drafts.get(table.plan().target());
                  return draft == null ? table : draft.finished();
                })
            .toList();
    LetterCase.note(context, planned.stream().map(Planner.Pending::plan).toList())
        .ifPresent(note -> findings.note("letter case", note));
    return planned;
  }

  /**
   * Gives key columns types that the target can index. Foreign-key columns get them too, even if
   * the foreign key is not created, so that they can be joined with their parent tables.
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
            column -> {
              boolean mayNarrow = unique.contains(column) && draft.mayRetype(column);
              draft.retype(column, creator.keyColumn(draft.pair(column), mayNarrow));
            });
  }

  /** Plans the tables' parts. Their columns, keys and sequences are final by now. */
  private void planParts(
      List<TableDefinitionBuilder> drafts, ObjectNames names, List<TablePlan> plans) {
    SqlLanguage from =
        context.source().catalog().definitions().flatMap(SourceDefinitions::language).orElse(null);
    SqlLanguage to = creator.language().orElse(null);
    if (from != null && to != null) {
      new PartPlanning(context, findings, names, from, to, drafts).run(plans);
    }
  }

  private ObjectNames planKeys(
      KeyBuilder keys,
      List<TableDefinitionBuilder> drafts,
      List<Planner.Pending> tables,
      List<TableCopy> copies,
      Set<TableName> sequences) {
    List<TablePlan> pending = tables.stream().map(Planner.Pending::plan).toList();
    List<TablePlan> published = copies.stream().map(TableCopy::plan).toList();
    ObjectNames names =
        new ObjectNames(context.target(), keys, context.migration().spec().target().naming());
    sequences.forEach(names::reserve);
    pending.forEach(plan -> names.reserve(plan.target()));
    if (keys.sharesSchemaNames(KeyBuilder.Named.Reference)) {
      for (TablePlan plan : published) {
        String schema = plan.target().schema();
        plan.foreignKeys().forEach(key -> names.reserve(new TableName(schema, key.name())));
      }
    }
    ForeignKeyPlanner foreignKeys =
        new ForeignKeyPlanner(context, keys, findings, names, drafts, pending, published);
    IndexPlanner indexes = new IndexPlanner(keys, names, context.migration().withinOneEngine());
    drafts.forEach(foreignKeys::alignTypes);
    drafts.forEach(indexes::plan);
    ReadAhead.forEach(
        drafts,
        foreignKeys::rehearse,
        draft -> {
          try {
            foreignKeys.plan(draft);
          } catch (MigrationException e) {
            findings.add(draft.target(), e);
          }
        });
    return names;
  }

  private void checkSequences(
      SequencePlanner planner, List<Planner.Pending> tables, List<TableCopy> published) {
    if (!tables.isEmpty()) {
      planner.reserve(tables);
      planner.checkSchemas();
    }
    if (context.migration().spec().sync() != null) {
      planner.warnOfCutOver(published.stream().map(TableCopy::plan).toList());
    }
  }

  private static void checkSequences(SequencePlanner planner, TableDefinitionBuilder draft) {
    List<String> withDefaults =
        planner.checkNewTable(draft.finished().plan(), draft.sourceSequences).stream()
            .filter(match -> !match.newDefault().isEmpty())
            .map(match -> requireNonNull(match.column()))
            .toList();
    for (SequenceReader.Use use : draft.sourceSequences) {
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
    for (Index index : draft.definition.indexes()) {
      draft.omit(index.unique() ? keys : "indexes", index.name());
    }
    draft.definition.foreignKeys().forEach(key -> draft.omit("foreign keys", key.name()));
    for (SequenceReader.Use use : draft.sourceSequences) {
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
    String login = context.migration().target().describeLogin();
    for (String schema : purposes.keySet()) {
      List<String> missing = creator.missingRights(schema);
      if (!missing.isEmpty()) {
        findings.add(
            Reason.PermissionDenied,
            "schema " + schema,
            "to create %s there, the target's user needs %s. Grant that to %s."
                .formatted(purposes.get(schema), String.join(" and ", missing), login));
      } else {
        creator.warning(schema).ifPresent(warning -> findings.note("schema " + schema, warning));
      }
    }
  }
}
