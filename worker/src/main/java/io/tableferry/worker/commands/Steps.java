package io.tableferry.worker.commands;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Report;
import io.tableferry.contract.Step;
import io.tableferry.contract.Task;
import io.tableferry.worker.load.CopyStep;
import io.tableferry.worker.load.FullTarget;
import io.tableferry.worker.load.HoldStep;
import io.tableferry.worker.load.PlanStep;
import io.tableferry.worker.load.PublishStep;
import io.tableferry.worker.load.RunSnapshot;
import io.tableferry.worker.load.SnapshotHolds;
import io.tableferry.worker.load.VerifyStep;
import io.tableferry.worker.runtime.RetryBudget;
import io.tableferry.worker.runtime.StepListener;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.runtime.Timings;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.sync.CutOver;
import io.tableferry.worker.sync.FailedFirstLoad;
import io.tableferry.worker.sync.SyncStep;

/** Runs a task. Any task may be killed at any moment, run again, or run twice at once. */
public final class Steps {
  private Steps() {}

  /** Never throws: whatever goes wrong is in the report. */
  public static Report run(Task task, Secrets secrets, Timings timings, StepListener listener) {
    return new RunSnapshot(task.migration(), secrets, listener)
        .around(task, () -> perform(task, secrets, timings, listener));
  }

  private static Report perform(
      Task task, Secrets secrets, Timings timings, StepListener listener) {
    StepRunner attempts = new StepRunner(task.migration(), secrets, timings, listener);
    SyncStep sync = new SyncStep(attempts);
    try {
      return attempts.run(
          new RetryBudget(task.step().kind() != Step.Kind.Plan),
          context ->
              switch (task.step().kind()) {
                case Plan ->
                    Report.planned(
                        task.migration().spec().onlyTries()
                            ? TrialStep.run(context, attempts)
                            : CutOver.planIfEnded(context)
                                .orElseGet(
                                    () ->
                                        new SnapshotHolds(context)
                                            .around(new PlanStep(context)::run)));
                case Hold -> Report.done(new HoldStep(context, task.step()).run());
                case Copy -> Report.done(new CopyStep(context).run(task.step(), task.index()));
                case Verify -> Report.done(new VerifyStep(context).run(task.step(), task.index()));
                case Sync -> attempts.safe(sync.run(context));
                case Publish -> Report.done(new PublishStep(context, task.step()).run());
              });
    } catch (MigrationException e) {
      FailedFirstLoad.releaseSource(task, e.failure(), attempts);
      return Report.failed(FullTarget.freeSpace(task.step(), e.failure(), attempts));
    }
  }
}
