package io.tableferry.worker.commands;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Report;
import io.tableferry.contract.Step;
import io.tableferry.contract.Task;
import io.tableferry.worker.load.CopyStep;
import io.tableferry.worker.load.FullTarget;
import io.tableferry.worker.load.HoldStep;
import io.tableferry.worker.load.PublishStep;
import io.tableferry.worker.load.RunSnapshot;
import io.tableferry.worker.load.VerifyStep;
import io.tableferry.worker.runtime.RetryBudget;
import io.tableferry.worker.runtime.Shutdown;
import io.tableferry.worker.runtime.StepListener;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.runtime.Timings;
import io.tableferry.worker.spi.ConnectionPool;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.sync.FailedFirstLoad;
import io.tableferry.worker.sync.SyncStep;
import java.util.List;

/** Runs a task. Any task may be killed at any moment, run again, or run twice at once. */
public final class Steps {
  private Steps() {}

  /** Never throws: any failure is in the report. */
  public static Report run(Task task, Secrets secrets, Timings timings, StepListener listener) {
    return run(task, secrets, timings, listener, ConnectionPool.NONE);
  }

  /** The same, for a process that runs several tasks. They share the pool. */
  @SuppressWarnings("try") // the resource only has to be open
  public static Report run(
      Task task, Secrets secrets, Timings timings, StepListener listener, ConnectionPool pool) {
    RunSnapshot snapshot = new RunSnapshot(task.migration(), secrets, listener);
    Report report;
    try (Shutdown.Hook hook = snapshot.dropOnShutdown(task.step())) {
      report = perform(task, new StepRunner(task.migration(), secrets, timings, listener, pool));
    } catch (MigrationException stopped) {
      report = Report.failed(stopped.failure());
    }
    if (report.failure() != null) {
      snapshot.afterFailure(task.step(), report.failure());
    }
    return report;
  }

  private static Report perform(Task task, StepRunner runner) {
    Step step = task.step();
    SyncStep sync = new SyncStep(runner);
    Report report;
    try {
      report =
          runner.run(
              new RetryBudget(step.kind() != Step.Kind.Plan),
              context ->
                  switch (step.kind()) {
                    case Plan ->
                        Report.planned(
                            task.migration().spec().onlyTries()
                                ? TrialStep.run(context, runner)
                                : runner.safe(new PlanStep(context).run()));
                    case Hold -> Report.done(new HoldStep(context, step).run());
                    case Copy -> Report.done(new CopyStep(context, runner).run(step, task.index()));
                    case Verify -> Report.done(new VerifyStep(context).run(step, task.index()));
                    case Publish -> new PublishStep(context, runner, step).run();
                    case Sync -> runner.safe(sync.run(context));
                  });
    } catch (MigrationException e) {
      FailedFirstLoad.releaseSource(task, List.of(e.failure()), runner);
      return Report.failed(FullTarget.freeSpace(step, e.failure(), runner));
    }
    if (report.failure() != null) {
      FailedFirstLoad.releaseSource(task, report.failures(), runner);
    }
    return report;
  }
}
