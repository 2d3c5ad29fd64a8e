package io.tableferry.worker.spi;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.VerificationResult;
import java.util.List;

/** Verifies loaded copies and makes them visible. See docs/internals/publish-protocols.md. */
public interface Publisher {

  /** Starts an attempt to make a loaded copy ready for {@link #publish}. */
  Attempt attempt(TableCopy copy, LiveTableCheck check);

  /**
   * Shows the copies' rows to readers, and records that: in one transaction where the engine
   * allows, and otherwise one table after another. Parents come before their children.
   */
  void publish(List<Verified> tables);

  /** Finds out how the publish of a Verified copy ended, and records that. */
  void recover(TableCopy copy);

  /** One worker's attempt at one copy. Readers of the live table see nothing of it. */
  interface Attempt {
    /** Gathers the copy's rows in one work table, where the caller verifies them. */
    TableName gather();

    /** Builds the keys of the verified rows, or runs their transform. */
    VerificationResult prepare(VerificationResult verified);

    /** Cleans up after gathering, verifying or preparing has failed. Returns the error to throw. */
    default MigrationException failed(MigrationException error) {
      return error;
    }
  }

  /** A copy that is ready to be published. */
  record Verified(TableCopy copy, VerificationResult proof, LiveTableCheck check) {}

  /** The one check that an engine runs itself, because it must run under the engine's locks. */
  interface LiveTableCheck {
    /** Throws if the live table is no longer as planned. Call it as late as possible. */
    void recheckLiveTable();
  }
}
