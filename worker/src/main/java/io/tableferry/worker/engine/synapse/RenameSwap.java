package io.tableferry.worker.engine.synapse;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.warehouse.Literals;
import io.tableferry.worker.support.warehouse.WorkTables;
import java.util.Optional;

/**
 * The two renames that put a verified work table in place of a live one. Whichever of those two
 * tables first takes the attempt's aside name decides whether the swap happens. See
 * docs/internals/publish-protocols.md#swap-in-a-pool.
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

  RenameSwap(
      Session session, Target target, WorkTables tables, TablePlan plan, VerificationResult proof) {
    this.session = session;
    this.target = target;
    this.tables = tables;
    live = plan.target();
    work = proof.workTable();
    aside = WorkTables.aside(work);
    oldId = requireNonNull(requireNonNull(requireNonNull(plan.merging()).alteration()).replaces());
    newId = proof.tableId();
  }

  /**
   * One request, so that no frozen worker leaves readers without a table. The first rename does not
   * name the work table, so it asks for it: that fences it off once the aside name is free again.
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
   * Completes the swap if it has begun, and otherwise rules it out. Returns whether the new table
   * is live.
   */
  boolean settle() {
    Optional<MigrationException> refusal = tryRenaming(work, aside);
    if (is(aside, oldId)) {
      tryRenaming(work, live);
      if (!is(live, newId)) {
        putBack();
      }
    } else if (refusal.isPresent() && target.catalog().exists(work)) {
      throw refusal.get();
    }
    if (is(live, newId)) {
      return true;
    }
    if (target.catalog().exists(live)) {
      target
          .catalog()
          .hasRows(
              live); // queues behind a first rename that is waiting for its lock, and will fail
    }
    return false;
  }

  /** The work table is gone, or could not be given the name. */
  private void putBack() {
    Optional<MigrationException> refusal = tryRenaming(aside, live);
    if (is(live, oldId)) {
      tables.drop(work); // or a frozen settler could rename it within a later attempt's swap
    } else if (refusal.isPresent() && is(aside, oldId) && !is(live, newId)) {
      throw !target.catalog().exists(live)
          ? refusal.get()
          : new MigrationException(
              Reason.TargetChanged,
              "another table took its name in the middle of a swap. Rename or drop that one, and retry. The old rows are in %s."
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
    return "OBJECT_ID(N" + Literals.string(session.dialect().quote(table)) + ")";
  }
}
