package io.tableferry.worker.commands;

import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Trial;
import io.tableferry.worker.load.Rehearsal;
import io.tableferry.worker.planning.Planner;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepRunner;
import java.util.ArrayList;
import java.util.List;

/** What the plan step does under dryRun or sampleRows. It leaves nothing to copy. */
final class TrialStep {
  private TrialStep() {}

  static RunPlan run(StepContext context, StepRunner attempts) {
    Planner.Result survey = Planner.of(context);
    Integer sampleRows = context.migration().spec().sampleRows();
    List<String> lines;
    String summary;
    if (sampleRows == null) {
      PlanPreview preview = PlanPreview.of(context, survey, attempts);
      lines = preview.lines();
      summary = "Dry run: " + preview.summary();
    } else {
      survey.findings().throwIfAny();
      lines = new ArrayList<>(survey.findings().notes());
      lines.addAll(new Rehearsal(context, sampleRows, survey.findings()).run(survey.pending()));
      summary =
          "Rehearsed %s with up to %s each%s; nothing was published"
              .formatted(
                  Numbers.count(survey.pending().size(), "table"),
                  Numbers.count(sampleRows, "row"),
                  PlanPreview.awaitingPreSql(survey.unplanned()));
    }
    lines.forEach(context.listener()::note);
    survey.findings().throwIfAny();
    return RunPlan.ofTrial(Trial.of(summary, lines.stream().map(attempts::safe).toList()));
  }
}
