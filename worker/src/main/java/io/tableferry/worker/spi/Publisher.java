package io.tableferry.worker.spi;

import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.VerificationResult;
import java.util.List;

/** Verifies loaded copies and makes them visible. See docs/internals/publish-protocols.md. */
public interface Publisher {

  /** Gathers a copy's rows in a work table, and checks them there. Readers see nothing yet. */
  VerificationResult verify(TableCopy copy, Checks checks);

  /**
   * Shows the copies' rows to readers, and records that: in one transaction where the engine
   * allows, and otherwise one table after another. Parents come before their children.
   */
  void publish(List<Verified> tables);

  /** Finds out how the publish of a Verified copy ended, and records that. */
  void recover(TableCopy copy);

  /** A copy that is ready to be published. */
  record Verified(TableCopy copy, VerificationResult proof, Checks checks) {}

  /** What must hold for a publish. Each throws if it does not. */
  interface Checks {
    VerificationResult verify(TableName workTable);

    /** To be called as late as can be, with writers locked out where the engine allows. */
    void recheckLiveTable();
  }
}
