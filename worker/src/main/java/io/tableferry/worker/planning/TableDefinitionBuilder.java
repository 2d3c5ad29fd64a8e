package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.Compression;
import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.IdentityColumn;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.UserType;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.SequenceReader;
import io.tableferry.worker.spi.SourceDefinitions.Definition;
import io.tableferry.worker.spi.UserTypes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Collects the design of a table that will be created. Columns are named as in the source. */
final class TableDefinitionBuilder {

  final Planner.Pending table;
  Definition definition;
  final List<SequenceReader.Use> sourceSequences;
  final List<Index> indexes = new ArrayList<>();
  final List<ForeignKey> foreignKeys = new ArrayList<>();
  final List<IdentityColumn> identities = new ArrayList<>();
  final List<TablePart> parts = new ArrayList<>();
  final Map<String, Compression.Level> indexCompression = new LinkedHashMap<>();
  UserTypes userTypes = UserTypes.NONE;

  /** The target's SQL for the enums and domains that the table gets, by the source's spelling. */
  final Map<String, String> typeNames = new HashMap<>();

  Compression.@Nullable Level tableCompression;

  /** The spec's tables[].keys. */
  final List<String> upsertKeys;

  private final SourceSelection side;
  private final Map<String, ColumnMapping.Pair> columns = new LinkedHashMap<>();
  private final Set<Omission> omissions = new LinkedHashSet<>();

  TableDefinitionBuilder(
      Planner.Pending table,
      SourceSelection side,
      Definition definition,
      List<SequenceReader.Use> sourceSequences,
      List<String> upsertKeys) {
    this.upsertKeys = upsertKeys;
    this.sourceSequences = sourceSequences;
    this.table = table;
    this.side = side;
    this.definition = definition;
    table.plan().mapping().columns().forEach(pair -> columns.put(pair.source().name(), pair));
    omissions.addAll(definition.rest());
    definition.parts().forEach(part -> omissions.add(part.omission()));
    omissions.removeIf(each -> each.kind().equals(Rules.FORMULAS) && !keeps(each.name()));
    side.ownShape().generated().stream()
        .filter(this::keeps)
        .sorted()
        .forEach(column -> omit(Rules.FORMULAS, column));
  }

  TableName target() {
    return table.plan().target();
  }

  /** Whether a column is copied without an expression, so that its keys stay valid. */
  boolean keeps(String column) {
    return columns.containsKey(column) && !side.relation().expressions().containsKey(column);
  }

  boolean copies(String column) {
    return columns.containsKey(column);
  }

  /** The names of all of the source's columns, copied or not. */
  Set<String> sourceNames() {
    Set<String> names = new LinkedHashSet<>(side.ownShape().unsupported().keySet());
    side.ownShape().columns().forEach(column -> names.add(column.name()));
    return names;
  }

  ColumnMapping.Pair pair(String column) {
    return requireNonNull(columns.get(column));
  }

  /** False if the user chose the column's type, or allowed a loss that another type could cause. */
  boolean mayRetype(String column) {
    return pair(column).allowed().isEmpty() && !hasTargetType(column);
  }

  /** Adds parts that the source does not list for the table, but that hold for it. */
  void addSourceParts(List<TablePart> more) {
    definition = definition.with(more);
    more.forEach(part -> omissions.add(part.omission()));
  }

  boolean hasTargetType(String column) {
    return side.settings().targetType(pair(column).source()).isPresent();
  }

  /** Gives a column another target, which holds all values that the source's type has. */
  void replace(String column, Column target) {
    ColumnMapping.Pair pair = pair(column);
    columns.put(column, new ColumnMapping.Pair(pair.source(), target, pair.allowed()));
  }

  void retype(String column, Column like) {
    ColumnMapping.Pair pair = pair(column);
    Column old = pair.target();
    if (like.type().bounded()
        && (!old.type().bounded() || like.type().length() < old.type().length())) {
      omit(
          "the full length of key columns",
          column + " (now " + like.declaration().replaceFirst(" COLLATE .*", "") + ")");
    }
    Column retyped = new Column(old.name(), like.type(), old.nullable(), like.declaration());
    columns.put(column, new ColumnMapping.Pair(pair.source(), retyped, pair.allowed()));
  }

  void omit(String kind, String name) {
    omissions.add(new Omission(kind, name));
  }

  /** Omits a key or an index. A unique one gets its own kind, since duplicates become possible. */
  void omit(Index index, String why) {
    omit((index.unique() ? "unique keys and indexes " : "indexes ") + why, index.name());
  }

  /** Cancels an earlier {@link #omit}. */
  void carry(String kind, String name) {
    omissions.remove(new Omission(kind, name));
  }

  /** Plans a part for the target, and takes the source's part off the list of omissions. */
  void carry(TablePart inSource, TablePart inTarget) {
    omissions.remove(inSource.omission());
    parts.add(inTarget);
  }

  /**
   * Adds the reason to the omission of a part, as in "checks [valid (it calls the function f)]".
   */
  void omit(TablePart inSource, String why) {
    omissions.remove(inSource.omission());
    omissions.add(inSource.omission(why));
  }

  /** Whether something is listed as left behind, without a reason. */
  boolean omits(Omission omission) {
    return omissions.contains(omission);
  }

  /** The columns that are copied without an expression. */
  List<ColumnMapping.Pair> keptColumns() {
    return columns.values().stream().filter(pair -> keeps(pair.source().name())).toList();
  }

  /** Returns a one-line note that lists everything that is not carried over. */
  Optional<String> note() {
    return omissions.isEmpty()
        ? Optional.empty()
        : Optional.of(Omission.note(List.copyOf(omissions)));
  }

  Planner.Pending finished() {
    // Other parts find a column's type by its declaration, so it is replaced last.
    parts.sort(Comparator.comparing(part -> part.kind().equals(UserType.OF_COLUMNS)));
    TablePlan plan = table.plan();
    ColumnMapping mapping =
        new ColumnMapping(List.copyOf(columns.values()), plan.mapping().maxRejectedRows());
    Compression compression =
        new Compression(tableCompression, ImmutableMap.copyOf(indexCompression));
    CreateSpec creation =
        new CreateSpec(
            List.copyOf(indexes),
            List.copyOf(foreignKeys),
            List.copyOf(identities),
            compression.equals(Compression.NONE) ? null : compression,
            parts.isEmpty() ? null : List.copyOf(parts));
    return table.with(
        plan.with(
            draft -> {
              draft.mapping = mapping;
              draft.creation = creation;
              draft.leftBehind = omissions.isEmpty() ? null : List.copyOf(omissions);
            }));
  }
}
