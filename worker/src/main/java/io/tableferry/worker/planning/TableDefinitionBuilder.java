package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.IdentityColumn;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.SequenceReader;
import io.tableferry.worker.spi.SourceDefinitions.Definition;
import io.tableferry.worker.spi.SourceDefinitions.Omission;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A table that is to be created, while its design is worked out. Columns go by their names in the
 * source.
 */
final class TableDefinitionBuilder {
  private static final int NAMES_SHOWN = 6;

  final Planner.Pending table;
  final Definition definition;
  final List<SequenceReader.Use> sourceCounters;
  final List<Index> indexes = new ArrayList<>();
  final List<ForeignKey> foreignKeys = new ArrayList<>();
  final List<IdentityColumn> counters = new ArrayList<>();

  private final SourceSelection side;
  private final Map<String, ColumnMapping.Pair> columns = new LinkedHashMap<>();
  private final Map<String, Set<String>> omissions = new LinkedHashMap<>();

  TableDefinitionBuilder(
      Planner.Pending table,
      SourceSelection side,
      Definition definition,
      List<SequenceReader.Use> sourceCounters) {
    this.sourceCounters = sourceCounters;
    this.table = table;
    this.side = side;
    this.definition = definition;
    table.plan().mapping().columns().forEach(pair -> columns.put(pair.source().name(), pair));
    for (Omission omission : definition.rest()) {
      omit(omission.kind(), omission.name());
    }
    side.ownShape().generated().stream()
        .filter(this::keeps)
        .sorted()
        .forEach(column -> omit("formulas", column));
  }

  TableName target() {
    return table.plan().target();
  }

  /** Whether a column arrives with the source's own values, which its keys were made for. */
  boolean keeps(String column) {
    return columns.containsKey(column) && !side.relation().expressions().containsKey(column);
  }

  boolean copies(String column) {
    return columns.containsKey(column);
  }

  ColumnMapping.Pair pair(String column) {
    return requireNonNull(columns.get(column));
  }

  /** A type that the user chose stands. Nor may another one bring an allowed loss about. */
  boolean mayRetype(String column) {
    ColumnMapping.Pair pair = pair(column);
    return pair.allowed().isEmpty() && side.settings().targetType(pair.source()).isEmpty();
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
    columns.put(
        column,
        new ColumnMapping.Pair(
            pair.source(),
            new Column(old.name(), like.type(), old.nullable(), like.declaration()),
            pair.allowed()));
  }

  void omit(String kind, String name) {
    omissions.computeIfAbsent(kind, first -> new LinkedHashSet<>()).add(name);
  }

  /** Takes back an omission. */
  void carry(String kind, String name) {
    omissions.computeIfPresent(
        kind, (same, names) -> names.remove(name) && names.isEmpty() ? null : names);
  }

  /** All that is not carried over, on one line. */
  Optional<String> note() {
    return omissions.isEmpty()
        ? Optional.empty()
        : Optional.of(
            omissions.entrySet().stream()
                .map(kind -> kind.getKey() + listed(kind.getValue()))
                .collect(joining("; ", "not carried over: ", ".")));
  }

  private static String listed(Set<String> names) {
    String more =
        names.size() > NAMES_SHOWN ? " and " + (names.size() - NAMES_SHOWN) + " more" : "";
    return names.contains("")
        ? ""
        : names.stream().limit(NAMES_SHOWN).collect(joining(", ", " [", more + "]"));
  }

  Planner.Pending finished() {
    TablePlan plan = table.plan();
    return table.with(
        plan.with(
            draft -> {
              draft.mapping =
                  new ColumnMapping(
                      List.copyOf(columns.values()), plan.mapping().maxRejectedRows());
              draft.creation =
                  new CreateSpec(
                      List.copyOf(indexes), List.copyOf(foreignKeys), List.copyOf(counters));
            }));
  }
}
