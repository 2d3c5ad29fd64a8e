package io.tableferry.worker.spi;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy;
import java.util.List;

/** Errors shared by SQL and file ledgers. A location is a folder's URL, or "schema x". */
public final class LedgerErrors {
  private LedgerErrors() {}

  /** Throws if a later release has written the ledger. */
  public static void requireKnownFormat(String location, List<Integer> storedVersions) {
    for (int version : storedVersions) {
      if (version != Ledger.FORMAT_VERSION) {
        throw new MigrationException(
            Reason.LedgerIncompatible,
            "The ledger in %s has format %d, and this release reads format %d. Upgrade Tableferry."
                .formatted(location, version, Ledger.FORMAT_VERSION));
      }
    }
  }

  public static MigrationException planLost(String location) {
    return new MigrationException(
        Reason.TargetChanged,
        "The ledger in %s no longer holds this run's plan. Retry the migration to plan it again."
            .formatted(location));
  }

  /** The failure that is stored with a table's earlier copy when this copy replaces it. */
  public static Failure supersededBy(TableCopy copy) {
    return new Failure(
        Reason.Superseded,
        "a later plan of migration %s now writes the target table. Let only one migration write it, then retry the one that should."
            .formatted(copy.owner()));
  }
}
