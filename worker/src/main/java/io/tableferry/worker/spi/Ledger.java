package io.tableferry.worker.spi;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.RunLog;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.Reject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The target's own record of copies. It alone authorises a publish. */
public interface Ledger {

  /** Whether it has been set up. Fails if it is of a format that this release does not know. */
  boolean exists();

  void createIfMissing();

  /** A table's copies, in the order of their epochs. */
  List<TableCopy> history(String tableKey);

  /** All of a migration's copies, whatever their table and state. */
  List<TableCopy> copiesOf(String owner);

  /** How many copies a migration has begun under any other runId. */
  long copiesOfOtherRuns(String owner, String runId);

  /** Whether a migration has begun any copy under this runId. */
  boolean hasCopies(String owner, String runId);

  /** The runIds that a migration's plan steps have come with. */
  RunLog runLog(String owner);

  /** Adds to that log. It may be called again with the same. */
  void logRun(String owner, String runId, RunLog.Entry entry);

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

  /** Otherwise a retry would resume with the same rows, however the source was mended. */
  default void abandonIfRowsAreAtFault(TableCopy copy, MigrationException failure) {
    if (failure.reason() == Reason.ValueDoesNotFit) {
      abandon(copy, failure.failure());
    }
  }

  /**
   * Lists a copy's rejected rows where users can query them. It may be called again with the same.
   */
  void addRejects(TableCopy copy, List<Reject> rejects);

  /**
   * Removes finished copies of one table with all that is filed under them, and the chores of some
   * further scopes. It may be cut short and called again.
   */
  void forget(List<TableCopy> copies, List<String> choreScopes);

  UnitStore units();

  RunOnceLog runOnceLog();

  /** The copy, or the last of its {@link TableCopy#reread}s. */
  default TableCopy latestReread(TableCopy copy) {
    if (copy.state() != TableCopy.State.Abandoned) {
      return copy;
    }
    String nonce = copy.reread().plan().nonce();
    return history(copy.tableKey()).stream()
        .filter(later -> later.plan().nonce().equals(nonce))
        .findFirst()
        .map(this::latestReread)
        .orElse(copy);
  }

  /** What a worker reports on finding that its copy is no longer in the state that it needs. */
  static MigrationException lostRace() {
    return new MigrationException(
        Reason.ServerBusy, "another worker changed this table's state in the ledger.");
  }
}
