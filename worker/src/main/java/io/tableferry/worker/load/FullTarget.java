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
 * Gives the space back when a step has filled the target. Its finished partitions are lost by that,
 * but the target's application cannot write to a full disk either.
 */
public final class FullTarget {
  private static final Set<Step.Kind> WRITE_ROWS =
      Set.of(Step.Kind.Copy, Step.Kind.Verify, Step.Kind.Publish);

  private FullTarget() {}

  /** Returns the failure with what was done about it. Any other failure is returned as it is. */
  public static Failure freeSpace(Step step, Failure failure, StepRunner attempts) {
    if (failure.reason() != Reason.TargetFull) {
      return failure;
    }
    return new Failure(
        Reason.TargetFull,
        failure.message()
            + (WRITE_ROWS.contains(step.kind()) && gaveUp(step, attempts)
                ? " The rows copied so far were removed, to free the space. Give the target more space, and run again; tableferry plan says how much it needs."
                : " Give the target more space, and run again.")
            + " tableferry clean --abandon removes all unfinished copies of this migration, also on a full disk.");
  }

  private static boolean gaveUp(Step step, StepRunner attempts) {
    try {
      return attempts.run(
          RetryBudget.brief(),
          context -> {
            boolean any = false;
            for (TableCopy copy : context.target().ledger().units().unit(step).copies()) {
              any |= giveUp(context, copy);
            }
            return any;
          });
    } catch (MigrationException e) {
      return false; // the message then says how to do it by hand
    }
  }

  /** Not a Verified copy, whose rows may be live already. */
  private static boolean giveUp(StepContext context, TableCopy copy) {
    Target target = context.target();
    if (copy.state() == TableCopy.State.Copying) {
      // Other workers of this copy would hold its work table, and fill the space again.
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
