package io.tableferry.worker.spi;

import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.rows.Column;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The computed columns that an earlier run gave a live table. */
public final class CreatedFormulas {
  private final LiveTable live;
  private final Optional<CreatedParts> created;

  public CreatedFormulas(Target target, TableName table, LiveTable live) {
    this.live = live;
    created = live.generated().isEmpty() ? Optional.empty() : CreatedParts.of(target, table);
  }

  public List<TablePart> formulas() {
    return created.stream()
        .flatMap(parts -> parts.present(Rules.FORMULAS).stream())
        .filter(formula -> live.generated().contains(formula.name()))
        .toList();
  }

  public Column columnOf(TablePart formula) {
    return created.orElseThrow().creator().plan().targetColumns().stream()
        .filter(column -> column.name().equals(formula.name()))
        .findFirst()
        .orElseThrow();
  }

  /** The entry that records that a formula's column has become an ordinary one. */
  public RunOnceLog.Entry removalOf(TablePart formula) {
    return CreatedParts.Loss.MadeOrdinary.of(created.orElseThrow().creator(), formula);
  }

  /**
   * The table for a later copy or a comparison, which read the source's values of these columns.
   */
  public static LiveTable asOrdinary(Target target, TableName table, LiveTable live) {
    return new CreatedFormulas(target, table, live).asOrdinaryColumns();
  }

  private LiveTable asOrdinaryColumns() {
    List<Column> readable = new ArrayList<>(live.columns());
    Map<String, String> unwritable = new LinkedHashMap<>(live.unwritable());
    Set<String> generated = new HashSet<>(live.generated());
    for (TablePart formula : formulas()) {
      readable.add(columnOf(formula));
      unwritable.remove(formula.name());
      generated.remove(formula.name());
    }
    return new LiveTable(
        readable,
        unwritable,
        generated,
        live.required(),
        live.problems(),
        live.rules(),
        live.keepsColumns());
  }
}
