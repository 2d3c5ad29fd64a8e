package io.tableferry.worker.engine.fabric;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tableferry.api.WriteMode;
import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.MergeSpec;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.LiveTableWrite;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.write.LiveWriter;
import io.tableferry.worker.support.warehouse.TransactionScript;
import io.tableferry.worker.support.warehouse.WorkTables;
import java.util.ArrayList;
import java.util.List;

/** Builds one table's statements for a publish transaction. */
final class PublishScript {
  private final Dialect dialect;
  private final FabricTarget target;
  private final LiveWriter writer;
  private final String label;
  private final TablePlan plan;
  private final VerificationResult proof;

  PublishScript(FabricTarget target, TablePlan plan, VerificationResult proof) {
    this.dialect = target.session().dialect();
    this.target = target;
    this.label = target.label();
    this.writer = new FabricLiveWriter(target.session(), label);
    this.plan = plan;
    this.proof = proof;
  }

  /**
   * Locks the work table. A later worker then waits for this transaction, instead of dropping the
   * table and undoing hours of work.
   */
  String lockWorkTable() {
    return "DELETE FROM " + dialect.quote(proof.workTable()) + " WHERE 1 = 0" + label;
  }

  /**
   * The statements that write the live table; none if the table is new or is swapped. Throws at
   * once if the keys of an Upsert do not identify single rows.
   */
  List<String> write() {
    MergeSpec merging = plan.merging();
    if (merging == null) {
      return List.of();
    } else if (merging.swaps()) {
      target.requireSwappable(plan, proof);
      return List.of();
    }
    FabricLiveTable table = target.liveTable(plan.target()).orElseThrow(Ledger::lostRace);
    LiveTableWrite write =
        LiveTableWrite.of(target, plan.target(), merging, plan.published(), table.describe());
    writer.requireUsableKeys(plan, proof);
    writer.requireSingleMatches(plan.target(), write, proof.workTable());

    String live = dialect.quote(plan.target());
    List<String> statements = new ArrayList<>();
    if (merging.mode() == WriteMode.Create) {
      statements.add(
          stopIf(
              "SELECT 1 FROM " + live,
              FabricDialect.TABLE_HAS_ROWS,
              "rows arrived in %s after planning, and it was left as it is. Empty it, or choose another mode"
                  .formatted(plan.target())));
    } else if (merging.mode() == WriteMode.Replace) {
      // TRUNCATE would block readers until the commit.
      statements.add("DELETE FROM " + live + label);
    }
    Alteration alteration = merging.alteration();
    if (alteration != null) {
      target.requireAlterable(plan, alteration);
      statements.addAll(
          target.statementsToAlter(
              plan, new Alteration(List.of(), alteration.dropped(), List.of())));
    }
    statements.addAll(writer.statements(plan.target(), write, proof.workTable(), "1 = 1"));
    for (FabricLiveTable.Key key : table.keys()) {
      statements.add(
          stopIf(
              "SELECT 1 FROM %s GROUP BY %s HAVING COUNT_BIG(*) > 1"
                  .formatted(
                      live, key.columns().stream().map(dialect::quote).collect(joining(", "))),
              FabricDialect.DUPLICATE_KEY,
              "rows of %s would share a value of its key %s, which the warehouse trusts without checking, so it was left as it was. Fix the rows, or drop the key"
                  .formatted(plan.target(), key.name())));
    }
    return statements;
  }

  /** Renames or drops the work table. Only one transaction can do that, so only one publishes. */
  List<String> consumeWorkTable() {
    TableName work = proof.workTable();
    if (!plan.renamesWorkTable()) {
      return List.of("DROP TABLE " + dialect.quote(work));
    }
    String intoPlace = renaming(work, plan.target().name());
    if (!plan.swaps()) {
      return List.of(intoPlace);
    }
    // The old table is dropped after the commit, together with the attempt's other tables.
    TableName aside = WorkTables.aside(work);
    return List.of(
        renaming(plan.target(), aside.name()),
        stopUnless(
            aside,
            requireNonNull(requireNonNull(requireNonNull(plan.merging()).alteration()).replaces())),
        intoPlace,
        stopUnless(plan.target(), proof.tableId()));
  }

  private String renaming(TableName table, String newName) {
    return "EXEC sp_rename N"
        + Dialect.string(dialect.quote(table))
        + ", N"
        + Dialect.string(newName);
  }

  private String stopUnless(TableName table, String id) {
    return stopIf(
        "SELECT 1 WHERE ISNULL(OBJECT_ID(N%s), 0) <> %d"
            .formatted(Dialect.string(dialect.quote(table)), Long.parseLong(id)),
        TransactionScript.CHECK_FAILED,
        "%s was made again after planning, and was left as it is. Retry to plan again"
            .formatted(plan.target()));
  }

  private static String stopIf(String query, int error, String message) {
    return "IF EXISTS (%s) THROW %d, N%s, 1"
        .formatted(query, error, Dialect.string(message.replace("%", "%%")));
  }
}
