package io.tableferry.worker.load;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Step;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.runtime.RetryBudget;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.Target;
import java.util.Set;

/**
 * Drops the work tables when a step has filled the target's disk. The finished partitions are lost,
 * but the target's applications can write again.
 */
public final class FullTarget {
  private static final Set<Step.Kind> WRITE_ROWS =
      Set.of(Step.Kind.Copy, Step.Kind.Verify, Step.Kind.Publish);

  private FullTarget() {}

  /**
   * After a TargetFull failure, frees space and says so in the message. Returns other failures
   * unchanged.
   */
  public static Failure freeSpace(Step step, Failure failure, StepRunner runner) {
    if (failure.reason() != Reason.TargetFull) {
      return failure;
    }
    return new Failure(
        Reason.TargetFull,
        failure.message()
            + (WRITE_ROWS.contains(step.kind()) && gaveUp(step, runner)
                ? " The rows copied so far were removed, to free the space. Give the target more space, and run again; tableferry plan says how much it needs."
                : " Give the target more space, and run again.")
            + " tableferry clean --abandon removes all unfinished copies of this migration, also on a full disk.");
  }

  private static boolean gaveUp(Step step, StepRunner runner) {
    try {
      return runner.run(
          RetryBudget.brief(),
          context -> {
            boolean any = false;
            for (TableCopy copy : context.target().ledger().units().unit(step).copies()) {
              any |= giveUp(context, copy);
            }
            return any;
          });
    } catch (MigrationException e) {
      return false; // the message then says how to free the space by hand
    }
  }

  /**
   * Abandons a copy and drops its rows. A Verified copy is kept, since its rows may be live
   * already.
   */
  private static boolean giveUp(StepContext context, TableCopy copy) {
    Target target = context.target();
    if (copy.state() == TableCopy.State.Copying) {
      // Fence the copy's other workers, which would lock its work table and fill the disk again.
      context.fence(copy, SessionTag.Role.Discard, 0);
      target
          .ledger()
          .abandon(copy, new Failure(Reason.TargetFull, "the target has run out of space."));
    }
    TableCopy current = target.ledger().reload(copy);
    if (current.state() != TableCopy.State.Abandoned) {
      return false;
    }
    context.discard(current);
    return true;
  }
}
