package io.tableferry.worker.commands;

import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Trial;
import io.tableferry.worker.load.Rehearsal;
import io.tableferry.worker.planning.Planner;
import io.tableferry.worker.report.Estimate;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepRunner;
import java.util.ArrayList;
import java.util.List;

/** What the plan step does under dryRun or sampleRows. It leaves nothing to copy. */
final class TrialStep {
  private TrialStep() {}

  static RunPlan run(StepContext context, StepRunner runner) {
    Planner.Result planned = Planner.of(context);
    Integer sampleRows = context.migration().spec().sampleRows();
    List<String> lines;
    String summary;
    if (sampleRows == null) {
      PlanPreview preview = PlanPreview.of(context, planned, runner);
      lines = preview.lines();
      summary = "Dry run: " + preview.summary();
    } else {
      planned.findings().throwIfAny();
      lines = new ArrayList<>(planned.findings().notes());
      List<Rehearsal.Sample> samples =
          new Rehearsal(context, sampleRows, planned.findings()).run(planned.pending());
      samples.forEach(sample -> lines.add(sample.line()));
      if (samples.size() == planned.pending().size()) {
        lines.addAll(Estimate.lines(samples, Estimate.workers(context.migration())));
      }
      summary =
          "Rehearsed %s with up to %s each%s; nothing was published"
              .formatted(
                  Numbers.count(planned.pending().size(), "table"),
                  Numbers.count(sampleRows, "row"),
                  PlanPreview.awaitingPreSql(planned.unplanned()));
    }
    lines.forEach(context.listener()::note);
    planned.findings().throwIfAny();
    return RunPlan.ofTrial(Trial.of(summary, lines.stream().map(runner::safe).toList()));
  }
}
