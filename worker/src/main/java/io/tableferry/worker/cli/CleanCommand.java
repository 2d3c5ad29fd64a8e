package io.tableferry.worker.cli;

import io.tableferry.contract.Migration;
import io.tableferry.contract.Report;
import io.tableferry.worker.commands.Cleanup;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.runtime.StepListener;
import io.tableferry.worker.spi.Secrets;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "clean",
    description =
        "Removes the work tables, staged files and snapshots that each migration's runs have left behind. Published data stays.",
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:everything that may be removed is gone",
      "1:a server cannot be reached; run it again",
      "2:the command or a manifest is wrong",
      "3:something could not be removed"
    })
final class CleanCommand extends ReportCommand<Cleanup.Result> {
  @Option(
      names = "--abandon",
      description =
          "Also abandons unfinished copies. A run in progress fails, and the next one copies those tables from the start.")
  private boolean abandon;

  @Option(names = "--dry-run", description = "Only says what would be removed.")
  private boolean dryRun;

  CleanCommand(PrintStream out, PrintStream err) {
    super(out, err);
  }

  @Override
  protected int perform(List<Migration> migrations, Function<Migration, Secrets> secrets) {
    try (SlotWarnings slots = new SlotWarnings(out, err)) {
      migrations.forEach(migration -> slots.add(migration, secrets.apply(migration)));
      return super.perform(migrations, secrets);
    }
  }

  @Override
  protected Cleanup.Result report(Migration migration, Secrets secrets, StepListener listener) {
    return Cleanup.run(migration, new Cleanup.Options(abandon, dryRun), secrets, listener);
  }

  @Override
  protected List<String> lines(Cleanup.Result result) {
    String removed = dryRun ? "would remove " : "removed ";
    List<String> lines = new ArrayList<>();
    String abandoned =
        dryRun ? ": would give up the unfinished copy" : ": gave up the unfinished copy";
    result.abandoned().forEach(table -> lines.add(table + abandoned));
    result.removed().forEach(item -> lines.add(item.of() + ": " + removed + item.what()));
    result.kept().forEach(item -> lines.add(item.of() + ": kept " + item.what()));
    result.problems().forEach(problem -> lines.add(problem.describe()));
    lines.add(
        result.migration()
            + ": "
            + removed
            + (result.removed().isEmpty()
                ? "nothing"
                : Numbers.count(result.removed().size(), "leftover"))
            + (result.problems().isEmpty() ? "." : "; more may be left.")
            + (result.kept().isEmpty()
                ? ""
                : " What was kept may be running, or can be resumed; --abandon gives it up."));
    return lines;
  }

  @Override
  protected int exitCode(Cleanup.Result result) {
    return result.problems().stream()
        .mapToInt(problem -> Report.failed(problem).exitCode())
        .max()
        .orElse(0);
  }
}
