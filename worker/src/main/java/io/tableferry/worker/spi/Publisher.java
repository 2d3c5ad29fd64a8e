package io.tableferry.worker.spi;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import java.util.List;
import java.util.Optional;

/** Makes verified copies visible to readers. See docs/internals/publish-protocols.md. */
public interface Publisher {

  /** Starts an attempt to make a loaded copy ready for {@link #publish}. */
  Attempt attempt(TableCopy copy, LiveTableCheck check);

  /**
   * Builds the keys and indexes of a work table whose rows are verified, ahead of {@link
   * Attempt#prepare}. Other tables may get theirs at the same time, on other connections.
   */
  default void buildKeys(TableCopy copy) {}

  /**
   * Makes the copies' rows visible, and records that in the ledger. It uses one transaction if the
   * engine can, and otherwise publishes table by table. The list has parents before children.
   */
  void publish(List<Verified> tables);

  /**
   * Updates the query optimizer's statistics of a published table, unless the server does that
   * itself before its next query.
   */
  default void refreshStatistics(TablePlan plan) {}

  /** Whether no other foreign key can be added to a parent table while a new one is validated. */
  default boolean validationLocksParent() {
    return true;
  }

  /** After a crash, finds out whether a Verified copy was published, and updates the ledger. */
  void recover(TableCopy copy);

  /** One worker's preparation of one copy. It does not change the live table. */
  interface Attempt {
    /** Gathers the copy's rows in one work table, where the caller verifies them. */
    TableName gather();

    /** After verification, builds the work table's keys, or runs the spec's transform. */
    VerificationResult prepare(VerificationResult verified);

    /** Cleans up after gathering, verifying or preparing has failed. Returns the error to throw. */
    default MigrationException failed(MigrationException error) {
      return error;
    }
  }

  /** A copy that is ready to be published. */
  record Verified(TableCopy copy, VerificationResult proof, LiveTableCheck check) {}

  /** A check of the live table. The engine calls it, since it must run under the table lock. */
  interface LiveTableCheck {
    /**
     * Throws if the live table is no longer as planned. Call it as late as possible.
     *
     * @return the table as it is now; empty if the plan creates it
     */
    @CanIgnoreReturnValue
    Optional<LiveTable> recheckLiveTable();
  }
}
