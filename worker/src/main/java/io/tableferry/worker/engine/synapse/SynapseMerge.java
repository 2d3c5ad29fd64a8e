package io.tableferry.worker.engine.synapse;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.LiveTableWrite;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.ledger.SqlLedger;
import io.tableferry.worker.support.jdbc.write.LiveWriter;
import io.tableferry.worker.support.tsql.TSqlLiveWriter;
import java.util.ArrayList;
import java.util.List;

/**
 * Publishes an Append or Upsert. One request writes the live table and updates the ledger. See
 * docs/internals/publish-protocols.md#append-and-upsert-in-a-pool.
 */
final class SynapseMerge {
  private final SynapseTarget target;
  private final SqlLedger ledger;
  private final LiveWriter writer;

  SynapseMerge(SynapseTarget target) {
    this.target = target;
    this.ledger = target.ledger();
    this.writer = new TSqlLiveWriter(target.session(), target::label);
  }

  /** Whether this class publishes the plan's table. Other tables are switched or renamed. */
  static boolean publishes(TablePlan plan) {
    return plan.merging() != null && !plan.merging().mirrorsSource();
  }

  /**
   * Throws if the keys of an Upsert do not identify single rows. This runs before the publish,
   * which is one request and cannot be rolled back by the worker.
   */
  void check(TableCopy copy, VerificationResult proof) {
    try {
      writer.requireUsableKeys(copy.plan(), proof);
      writer.requireSingleMatches(copy.plan().target(), write(copy.plan()), proof.workTable());
    } catch (MigrationException e) {
      ledger.abandonIfRowsAreAtFault(copy, e);
      throw e;
    }
  }

  /**
   * Each write has the condition that the copy is still Copying, so a late request does nothing.
   */
  void publish(TableCopy copy, VerificationResult proof) {
    String copies = ledger.table("copies");
    String copying =
        "table_key = %s AND epoch = %d AND copy_state = 'Copying'"
            .formatted(Dialect.string(copy.tableKey()), copy.epoch());
    List<String> statements = new ArrayList<>(List.of("BEGIN TRANSACTION", ledger.lock()));
    statements.addAll(
        writer.statements(
            copy.plan().target(),
            write(copy.plan()),
            proof.workTable(),
            "EXISTS (SELECT 1 FROM " + copies + " WHERE " + copying + ")"));
    statements.add(
        "UPDATE %s SET copy_state = 'Published', proof = N%s WHERE %s"
            .formatted(copies, Dialect.string(LedgerJson.write(proof)), copying));
    statements.add("COMMIT");
    List<Long> counts = target.session().executeAll(String.join("; ", statements));
    if (counts.get(counts.size() - 1) != 1) {
      throw Ledger.lostRace();
    }
  }

  private LiveTableWrite write(TablePlan plan) {
    return LiveTableWrite.of(
        target,
        plan.target(),
        requireNonNull(plan.merging()),
        plan.published(),
        target.catalog().describe(plan.target()).orElseThrow(Ledger::lostRace));
  }
}
