package io.tableferry.worker.cli;

import io.tableferry.contract.Migration;
import io.tableferry.contract.Report;
import io.tableferry.worker.compare.Difference;
import io.tableferry.worker.compare.LiveComparison;
import io.tableferry.worker.model.SourceTime;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.runtime.StepListener;
import io.tableferry.worker.runtime.Timings;
import io.tableferry.worker.spi.Secrets;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import picocli.CommandLine.Command;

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
final class VerifyCommand extends ReportCommand<LiveComparison.Result> {
  private static final int EXIT_DIFFERS = 4;

  private final Timings timings;

  VerifyCommand(PrintStream out, PrintStream err, Timings timings) {
    super(out, err);
    this.timings = timings;
  }

  @Override
  protected LiveComparison.Result report(
      Migration migration, Secrets secrets, StepListener listener) {
    return LiveComparison.of(migration, secrets, timings, listener);
  }

  @Override
  protected List<String> lines(LiveComparison.Result result) {
    List<String> lines = new ArrayList<>();
    result.tables().forEach(table -> describe(table, lines));
    result.problems().forEach(problem -> lines.add(problem.describe()));
    SourceTime source = result.sourceTime();
    long equal = result.tables().stream().filter(LiveComparison.Table::equal).count();
    lines.add(
        "%s: %d of %s equal%s%s."
            .formatted(
                result.migration(),
                equal,
                Numbers.count(result.tables().size(), "table"),
                result.problems().isEmpty() ? "" : "; others could not be compared",
                source.lag() == null
                    ? ""
                    : "; as of " + source.at() + ", read from " + source.lag().describe()));
    return lines;
  }

  private static void describe(LiveComparison.Table table, List<String> lines) {
    lines.add(
        table.target()
            + ": "
            + (table.equal()
                ? "equal, "
                    + Numbers.count(table.sourceRows(), "row")
                    + (table.summedInTarget() ? ", summed in the target" : "")
                : "DIFFERS. The source has %s, the target %s"
                    .formatted(
                        Numbers.count(table.sourceRows() + table.unfitRows(), "row"),
                        Numbers.number(table.targetRows()))));
    if (table.unfitRows() > 0) {
      String unfit = Numbers.count(table.unfitRows(), "row");
      lines.add("  " + unfit + " of the source would not fit the target");
    }
    Difference difference = table.difference();
    if (difference == null) {
      return;
    }
    BiConsumer<Difference.Rows, String> describe =
        (rows, what) -> {
          if (rows.count() > 0) {
            String count =
                (difference.complete() ? "" : "at least ") + Numbers.count(rows.count(), "row");
            String keys = String.join(", ", table.key()) + ": " + String.join("; ", rows.keys());
            lines.add("  " + count + " " + what + (rows.keys().isEmpty() ? "" : ", at " + keys));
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
  protected int exitCode(LiveComparison.Result result) {
    if (!result.tables().stream().allMatch(LiveComparison.Table::equal)) {
      return EXIT_DIFFERS;
    }
    return result.problems().isEmpty() ? 0 : Report.EXIT_PERMANENT_FAILURE;
  }
}
