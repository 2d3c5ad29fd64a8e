package io.tableferry.worker.engine.synapse;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.LiveTableWrite;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.LiveWriter;
import io.tableferry.worker.support.tsql.TSqlLiveWriter;
import io.tableferry.worker.support.warehouse.WarehouseLedger;
import java.util.function.Supplier;

/**
 * Append and Upsert into a pool's live table, in one request with the ledger's record. See "Append
 * and Upsert in a pool" in docs/architecture.md.
 */
final class SynapseMerge {
  private final Target target;
  private final WarehouseLedger ledger;
  private final LiveWriter writer;

  SynapseMerge(Session session, Target target, WarehouseLedger ledger, Supplier<String> label) {
    this.target = target;
    this.ledger = ledger;
    this.writer = new TSqlLiveWriter(session, label);
  }

  /** Whether a table's rows are inserted, and not switched in. */
  static boolean publishes(TablePlan plan) {
    return plan.merging() != null && !plan.merging().mirrorsSource();
  }

  /** Throws if an Upsert would merge rows. Nothing can be taken back once the request is sent. */
  void check(TableCopy copy, VerificationResult proof) {
    try {
      writer.requireUsableKeys(copy.plan(), proof);
      writer.requireSingleMatches(copy.plan().target(), write(copy.plan()), proof.workTable());
    } catch (MigrationException e) {
      ledger.abandonIfRowsAreAtFault(copy, e);
      throw e;
    }
  }

  void publish(TableCopy copy, VerificationResult proof) {
    LiveTableWrite write = write(copy.plan());
    ledger.publish(
        copy,
        proof,
        stillCopying ->
            writer.statements(copy.plan().target(), write, proof.workTable(), stillCopying));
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
