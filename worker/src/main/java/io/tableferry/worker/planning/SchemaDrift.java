package io.tableferry.worker.planning;

import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.SourceTable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * How the columns that a source table has now differ from those that a publish copied. Omitted
 * columns, their order and whether they allow NULL do not count.
 *
 * @param added declarations by name
 */
record SchemaDrift(
    Map<String, String> added, List<ColumnMapping.Pair> dropped, List<Retyped> retyped) {
  static final SchemaDrift NONE = new SchemaDrift(Map.of(), List.of(), List.of());

  record Retyped(ColumnMapping.Pair was, String declaration) {}

  static SchemaDrift of(TablePlan published, SourceSelection side, LiveTable live) {
    SourceTable shape = side.shape();
    if (shape.hash().equals(published.reading().shape())) {
      return NONE;
    }
    Map<String, String> now = new LinkedHashMap<>();
    shape.columns().forEach(column -> now.put(column.name(), column.declaration()));
    now.putAll(shape.unsupported());

    List<ColumnMapping.Pair> dropped = new ArrayList<>();
    List<Retyped> retyped = new ArrayList<>();
    for (ColumnMapping.Pair pair : published.mapping().columns()) {
      String name = pair.source().name();
      String declaration = now.remove(name);
      if (declaration == null) {
        // An expression that the spec has lost is no change of the source.
        if (!published.reading().relation().expressions().containsKey(name)) {
          dropped.add(pair);
        }
      } else if (!side.settings().omits(name)
          && (!declaration.equals(pair.source().declaration())
              || shape.columns().stream()
                  .noneMatch(
                      column ->
                          column.name().equals(name)
                              && column.type().equals(pair.source().type())))) {
        retyped.add(new Retyped(pair, declaration));
      }
    }
    List<String> madeByTarget = List.copyOf(live.generated());
    now.keySet()
        .removeIf(
            name ->
                side.settings().omits(name)
                    || (shape.generated().contains(name)
                        && !NameMatcher.spellings(name, madeByTarget).isEmpty()));
    return new SchemaDrift(now, dropped, retyped);
  }

  boolean isEmpty() {
    return added.isEmpty() && dropped.isEmpty() && retyped.isEmpty();
  }

  String describe() {
    List<String> changes = new ArrayList<>();
    added.forEach((name, declaration) -> changes.add(name + " (" + declaration + ") was added"));
    dropped.forEach(pair -> changes.add(pair.source().name() + " was dropped"));
    retyped.forEach(
        change ->
            changes.add(
                "%s went from %s to %s"
                    .formatted(
                        change.was().source().name(),
                        change.was().source().declaration(),
                        change.declaration())));
    return "the source's columns have changed: " + String.join(", ", changes) + ".";
  }
}
