package io.tableferry.worker.spi;

import io.tableferry.contract.Step;
import io.tableferry.worker.model.PartialChecksum;
import io.tableferry.worker.model.SnapshotLease;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.UnitPacker;
import java.util.List;

/**
 * The ledger's record of plans. A plan groups its copies into units, and the copies of one unit are
 * loaded and published by the same steps.
 */
public interface UnitStore {

  /** Stores a plan's units, and the copies that still need foreign keys. Returns the plan's ID. */
  String store(List<UnitPacker.Pack> units, List<TableCopy> owingKeys);

  /** Whether some tables still need their foreign keys. It does not wait for a publish. */
  boolean owesKeys(String planId);

  List<TableCopy> owingKeys(String planId);

  /** The copies of a step's unit. If a table changed and was copied again, it has the new copy. */
  UnitPacker.Pack unit(Step step);

  /** The state of the snapshot that the snapshot holder offers to a step's unit. */
  SnapshotLease lease(Step step);

  /** Whether any unit of a plan has a shared snapshot, or is waiting for one. */
  boolean anyLease(String planId);

  void setLease(Step step, SnapshotLease lease);

  /** Replaces the lease only if it still equals {@code from}. */
  void swapLease(Step step, SnapshotLease from, SnapshotLease to);

  /** Stores the checksums of one verify task. If the task runs twice, either result is kept. */
  void setChecksums(Step step, int index, List<PartialChecksum> checksums);

  /** The checksums of all verify tasks of this step's unit. */
  List<PartialChecksum> checksums(Step step);

  FailedCopies failures(Step step);

  /** Deletes the checksums and failures that the tasks of a plan have stored. */
  void deleteResults(String planId);
}
