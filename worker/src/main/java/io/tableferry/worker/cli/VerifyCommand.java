package io.tableferry.worker.cli;

import io.tableferry.contract.Migration;
import io.tableferry.contract.Report;
import io.tableferry.worker.compare.Difference;
import io.tableferry.worker.engine.Secrets;
import io.tableferry.worker.plan.SourceTime;
import io.tableferry.worker.steps.Comparison;
import io.tableferry.worker.steps.StepListener;
import io.tableferry.worker.steps.Words;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import picocli.CommandLine.Command;

/** {@code tableferry verify}. */
@Command(
    name = "verify",
    description =
        "Compares source and target as they are now, and names the columns and keys that differ. Changes nothing.",
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:every table is equal",
      "1:a database cannot be reached",
      "2:the command or a manifest is wrong",
      "3:a table could not be compared",
      "4:a table differs"
    })
final class VerifyCommand extends ReportCommand<Comparison.Result> {
  private static final int EXIT_DIFFERS = 4;

  VerifyCommand(PrintStream out, PrintStream err) {
    super(out, err);
  }

  @Override
  protected Comparison.Result report(Migration migration, Secrets secrets, StepListener listener) {
    return Comparison.of(migration, secrets, listener);
  }

  @Override
  protected List<String> lines(Comparison.Result result) {
    List<String> lines = new ArrayList<>();
    result.tables().forEach(table -> describe(table, lines));
    result.problems().forEach(problem -> lines.add(problem.reason() + ": " + problem.message()));
    SourceTime source = result.sourceTime();
    long equal = result.tables().stream().filter(Comparison.Table::equal).count();
    lines.add(
        "%s: %d of %s equal%s%s."
            .formatted(
                result.migration(),
                equal,
                Words.count(result.tables().size(), "table"),
                result.problems().isEmpty() ? "" : "; others could not be compared",
                source.lag() == null
                    ? ""
                    : "; as of " + source.at() + ", read from " + source.lag().describe()));
    return lines;
  }

  private static void describe(Comparison.Table table, List<String> lines) {
    lines.add(
        table.target()
            + ": "
            + (table.equal()
                ? "equal, " + Words.count(table.sourceRows(), "row")
                : "DIFFERS. The source has %s, the target %s"
                    .formatted(
                        Words.count(table.sourceRows() + table.unfitRows(), "row"),
                        Words.number(table.targetRows()))));
    if (table.unfitRows() > 0) {
      lines.add(
          "  " + Words.count(table.unfitRows(), "row") + " of the source would not fit the target");
    }
    Difference difference = table.difference();
    if (difference == null) {
      return;
    }
    BiConsumer<Difference.Rows, String> describe =
        (rows, what) -> {
          if (rows.count() > 0) {
            lines.add(
                "  "
                    + (difference.complete() ? "" : "at least ")
                    + Words.count(rows.count(), "row")
                    + " "
                    + what
                    + (rows.keys().isEmpty()
                        ? ""
                        : ", at "
                            + String.join(", ", table.key())
                            + ": "
                            + String.join("; ", rows.keys())));
          }
        };
    describe.accept(difference.missing(), "only in the source");
    describe.accept(difference.extra(), "only in the target");
    describe.accept(difference.changed(), "changed");
    describe.accept(difference.doubled(), "too many in the target");
    if (!difference.columns().isEmpty()) {
      lines.add("  columns that differ: " + String.join(", ", difference.columns()));
    }
    if (table.key().isEmpty() && !table.equal()) {
      lines.add("  To see which rows, name the columns that tell them apart under keys.");
    }
  }

  @Override
  protected int exitCode(Comparison.Result result) {
    if (!result.tables().stream().allMatch(Comparison.Table::equal)) {
      return EXIT_DIFFERS;
    }
    return result.problems().isEmpty() ? 0 : Report.EXIT_LASTING_FAILURE;
  }
}
