package io.tableferry.worker.planning;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.ForeignKey.Action;
import io.tableferry.worker.model.IdentityColumn;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.Conversion;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Engines;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.spi.SourceDefinitions;
import io.tableferry.worker.spi.SourceDefinitions.Match;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans the foreign keys of new tables, to refer to the copies of their parents. It only reads. */
final class ForeignKeyPlanner {
  private static final String IMPOSSIBLE_ACTIONS =
      "ON DELETE or ON UPDATE actions that the target's columns cannot take";

  private final StepContext context;

  private final KeyBuilder keys;
  private final PlanFindings findings;
  private final ObjectNames names;
  private final Map<TableName, TableDefinitionBuilder> drafts = new HashMap<>();
  private final ListMultimap<TableName, TablePlan> copiesOf = ArrayListMultimap.create();
  private final ListMultimap<TableName, Link> links = ArrayListMultimap.create();
  private final List<TablePlan> published;
  private @Nullable CascadePaths paths;

  /** A source foreign key whose columns and parent table are all copied. */
  private record Link(ForeignKey key, TablePlan parent) {}

  ForeignKeyPlanner(
      StepContext context,
      KeyBuilder keys,
      PlanFindings findings,
      ObjectNames names,
      List<TableDefinitionBuilder> created,
      List<TablePlan> pending,
      List<TablePlan> published) {
    this.context = context;

    this.keys = keys;
    this.findings = findings;
    this.names = names;
    this.published = published;
    Stream.concat(pending.stream(), published.stream())
        .filter(plan -> plan.reading().relation().query() == null)
        .forEach(plan -> copiesOf.put(plan.source(), plan));
    for (TableDefinitionBuilder draft : created) {
      drafts.put(draft.target(), draft);
      draft.definition.foreignKeys().forEach(key -> link(draft, key));
    }
  }

  private void link(TableDefinitionBuilder child, ForeignKey key) {
    TablePlan own = child.table.plan();
    List<TablePlan> parents =
        key.parent().equals(own.source()) ? List.of(own) : copiesOf.get(key.parent());
    if (parents.size() != 1) {
      child.omit(
          parents.isEmpty()
              ? "foreign keys to tables outside the migration"
              : "foreign keys to tables that are copied twice",
          key.name());
      return;
    }
    TablePlan parent = parents.get(0);
    RowSelection rows = parent.reading().allRows();
    if (rows.where() != null || rows.range() != null) {
      child.omit("foreign keys to tables of which only some rows are copied", key.name());
    } else if (!key.columns().stream().allMatch(child::keeps)
        || key.parentColumns().stream().anyMatch(column -> parent.mapping().of(column).isEmpty())
        || key.parentColumns().stream().anyMatch(rows.relation().expressions()::containsKey)) {
      child.omit("foreign keys on columns that are omitted or have an expression", key.name());
    } else {
      links.put(child.target(), new Link(key, parent));
    }
  }

  /**
   * Gives foreign-key columns the types of their parent columns, where the target requires that. No
   * value is lost, since every value also exists in the parent column.
   */
  void alignTypes(TableDefinitionBuilder child) {
    for (Link link : links.get(child.target())) {
      link.key().columns().forEach(column -> align(child, column, new HashSet<>()));
    }
  }

  /** Aligns the parent column first, since it may itself refer to a third table. */
  private void align(TableDefinitionBuilder child, String column, Set<List<Object>> visited) {
    Link link =
        links.get(child.target()).stream()
            .filter(each -> each.key().columns().contains(column))
            .findFirst()
            .orElse(null);
    if (link == null || !visited.add(List.of(child.target(), column))) {
      return;
    }
    String parentColumn = link.key().parentColumns().get(link.key().columns().indexOf(column));
    TableDefinitionBuilder parent = drafts.get(link.parent().target());
    if (parent != null) {
      align(parent, parentColumn, visited);
    }
    Column own = child.pair(column).target();
    Column other = parentPair(link, parentColumn).target();
    if (!keys.canJoin(own, other)
        && child.mayRetype(column)
        && own.type().family() == other.type().family()
        && Conversion.possible(child.pair(column).source().type(), other.type())) {
      child.retype(column, other);
    }
  }

  private ColumnMapping.Pair parentPair(Link link, String column) {
    TableDefinitionBuilder parent = drafts.get(link.parent().target());
    return parent != null ? parent.pair(column) : link.parent().mapping().of(column).orElseThrow();
  }

  /** Adds a table's foreign keys. The indexes of all new tables must be planned first. */
  void plan(TableDefinitionBuilder child) {
    links.get(child.target()).forEach(link -> plan(child, link));
  }

  /** Sends the queries that {@link #plan} usually sends, and changes nothing. */
  void rehearse(TableDefinitionBuilder child) {
    for (Link link : links.get(child.target())) {
      if (!drafts.containsKey(link.parent().target())) {
        return;
      }
      looseMatches(child, link);
    }
  }

  private void plan(TableDefinitionBuilder child, Link link) {
    ForeignKey key = link.key();
    TableName parent = link.parent().target();
    List<ColumnMapping.Pair> own = key.columns().stream().map(child::pair).toList();
    List<ColumnMapping.Pair> theirs =
        key.parentColumns().stream().map(column -> parentPair(link, column)).toList();
    List<String> referenced = theirs.stream().map(pair -> pair.target().name()).toList();
    List<String> parentKey =
        keysOf(parent).stream()
            .filter(
                columns -> columns.size() == referenced.size() && referenced.containsAll(columns))
            .findFirst()
            .orElse(null);
    if (parentKey == null) {
      child.omit("foreign keys whose parent has no key to point at in the target", key.name());
      return;
    }
    if (IntStream.range(0, own.size())
        .anyMatch(at -> !keys.canJoin(own.get(at).target(), theirs.get(at).target()))) {
      child.omit("foreign keys between columns of different types", key.name());
      return;
    }
    if (!drafts.containsKey(parent) && !keys.mayReference(parent, parentKey)) {
      findings.add(
          Reason.PermissionDenied,
          child.target(),
          "its foreign key %s needs REFERENCES on %s. Grant that to %s."
              .formatted(key.name(), parent, context.migration().target().describeLogin()));
    }
    refuseLooseMatches(child, link);

    Action onDelete = possible(child, key.onDelete(), own, false);
    Action onUpdate = possible(child, key.onUpdate(), own, true);
    if ((onDelete != Action.None || onUpdate != Action.None)
        && !addCascade(parent, child.target())) {
      child.omit("cascades that would make a cycle or a second path", key.name());
      onDelete = Action.None;
      onUpdate = Action.None;
    } else if (onDelete != key.onDelete() || onUpdate != key.onUpdate()) {
      child.omit(IMPOSSIBLE_ACTIONS, key.name());
    }
    ForeignKey.Timing timing = keys.canDefer() ? key.timing() : ForeignKey.Timing.Immediate;
    if (timing != key.timing()) {
      child.omit("deferred checking of keys", key.name());
    }
    child.foreignKeys.add(
        new ForeignKey(
                names.give(child, KeyBuilder.Named.Reference, key.name()),
                parentKey.stream()
                    .map(column -> own.get(referenced.indexOf(column)).target().name())
                    .toList(),
                parent,
                parentKey,
                onDelete,
                onUpdate,
                timing)
            .restricting(context.migration().withinOneEngine() ? key.restricts() : null));
  }

  private List<List<String>> keysOf(TableName parent) {
    TableDefinitionBuilder draft = drafts.get(parent);
    return draft == null
        ? keys.keysOf(parent)
        : draft.indexes.stream().filter(keys::canBeReferenced).map(Index::columns).toList();
  }

  /** Takes SET DEFAULT from the keys whose defaults are not carried. Call it after the parts. */
  static void requireDefaults(TableDefinitionBuilder child) {
    List<String> defaults =
        child.parts.stream()
            .filter(part -> part.kind().equals(Rules.DEFAULTS))
            .map(TablePart::name)
            .toList();
    child.foreignKeys.replaceAll(
        key -> {
          ForeignKey kept = defaults.containsAll(key.columns()) ? key : key.withoutSetDefault();
          if (!kept.equals(key)) {
            child.omit(IMPOSSIBLE_ACTIONS, key.name());
          }
          return kept;
        });
  }

  /** Returns the action, or None if the columns cannot take it. */
  private Action possible(
      TableDefinitionBuilder child,
      Action action,
      List<ColumnMapping.Pair> columns,
      boolean onUpdate) {
    List<String> identities = child.identities.stream().map(IdentityColumn::column).toList();
    boolean isIdentity =
        columns.stream().anyMatch(pair -> identities.contains(pair.target().name()));
    boolean possible =
        switch (action) {
          case None -> true;
          case Cascade -> !(onUpdate && isIdentity);
          case SetNull -> columns.stream().allMatch(pair -> pair.target().nullable());
          case SetDefault -> true;
        };
    return possible ? action : Action.None;
  }

  /** Returns false if the target would refuse the cascade. Within one engine, all are valid. */
  private boolean addCascade(TableName parent, TableName child) {
    if (keys.cascadeLimit().isEmpty() || context.migration().withinOneEngine()) {
      return true;
    }
    if (paths == null) {
      paths = existingCascades();
    }
    boolean allowed = paths.allows(parent, child);
    if (allowed) {
      paths.add(parent, child);
    }
    return allowed;
  }

  private CascadePaths existingCascades() {
    CascadePaths known = new CascadePaths(context.target().catalog());
    keys.cascadeLimit()
        .orElseThrow()
        .existing()
        .forEach(key -> known.add(key.parent(), key.child()));
    for (TablePlan plan : published) {
      plan.foreignKeys().stream()
          .filter(ForeignKey::cascades)
          .forEach(key -> known.add(key.parent(), plan.target()));
    }
    return known;
  }

  /**
   * The text columns of a foreign key, if some values match their parents only under the source's
   * collation. The check is skipped if both engines ignore trailing spaces: the target's keys then
   * get the source's collation.
   */
  private List<Match> looseMatches(TableDefinitionBuilder child, Link link) {
    ForeignKey key = link.key();
    boolean sourcePads = Engines.of(context.migration().source()).ignoresTrailingSpaces();
    List<Match> texts =
        IntStream.range(0, key.columns().size())
            .mapToObj(
                at ->
                    new Match(
                        child.pair(key.columns().get(at)).source(),
                        parentPair(link, key.parentColumns().get(at)).source()))
            .filter(match -> match.child().type().family() == ColumnType.Family.TEXT)
            .filter(match -> !sourcePads || match.child().type().plain())
            .toList();
    boolean stricter =
        !sourcePads || !Engines.of(context.migration().target()).ignoresTrailingSpaces();
    TableName source = child.table.plan().source();
    SourceDefinitions definitions = context.source().catalog().definitions().orElseThrow();
    return stricter && !texts.isEmpty() && definitions.matchesLoosely(source, key, texts)
        ? texts
        : List.of();
  }

  /** The target may compare text more strictly than the source does. */
  private void refuseLooseMatches(TableDefinitionBuilder child, Link link) {
    ForeignKey key = link.key();
    List<Match> texts = looseMatches(child, link);
    if (!texts.isEmpty()) {
      findings.add(
          Reason.ValueDoesNotFit,
          child.table.plan().source(),
          "foreign key %s would not hold in the target: some values of %s match %s only because the source ignores letter case, accents or trailing spaces. Spell them as their parents do; or, to go without the key, give the column an expression or create the table beforehand."
              .formatted(
                  key.name(),
                  texts.stream().map(match -> match.child().name()).collect(joining(", ")),
                  key.parent()));
    }
  }
}
