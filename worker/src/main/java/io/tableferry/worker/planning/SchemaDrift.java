package io.tableferry.worker.planning;

import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.SourceTable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * How a source table's columns differ from those that the last publish copied. Omitted columns,
 * column order and nullability are ignored.
 *
 * @param added the declared type of each new column, by name
 */
record SchemaDrift(
    Map<String, String> added, List<ColumnMapping.Pair> dropped, List<Retyped> retyped) {

  record Retyped(ColumnMapping.Pair was, String declaration) {}

  static SchemaDrift of(TablePlan published, SourceSelection side, LiveTable live) {
    SourceTable shape = side.shape();
    if (shape.hash().equals(published.reading().shape())) {
      return new SchemaDrift(Map.of(), List.of(), List.of());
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
        // A column that came from an expression in the spec was not dropped by the source.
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

    now.keySet()
        .removeIf(
            name ->
                side.settings().omits(name)
                    || (shape.generated().contains(name)
                        && !NameMatcher.spellings(
                                side.settings().targetName(name), live.generated())
                            .isEmpty()));
    return new SchemaDrift(now, dropped, retyped);
  }

  boolean isEmpty() {
    return added.isEmpty() && dropped.isEmpty() && retyped.isEmpty();
  }

  String describe() {
    List<String> changes = new ArrayList<>();
    added.forEach((name, declaration) -> changes.add(name + " (" + declaration + ") was added"));
    dropped.forEach(pair -> changes.add(pair.source().name() + " was dropped"));
    for (Retyped change : retyped) {
      Column was = change.was().source();
      changes.add(
          "%s went from %s to %s".formatted(was.name(), was.declaration(), change.declaration()));
    }
    return "the source's columns have changed: " + String.join(", ", changes) + ".";
  }
}
