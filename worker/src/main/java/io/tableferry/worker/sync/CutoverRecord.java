package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.api.TableMigrationSpec;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.Tally;
import io.tableferry.worker.model.LedgerKeys;
import java.util.ArrayList;
import java.util.List;

/**
 * A cut-over. Once it is recorded, no change is applied under its runId again.
 *
 * @param tables a hash of the spec's tables and where they go
 * @param compared what was found equal
 * @param tidied whether counters, foreign keys and the source's capture have been seen to as well
 */
public record CutoverRecord(String runId, String tables, Tally compared, boolean tidied) {
  public static CutoverRecord of(TableMigrationSpec spec, Tally compared) {
    return new CutoverRecord(spec.runId(), tablesOf(spec), compared, false);
  }

  public CutoverRecord afterTidying() {
    return new CutoverRecord(runId, tables, compared, true);
  }

  /** Whether what was compared is what the spec asks for. */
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
    }
    return LedgerKeys.hash(parts);
  }
}
