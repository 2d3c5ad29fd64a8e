package io.tableferry.worker.planning;

import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.CreatedParts;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.SourceTable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The computed columns that an earlier run gave a live table. */
public final class CreatedFormulas {
  private final StepContext context;
  private final TableSearch.Wanted table;
  private final LiveTable live;
  private final List<TablePart> formulas;
  private final List<ColumnMapping.Pair> columns;

  public CreatedFormulas(StepContext context, TableSearch.Wanted table, LiveTable live) {
    this.context = context;
    this.table = table;
    this.live = live;
    Optional<CreatedParts> created =
        live.generated().isEmpty()
            ? Optional.empty()
            : CreatedParts.of(context.target(), table.target());
    formulas =
        created.stream()
            .flatMap(parts -> parts.present(Rules.FORMULAS).stream())
            .filter(formula -> live.generated().contains(formula.name()))
            .toList();
    columns = created.map(parts -> parts.creator().plan().mapping().columns()).orElse(List.of());
  }

  /** The table for a comparison, which reads these columns like any others. */
  public LiveTable asOrdinaryColumns() {
    List<Column> readable = new ArrayList<>(live.columns());
    Map<String, String> unwritable = new LinkedHashMap<>(live.unwritable());
    Set<String> generated = new HashSet<>(live.generated());
    for (TablePart formula : formulas) {
      readable.add(pairOf(formula).target());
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

  /**
   * The columns for which the target would now compute other values than the source has. A later
   * copy neither writes nor verifies them, so it must not go on.
   */
  List<String> outdated(SourceTable shape, ColumnSettings settings) {
    if (formulas.isEmpty()) {
      return List.of();
    }
    Map<String, String> now =
        context.source().catalog().definitions().stream()
            .map(source -> source.formulas(table.source()))
            .findFirst()
            .orElse(Map.of());
    return formulas.stream()
        .filter(
            formula -> {
              String text = now.getOrDefault(pairOf(formula).source().name(), "");
              return !formula.trait(Rules.ORIGINAL).equals(Optional.of(Rules.fingerprint(text)))
                  || !columns.stream()
                      .filter(pair -> Rules.uses(formula, pair.target().name()))
                      .allMatch(pair -> arrivesAsBefore(pair, shape, settings));
            })
        .map(TablePart::name)
        .toList();
  }

  private static boolean arrivesAsBefore(
      ColumnMapping.Pair was, SourceTable shape, ColumnSettings settings) {
    String name = was.source().name();
    return !settings.omits(name)
        && !settings.expressions().containsKey(name)
        && shape.columns().stream()
            .anyMatch(now -> now.name().equals(name) && now.type().equals(was.source().type()));
  }

  private ColumnMapping.Pair pairOf(TablePart formula) {
    return columns.stream()
        .filter(pair -> pair.target().name().equals(formula.name()))
        .findFirst()
        .orElseThrow();
  }
}
