package io.tableferry.worker.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Report;
import io.tableferry.worker.compare.LiveComparison;
import io.tableferry.worker.model.ReadPoint;
import io.tableferry.worker.report.Page;
import io.tableferry.worker.report.ReportBuilder;
import io.tableferry.worker.report.SignOff;
import io.tableferry.worker.runtime.Timings;
import io.tableferry.worker.runtime.Watchdogs;
import io.tableferry.worker.spi.Secrets;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "report",
    description =
        "Writes one HTML page for sign-off: what is published and how that was proved, what is not, and what limited the speed. Changes no database.",
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:written, and every table is published",
      "1:the target cannot be reached",
      "2:the command or a manifest is wrong",
      "3:the ledger cannot be read, or the file cannot be written",
      "4:written, and the migration is not complete"
    })
final class SignOffCommand extends ManifestCommand {
  private static final int EXIT_INCOMPLETE = 4;

  enum Format {
    html,
    json
  }

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "html (the default), or json: an array with an object for each migration.")
  private Format format = Format.html;

  @Option(
      names = "--to",
      paramLabel = "FILE",
      description =
          "A new file, or - for standard output. Default: NAME-TIME.html, or standard output for json.")
  private @Nullable Path to;

  @Option(
      names = "--link-mbps",
      paramLabel = "N",
      description =
          "The speed of the slowest link between source and target in Mbit/s, so that the report can say whether the network was the limit.")
  private @Nullable Integer linkMegabits;

  @Option(
      names = "--verify",
      description =
          "Also compares source and target as they are now, which reads both in full. It needs no ledger, so it can sign off another tool's copy.")
  private boolean verify;

  private final Timings timings;

  SignOffCommand(PrintStream out, PrintStream err, Timings timings) {
    super(out, err);
    this.timings = timings;
  }

  @Override
  protected int perform(List<Migration> migrations, Function<Migration, Secrets> secrets) {
    String time = ReadPoint.now().replaceAll("[-:]", "");
    String byDefault =
        format == Format.json ? "-" : migrations.get(0).name() + "-" + time + ".html";
    Path file = to != null ? to : Path.of(byDefault);
    boolean toOutput = file.toString().equals("-");
    if (linkMegabits != null && linkMegabits < 1) {
      err.println("error: --link-mbps must be at least 1.");
      return EXIT_BAD_INPUT;
    } else if (!toOutput && Files.exists(file)) {
      err.println(
          "error: %s exists, and may have been signed. Remove it, or name another with --to."
              .formatted(file));
      return EXIT_BAD_INPUT;
    }
    List<SignOff> reports = new ArrayList<>();
    for (Migration migration : migrations) {
      try {
        Secrets its = secrets.apply(migration);
        LiveComparison.Result comparison = verify ? compare(migration, its) : null;
        reports.add(
            ReportBuilder.of(migration, comparison, linkMegabits, its, waitPrinter(migration)));
      } catch (MigrationException e) {
        return fail(migration, e.failure());
      }
    }
    try {
      String text =
          format == Format.html
              ? Page.of(reports, new Cli.Version().getVersion()[0])
              : json(reports) + "\n";
      if (toOutput) {
        out.print(text);
      } else {
        Files.write(file, text.getBytes(UTF_8), StandardOpenOption.CREATE_NEW);
        reports.forEach(report -> out.println(report.migration() + ": " + report.summary() + "."));
        out.println("Wrote " + file);
      }
    } catch (IOException e) {
      err.println(
          "error: %s cannot be written. Check that its folder exists, has free space and is writable, or name another with --to."
              .formatted(file));
      return Report.EXIT_PERMANENT_FAILURE;
    }
    return reports.stream().allMatch(SignOff::complete) ? 0 : EXIT_INCOMPLETE;
  }

  private LiveComparison.Result compare(Migration migration, Secrets secrets) {
    try (Watchdogs watchdogs =
        Watchdogs.ofCommand(
            migration, secrets, note -> err.println(migration.name() + ": " + note))) {
      return LiveComparison.of(watchdogs.migration(), secrets, timings, waitPrinter(migration));
    }
  }
}
