package io.tableferry.worker.engine.synapse;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.warehouse.WorkTables;
import java.util.Optional;

/**
 * Replaces a live table with a verified work table by two renames. The first gives the live table
 * the name {@link WorkTables#aside}. A recovery prevents the swap by giving that name to the work
 * table first. See docs/internals/publish-protocols.md#swap-in-a-pool.
 */
final class RenameSwap {
  private final Session session;
  private final Target target;
  private final WorkTables tables;
  private final TableName live;
  private final TableName work;
  private final TableName aside;
  private final String oldId;
  private final String newId;

  RenameSwap(SynapseTarget target, TablePlan plan, VerificationResult proof, WorkTables tables) {
    this.session = target.session();
    this.target = target;
    this.tables = tables;
    live = plan.target();
    work = proof.workTable();
    aside = WorkTables.aside(work);
    oldId = requireNonNull(requireNonNull(requireNonNull(plan.merging()).alteration()).replaces());
    newId = proof.tableId();
  }

  /**
   * Sends both renames in one request, so that a frozen worker cannot leave readers without a
   * table. The first rename runs only if the work table still exists, so a request that arrives
   * after a recovery does nothing.
   */
  void send() {
    session.executeAll(
        "IF EXISTS (SELECT 1 WHERE %s = %d AND %s = %d) %s; %s"
            .formatted(
                objectId(work),
                Long.parseLong(newId),
                objectId(live),
                Long.parseLong(oldId),
                tables.renaming(live, aside.name()),
                tables.renaming(work, live.name())));
    if (!is(live, newId)) {
      throw Ledger.lostRace();
    }
  }

  /**
   * Completes the swap if it has begun, and otherwise makes it impossible. Returns whether the new
   * table is live.
   */
  boolean recover() {
    Optional<MigrationException> refusal = tryRenaming(work, aside);
    if (is(aside, oldId)) {
      tryRenaming(work, live);
      if (!is(live, newId)) {
        restoreOldTable();
      }
    } else if (refusal.isPresent() && target.catalog().exists(work)) {
      throw refusal.get();
    }
    if (is(live, newId)) {
      return true;
    }
    if (target.catalog().exists(live)) {
      // Read only to wait: an earlier worker's rename may be queued for its lock, and will fail.
      target.catalog().hasRows(live);
    }
    return false;
  }

  /** Gives the old table its name back, because the work table is gone or could not be renamed. */
  private void restoreOldTable() {
    Optional<MigrationException> refusal = tryRenaming(aside, live);
    if (is(live, oldId)) {
      tables.drop(
          work); // otherwise a frozen recovery could rename it during a later attempt's swap
    } else if (refusal.isPresent() && is(aside, oldId) && !is(live, newId)) {
      throw !target.catalog().exists(live)
          ? refusal.get()
          : new MigrationException(
              Reason.TargetChanged,
              "another table took its name in the middle of a swap. Rename or drop that table, and retry. The old rows are in %s."
                  .formatted(aside));
    }
  }

  private Optional<MigrationException> tryRenaming(TableName from, TableName to) {
    try {
      tables.rename(from, to.name());
      return Optional.empty();
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      return Optional.of(e);
    }
  }

  private boolean is(TableName table, String id) {
    return target.catalog().idOf(table).equals(Optional.of(id));
  }

  private String objectId(TableName table) {
    return "OBJECT_ID(N" + Dialect.string(session.dialect().quote(table)) + ")";
  }
}
