package io.tableferry.worker.planning;

import io.tableferry.contract.Reason;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.SourceTable;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Chooses the columns by which an Upsert finds a row. */
final class UpsertKeys {
  private final PlanFindings findings;
  private final TableSearch.Wanted table;
  private final ColumnMapping mapping;

  UpsertKeys(PlanFindings findings, TableSearch.Wanted table, ColumnMapping mapping) {
    this.findings = findings;
    this.table = table;
    this.mapping = mapping;
  }

  /** Returns target column names: the spec's keys, or else a primary key that is fully copied. */
  List<String> choose(SourceTable shape, Optional<LiveTable> live) {
    if (!table.selector().keys().isEmpty()) {
      return named();
    }
    List<String> written = mapping.targetColumns().stream().map(Column::name).toList();
    List<String> liveKey = live.map(found -> found.rules().primaryKey()).orElse(List.of());
    if (!liveKey.isEmpty() && written.containsAll(liveKey)) {
      return liveKey;
    }
    List<String> sourceKey =
        shape.primaryKey().stream()
            .flatMap(name -> mapping.of(name).stream())
            .map(pair -> pair.target().name())
            .toList();
    if (sourceKey.isEmpty() || sourceKey.size() < shape.primaryKey().size()) {
      refuse(
          "Upsert needs a key, and neither side has a primary key whose columns are all copied. Name the columns under keys, or copy the table whole: without incremental, in another mode.");
    }
    return sourceKey;
  }

  private List<String> named() {
    List<String> copied = mapping.sourceColumns().stream().map(Column::name).toList();
    Set<String> keys = new LinkedHashSet<>();
    for (String key : table.selector().keys()) {
      List<String> names = NameMatcher.spellings(key, copied);
      if (names.size() != 1) {
        refuse(
            names.isEmpty()
                ? "keys: no column "
                    + key
                    + " is copied. Give its name in the source."
                    + NameMatcher.suggestion(key, copied)
                : "keys: "
                    + key
                    + " could be "
                    + String.join(" or ", names)
                    + ". Spell it exactly.");
        continue;
      }
      Column column = mapping.of(names.get(0)).orElseThrow().target();
      if (column.type().kind() == ColumnType.Kind.JSON
          || column.type().kind() == ColumnType.Kind.XML) {
        refuse(
            "keys: column %s is %s in the target, which cannot be a key. Choose another."
                .formatted(key, column.declaration()));
      }
      keys.add(column.name());
    }
    return List.copyOf(keys);
  }

  private void refuse(String message) {
    findings.add(Reason.InvalidSpec, table.source(), message);
  }
}
