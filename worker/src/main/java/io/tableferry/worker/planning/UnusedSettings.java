package io.tableferry.worker.planning;

import io.tableferry.api.ColumnSpec;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.Reason;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Refuses column entries that match nothing: a misspelt omit would let the column be copied. */
final class UnusedSettings {
  private final Set<ColumnSpec> used = new HashSet<>();

  void noteUsed(ColumnSettings settings) {
    used.addAll(settings.used());
  }

  /** Call it after all tables are examined. {@code copiesAny} says whether any will be copied. */
  void refuse(
      TableMigrationSpec spec,
      List<TableSearch.Wanted> tables,
      boolean copiesAny,
      PlanFindings findings) {
    List<TableSelector> selectors = new ArrayList<>(spec.tables());
    if (findings.count() > 0) {
      if (spec.sync() == null && !copiesAny) {
        return;
      }
      // Tables are loaded even if others have problems, so the wildcards are still checked. A table
      // that is listed by name reports its own unused settings.
      tables.stream()
          .map(TableSearch.Wanted::selector)
          .filter(selector -> !selector.hasWildcard())
          .forEach(selectors::remove);
    }
    for (TableSelector selector : selectors) {
      for (ColumnSpec column : selector.columns()) {
        if (!used.contains(column)) {
          findings.add(
              Reason.InvalidSpec,
              selector.schema() + "." + selector.name(),
              "columns: no matching table has a column %s. Check its spelling."
                  .formatted(column.name()));
        }
      }
    }
  }
}
