package io.tableferry.worker.engine.synapse;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.WriteMode;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.warehouse.WorkTables;
import java.util.Optional;

/**
 * The one statement that makes a verified work table live, and finding out afterwards whether it
 * ran. See docs/internals/publish-protocols.md#synapse-publish.
 */
final class Switchover {
  private final Session session;
  private final SynapseTarget target;

  private final WorkTables tables;
  private final TableCopy verified;
  private final VerificationResult proof;
  private final TableName live;

  /** The copy is in the state Verified, and its proof names the attempt. */
  Switchover(SynapseTarget target, TableCopy verified) {
    this.session = target.session();
    this.target = target;
    this.tables = target.workTables(verified);
    this.verified = verified;
    this.proof = requireNonNull(verified.proof());
    this.live = verified.plan().target();
  }

  /**
   * Only the attempt that verified may call this, and only once: a second switch would empty the
   * table.
   */
  void send() {
    TableName work = proof.workTable();
    if (verified.plan().swaps()) {
      swap().send();
    } else if (!verified.plan().intoLiveTable()) {
      tables.rename(work, live.name());
    } else if (requireNonNull(verified.plan().merging()).mode() == WriteMode.Create) {
      switchRows(work, live, "");
    } else if (proof.publishedRows() == 0) {
      switchRows(live, work, "");
    } else {
      switchRows(work, live, " WITH (TRUNCATE_TARGET = ON)");
    }
  }

  private void switchRows(TableName from, TableName to, String option) {
    session.execute(
        "ALTER TABLE "
            + session.dialect().quote(from)
            + " SWITCH TO "
            + session.dialect().quote(to)
            + option);
  }

  /** Throws, with the ledger unchanged, if someone else has recovered this attempt. */
  void recover() {
    if (verified.plan().swaps()) {
      target.ledger().recordOutcome(verified, swap().settle());
      return;
    }

    Optional<TableName> fenced = tables.fence(proof.workTable());
    boolean published;
    if (!verified.plan().intoLiveTable()) {
      published =
          fenced.isEmpty() && target.catalog().idOf(live).equals(Optional.of(proof.tableId()));
    } else if (fenced.isPresent()) {
      boolean hadRows = proof.publishedRows() > 0;
      published = target.catalog().hasRows(fenced.get()) != hadRows;
    } else {
      throw giveUp();
    }
    target.ledger().recordOutcome(verified, published);
    if (!published) {
      fenced.ifPresent(tables::drop);
    }
  }

  private RenameSwap swap() {
    return new RenameSwap(session, target, tables, verified.plan(), proof);
  }

  private MigrationException giveUp() {
    MigrationException unknown =
        new MigrationException(
            Reason.TargetChanged,
            ("work table %s was dropped in the middle of its publish, so nothing shows whether the target table has the old rows"
                    + " or the new. Look at it; a retry copies it again.")
                .formatted(proof.workTable()));
    return target.ledger().abandon(verified, unknown.failure()) ? unknown : Ledger.lostRace();
  }
}
