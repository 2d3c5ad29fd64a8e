package io.tableferry.worker.spi;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.Reject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The record of all copies, stored in the target. A copy is one load of one table, and its epoch is
 * its sequence number for that table. Only the ledger decides whether a copy may be published. See
 * docs/internals/ledger.md.
 */
public interface Ledger {
  int FORMAT_VERSION = 1;

  /** Whether the ledger has been created. Throws if this release cannot read its format. */
  boolean exists();

  void createIfMissing();

  /** A table's copies, in the order of their epochs. */
  List<TableCopy> history(String tableKey);

  /** All of a migration's copies, whatever their table and state. */
  List<TableCopy> copiesOf(String owner);

  /** Reads the copy's current state from the ledger. */
  TableCopy reload(TableCopy copy);

  /**
   * Registers a new copy of a table, and abandons the unfinished earlier one. Returns false, and
   * changes nothing, if the table's history is no longer equal to {@code decidedOn}.
   */
  boolean begin(TableCopy copy, List<TableCopy> decidedOn);

  /**
   * Changes a copy's state, in the open transaction if there is one. Throws unless the stored state
   * is {@code from}. From Verified, it also throws if the stored verification result differs.
   */
  void move(
      TableCopy copy, TableCopy.State from, TableCopy.State to, @Nullable VerificationResult proof);

  /** Marks a copy as Abandoned. Returns false if its state has changed since it was read. */
  boolean abandon(TableCopy copy, Failure why);

  /** Stores a copy's rejected rows where users can query them. It is safe to repeat. */
  void addRejects(TableCopy copy, List<Reject> rejects);

  /**
   * Deletes finished copies of one table with all their records, and the {@link RunOnceLog} entries
   * of the given scopes. It is safe to repeat after an interruption.
   */
  void forget(List<TableCopy> copies, List<String> runOnceScopes);

  UnitStore units();

  RunOnceLog runOnceLog();

  /** The transient error for a worker that finds that another worker has changed its copy. */
  static MigrationException lostRace() {
    return new MigrationException(
        Reason.ServerBusy, "another worker changed this table's state in the ledger.");
  }
}
