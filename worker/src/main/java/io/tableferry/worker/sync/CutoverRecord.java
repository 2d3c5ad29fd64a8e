package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.api.TableMigrationSpec;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.Tally;
import io.tableferry.worker.model.LedgerKeys;
import java.util.ArrayList;
import java.util.List;

/**
 * The ledger's record of a cut-over. After it, no change is applied with this runId again.
 *
 * @param tables a hash of the spec's tables and their target names
 * @param compared the totals of the tables that were found equal
 * @param tidied whether CDC has been removed, sequences advanced and foreign keys created
 */
public record CutoverRecord(String runId, String tables, Tally compared, boolean tidied) {
  public static CutoverRecord of(TableMigrationSpec spec, Tally compared) {
    return new CutoverRecord(spec.runId(), tablesOf(spec), compared, false);
  }

  CutoverRecord afterCleanup() {
    return new CutoverRecord(runId, tables, compared, true);
  }

  /** Whether the spec still names the tables that were compared. */
  boolean proves(TableMigrationSpec spec) {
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
    }
    return LedgerKeys.hash(parts);
  }
}
