package io.tableferry.worker.engine.synapse;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.WriteMode;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.warehouse.WorkTables;
import java.util.Optional;

/**
 * Sends the one statement that makes a verified work table live. After a failure, finds out whether
 * that statement ran. See docs/internals/publish-protocols.md#synapse-publish.
 */
final class Switchover {
  private final Session session;
  private final SynapseTarget target;

  private final WorkTables tables;
  private final TableCopy verified;
  private final VerificationResult proof;
  private final TableName live;

  /** The copy must be in the state Verified: its verification result names the work table. */
  Switchover(SynapseTarget target, TableCopy verified) {
    this.session = target.session();
    this.target = target;
    this.tables = target.workTables(verified);
    this.verified = verified;
    this.proof = requireNonNull(verified.proof());
    this.live = verified.plan().target();
  }

  /**
   * Only the attempt that verified the copy may call this, and only once: a second switch would
   * empty the live table.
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
    Dialect dialect = session.dialect();
    session.execute(
        "ALTER TABLE " + dialect.quote(from) + " SWITCH TO " + dialect.quote(to) + option);
  }

  /**
   * Fences the work table, and records whether the publish ran. Throws, and leaves the ledger
   * unchanged, if another worker has already recovered this attempt.
   */
  void recover() {
    if (verified.plan().swaps()) {
      target.ledger().recordOutcome(verified, swap().recover());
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
      throw abandonAsUnknown();
    }
    target.ledger().recordOutcome(verified, published);
    if (!published) {
      fenced.ifPresent(tables::drop);
    }
  }

  private RenameSwap swap() {
    return new RenameSwap(target, verified.plan(), proof, tables);
  }

  private MigrationException abandonAsUnknown() {
    MigrationException unknown =
        new MigrationException(
            Reason.TargetChanged,
            "work table %s was dropped during its publish, so it is unknown whether the target table has the old rows or the new ones. Check the table. A retry copies it again."
                .formatted(proof.workTable()));
    return target.ledger().abandon(verified, unknown.failure()) ? unknown : Ledger.lostRace();
  }
}
