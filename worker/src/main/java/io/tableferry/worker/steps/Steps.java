package io.tableferry.worker.steps;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Report;
import io.tableferry.contract.Step;
import io.tableferry.contract.Task;
import io.tableferry.worker.engine.Secrets;
import io.tableferry.worker.plan.Copy;

/** Runs a task. Any task may be killed at any moment, run again, or run twice at once. */
public final class Steps {
  private Steps() {}

  /** Never throws: whatever goes wrong is in the report. */
  public static Report run(Task task, Secrets secrets, StepListener listener) {
    return new RunSnapshot(task.migration(), secrets, listener)
        .around(task, () -> perform(task, secrets, listener));
  }

  private static Report perform(Task task, Secrets secrets, StepListener listener) {
    Attempts attempts = new Attempts(task.migration(), secrets, listener);
    SyncStep sync = new SyncStep(attempts);
    try {
      return attempts.run(
          new Patience(task.step().kind() != Step.Kind.Plan),
          context ->
              switch (task.step().kind()) {
                case Plan ->
                    Report.planned(
                        task.migration().spec().onlyTries()
                            ? TrialStep.run(context, attempts)
                            : CutOver.planIfEnded(context)
                                .orElseGet(
                                    () -> new Holds(context).around(new PlanStep(context)::run)));
                case Hold -> Report.done(new HoldStep(context, task.step()).run());
                case Copy -> Report.done(new CopyStep(context).run(task.step(), task.index()));
                case Verify -> Report.done(new VerifyStep(context).run(task.step(), task.index()));
                case Sync -> attempts.safe(sync.run(context));
                case Publish ->
                    Report.done(
                        new Rereads(context, task.step())
                            .around(within -> new PublishStep(within).run(task.step())));
              });
    } catch (MigrationException e) {
      FailedFirstLoad.releaseSource(task, e.failure(), attempts);
      return Report.failed(FullTarget.freeSpace(task.step(), e.failure(), attempts));
    }
  }
}
