package io.tableferry.worker.cli;

import io.tableferry.contract.Migration;
import io.tableferry.worker.report.ReportBuilder;
import io.tableferry.worker.report.SignOff;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.runtime.StepListener;
import io.tableferry.worker.spi.Secrets;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

/** What {@code status} does when it is given manifests in place of a name in a cluster. */
@Command(
    name = "status",
    description =
        "Shows how far each table has come, from the target's ledger. Needs no cluster, and changes nothing.",
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:the migration is complete",
      "1:the target cannot be reached",
      "2:the command or a manifest is wrong",
      "3:the ledger cannot be read",
      "4:the migration is not complete"
    })
final class LocalStatusCommand extends ReportCommand<SignOff> {
  private static final int EXIT_INCOMPLETE = 4;

  LocalStatusCommand(PrintStream out, PrintStream err) {
    super(out, err);
  }

  /** Whether the command line names manifests. */
  static boolean isAskedFor(String... arguments) {
    return Stream.of(arguments)
        .anyMatch(argument -> argument.startsWith("-f") || argument.startsWith("--filename"));
  }

  @Override
  protected SignOff report(Migration migration, Secrets secrets, StepListener listener) {
    return ReportBuilder.of(migration, null, null, secrets, listener);
  }

  @Override
  protected List<String> lines(SignOff report) {
    List<String> lines = new ArrayList<>();
    report.tables().forEach(table -> lines.add(line(table)));
    report.problems().forEach(problem -> lines.add(problem.describe()));
    lines.addAll(report.outstanding());
    lines.add(report.migration() + ": " + report.summary() + ".");
    return lines;
  }

  private static String line(SignOff.Table table) {
    SignOff.Evidence proof = table.proof();
    if (table.state() != SignOff.State.Published || proof == null) {
      return table.target() + ": " + table.state() + ". " + table.why();
    }
    List<String> parts = new ArrayList<>();
    parts.add(Numbers.count(proof.rows(), "row") + " as of " + proof.consistency().asOf());
    parts.add("verified by " + proof.verifiedBy());
    if (proof.rejectedRows() > 0) {
      parts.add(Numbers.count(proof.rejectedRows(), "row") + " rejected");
    }
    if (proof.alteredValues() > 0) {
      parts.add(Numbers.count(proof.alteredValues(), "value") + " altered");
    }
    parts.addAll(table.scope());
    return table.target() + ": Published. " + String.join("; ", parts) + ".";
  }

  @Override
  protected int exitCode(SignOff report) {
    return report.complete() ? 0 : EXIT_INCOMPLETE;
  }
}
