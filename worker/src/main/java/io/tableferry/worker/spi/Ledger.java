package io.tableferry.worker.spi;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.Reject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The target's own record of copies. It alone authorises a publish. */
public interface Ledger {
  int FORMAT_VERSION = 1;

  /** Whether it has been set up. Fails if it is of a format that this release does not know. */
  boolean exists();

  void createIfMissing();

  /** A table's copies, in the order of their epochs. */
  List<TableCopy> history(String tableKey);

  /** All of a migration's copies, whatever their table and state. */
  List<TableCopy> copiesOf(String owner);

  /** The copy as it stands now. */
  TableCopy reload(TableCopy copy);

  /**
   * Makes a new copy its table's owner, and abandons the previous one. False, with nothing changed,
   * if the table's history is no longer the one that the caller decided on.
   */
  boolean begin(TableCopy copy, List<TableCopy> decidedOn);

  /**
   * Changes a copy's state, in the open transaction if there is one. Throws unless it is in the
   * first state, and if that is Verified, with the proof that the given copy has.
   */
  void move(
      TableCopy copy, TableCopy.State from, TableCopy.State to, @Nullable VerificationResult proof);

  /** Gives up a copy, unless it has left the state in which it was read. Returns whether it did. */
  boolean abandon(TableCopy copy, Failure why);

  /**
   * Lists a copy's rejected rows where users can query them. It may be called again with the same.
   */
  void addRejects(TableCopy copy, List<Reject> rejects);

  /**
   * Removes finished copies of one table with all that is filed under them, and the run-once
   * entries of some further scopes. It may be cut short and called again.
   */
  void forget(List<TableCopy> copies, List<String> runOnceScopes);

  UnitStore units();

  RunOnceLog runOnceLog();

  /** What a worker reports on finding that its copy is no longer in the state that it needs. */
  static MigrationException lostRace() {
    return new MigrationException(
        Reason.ServerBusy, "another worker changed this table's state in the ledger.");
  }
}
