package io.tableferry.worker.steps;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Step;
import io.tableferry.worker.engine.SessionTag;
import io.tableferry.worker.engine.Target;
import io.tableferry.worker.plan.Copy;
import java.util.Set;

/**
 * Gives the space back when a step has filled the target. Its finished partitions are lost by that,
 * but the target's application cannot write to a full disk either.
 */
final class FullTarget {
  private static final Set<Step.Kind> WRITE_ROWS =
      Set.of(Step.Kind.Copy, Step.Kind.Verify, Step.Kind.Publish);

  private FullTarget() {}

  /** Returns the failure with what was done about it. Any other failure is returned as it is. */
  static Failure freeSpace(Step step, Failure failure, Attempts attempts) {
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

  private static boolean gaveUp(Step step, Attempts attempts) {
    try {
      return attempts.run(
          Patience.brief(),
          context -> {
            boolean any = false;
            for (Copy copy : context.target().ledger().units().unit(step).copies()) {
              any |= giveUp(context, copy);
            }
            return any;
          });
    } catch (MigrationException e) {
      return false; // the message then says how to do it by hand
    }
  }

  /** Not a Verified copy, whose rows may be live already. */
  private static boolean giveUp(StepContext context, Copy copy) {
    Target target = context.target();
    if (copy.state() == Copy.State.Copying) {
      // Other workers of this copy would hold its work table, and fill the space again.
      context.takeOver(copy, SessionTag.Role.Discard, 0);
      target
          .ledger()
          .abandon(copy, new Failure(Reason.TargetFull, "the target has run out of space."));
    }
    Copy current = target.ledger().reload(copy);
    if (current.state() != Copy.State.Abandoned) {
      return false;
    }
    context.takeOver(current, SessionTag.Role.Discard, 0);
    target.discard(current);
    return true;
  }
}
