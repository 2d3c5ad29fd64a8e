package io.tableferry.worker.engine;

import io.tableferry.contract.Step;
import io.tableferry.worker.plan.Copy;
import io.tableferry.worker.plan.Hold;
import io.tableferry.worker.plan.Packing;
import io.tableferry.worker.plan.Share;
import java.util.List;

/** The ledger's record of plans: which copies each unit has, and how its hold stands. */
public interface Units {

  /**
   * Stores a plan's units, and the copies whose foreign keys it is to add. Returns the plan's ID.
   */
  String store(List<Packing.Pack> units, List<Copy> owingKeys);

  /**
   * Whether {@link #owingKeys} has any, found without waiting for a copy that is being published.
   */
  boolean owesKeys(String planId);

  List<Copy> owingKeys(String planId);

  /** A unit's copies, or those that have taken their places to read a table again. */
  Packing.Pack unit(Step step);

  /** How things stand with the snapshot of a step's unit. */
  Hold hold(Step step);

  /** Whether any unit of a plan has a snapshot, or awaits one. */
  boolean anyHold(String planId);

  void setHold(Step step, Hold hold);

  /** Changes nothing unless the hold is still as it was read. */
  void swapHold(Step step, Hold from, Hold to);

  /** Records what one task of a unit's verify step found. Of two tries at it, either may stand. */
  void setShares(Step step, int index, List<Share> shares);

  /** Those of all tasks of the verify step of this step's unit. */
  List<Share> shares(Step step);

  void forgetShares(String planId);
}
