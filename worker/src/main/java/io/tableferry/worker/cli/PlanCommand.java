package io.tableferry.worker.cli;

import io.tableferry.contract.Migration;
import io.tableferry.contract.Report;
import io.tableferry.worker.commands.PlanPreview;
import io.tableferry.worker.runtime.StepListener;
import io.tableferry.worker.spi.Secrets;
import java.io.PrintStream;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

@Command(
    name = "plan",
    description =
        "Shows what a run would do, and every problem that would stop it. Changes nothing.",
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:no problems",
      "1:a database cannot be reached",
      "2:the command or a manifest is wrong",
      "3:there are problems"
    })
final class PlanCommand extends ReportCommand<PlanPreview> {

  PlanCommand(PrintStream out, PrintStream err) {
    super(out, err);
  }

  @Override
  protected PlanPreview report(Migration migration, Secrets secrets, StepListener listener) {
    return PlanPreview.of(migration, secrets, listener);
  }

  @Override
  protected List<String> lines(PlanPreview preview) {
    return Stream.concat(
            preview.lines().stream(),
            Stream.of(preview.migration() + ": " + preview.summary() + "."))
        .toList();
  }

  @Override
  protected int exitCode(PlanPreview preview) {
    return preview.problems().isEmpty() ? 0 : Report.EXIT_PERMANENT_FAILURE;
  }
}
