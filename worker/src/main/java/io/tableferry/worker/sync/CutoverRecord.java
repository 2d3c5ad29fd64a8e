package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.api.Names;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.Tally;
import io.tableferry.worker.compare.LiveComparison;
import io.tableferry.worker.compare.LiveComparison.Figures;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The ledger's record of a cut-over. After it, no change is applied with this runId again.
 *
 * @param tables a hash of the spec's tables and their target names
 * @param compared the totals of the tables that were found equal
 * @param tidied whether CDC has been removed, sequences advanced and foreign keys created
 * @param figures of each compared table, by a hash of its name; null in an earlier release's record
 */
public record CutoverRecord(
    String runId,
    String tables,
    Tally compared,
    boolean tidied,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Map<String, Figures> figures) {
  static CutoverRecord of(
      TableMigrationSpec spec, Tally compared, List<LiveComparison.Table> tables) {
    Map<String, Figures> figures = new TreeMap<>();
    tables.forEach(table -> figures.put(LedgerKeys.ofTable(table.plan().target()), table.read()));
    return new CutoverRecord(spec.runId(), tablesOf(spec), compared, false, figures);
  }

  CutoverRecord afterCleanup() {
    return new CutoverRecord(runId, tables, compared, true, figures);
  }

  /** What the cut-over found on both sides of this target table, if it was recorded. */
  public Optional<Figures> figuresOf(TableName target) {
    return Optional.ofNullable(figures).map(all -> all.get(LedgerKeys.ofTable(target)));
  }

  /** Whether the spec still names the tables that were compared. */
  public boolean proves(TableMigrationSpec spec) {
    return tables.equals(tablesOf(spec));
  }

  private static String tablesOf(TableMigrationSpec spec) {
    List<String> parts = new ArrayList<>(List.of(requireNonNullElse(spec.target().schema(), "")));
    for (TableSelector table : spec.tables()) {
      parts.addAll(
          List.of(
              table.schema(),
              table.name(),
              String.join(",", table.exclude()),
              requireNonNullElse(table.targetName(), ""),
              requireNonNullElse(table.reload(), "")));
      // Fields that are not set add nothing, so that the records of earlier releases still match.
      if (table.targetSchema() != null) {
        parts.add("targetSchema " + table.targetSchema());
      }
    }
    if (spec.target().naming() != Names.Keep) {
      parts.add("names " + spec.target().naming());
    }
    return LedgerKeys.hash(parts);
  }
}
