package io.tableferry.worker.spi;

import io.tableferry.contract.Step;
import io.tableferry.worker.model.PartialChecksum;
import io.tableferry.worker.model.SnapshotLease;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.UnitPacker;
import java.util.List;

/** The ledger's record of plans: the copies and the snapshot lease of each unit. */
public interface UnitStore {

  /**
   * Stores a plan's units, and the copies whose foreign keys it is to add. Returns the plan's ID.
   */
  String store(List<UnitPacker.Pack> units, List<TableCopy> owingKeys);

  /**
   * Whether {@link #owingKeys} has any, found without waiting for a copy that is being published.
   */
  boolean owesKeys(String planId);

  List<TableCopy> owingKeys(String planId);

  /** A unit's copies. A copy whose table was read again is replaced by its successor. */
  UnitPacker.Pack unit(Step step);

  /** The lease on the snapshot of a step's unit. */
  SnapshotLease hold(Step step);

  /** Whether any unit of a plan has a snapshot, or awaits one. */
  boolean anyHold(String planId);

  void setHold(Step step, SnapshotLease hold);

  /** Changes nothing unless the hold is still as it was read. */
  void swapHold(Step step, SnapshotLease from, SnapshotLease to);

  /** Stores the checksums of one verify task. If the task runs twice, either result is kept. */
  void setShares(Step step, int index, List<PartialChecksum> shares);

  /** The checksums of all verify tasks of this step's unit. */
  List<PartialChecksum> shares(Step step);

  void forgetShares(String planId);
}
