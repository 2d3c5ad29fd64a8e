package io.tableferry.worker.cli;

import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Report;
import io.tableferry.contract.Tally;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.runtime.Timings;
import io.tableferry.worker.spi.Secrets;
import java.io.PrintStream;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "run",
    description = {
      "Copies, verifies and publishes the tables of each TableMigration in the files.",
      "Those with spec.sync come last, and stay in sync until Ctrl-C or their cut-over."
    },
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:every table is verified and published, and every sync is cut over",
      "1:a transient failure; run it again to resume",
      "2:the command or a manifest is wrong",
      "3:a permanent failure; fix its cause first",
      "4:a dry run or a rehearsal went well, and published nothing"
    })
final class RunCommand extends ManifestCommand {
  private static final int EXIT_ONLY_TRIED = 4;

  @Option(
      names = "--finish",
      description = "Cuts each sync over, as spec.sync.finish does. This cannot be undone.")
  private boolean finish;

  @Option(
      names = "--now",
      description =
          "Makes one more run of a migration that has a schedule or an incremental table.")
  private boolean now;

  private final Timings timings;

  RunCommand(PrintStream out, PrintStream err, Timings timings) {
    super(out, err);
    this.timings = timings;
  }

  @Override
  protected int perform(List<Migration> migrations, Function<Migration, Secrets> secrets)
      throws InterruptedException {
    if (now && migrations.stream().noneMatch(migration -> migration.spec().repeats())) {
      err.println(
          "error: --now needs a schedule or an incremental table. To copy tables again, use --run-id.");
      return EXIT_BAD_INPUT;
    }
    Syncs syncs;
    try {
      syncs = new Syncs(migrations, finish);
    } catch (MigrationException e) {
      err.println("error: " + e.failure().message());
      return EXIT_BAD_INPUT;
    }
    try (SlotWarnings slots = new SlotWarnings(out, err)) {
      // Monitor the slots at once: a sync may wait for hours for the migrations before it.
      migrations.stream()
          .filter(migration -> Syncs.includes(migration) && !migration.spec().suspended())
          .forEach(
              migration ->
                  slots.add(migration, secrets.apply(migration)).start(timings.slotCheck()));
      return runAll(migrations, syncs, secrets, slots);
    }
  }

  private int runAll(
      List<Migration> migrations,
      Syncs syncs,
      Function<Migration, Secrets> secrets,
      SlotWarnings slots)
      throws InterruptedException {
    boolean terminal = Boolean.getBoolean("tableferry.terminal");
    int exitCode = 0;
    for (Migration migration : migrations) {
      if (!Syncs.includes(migration)) {
        int ended = run(withRunTime(migration), secrets.apply(migration), slots, terminal);
        if (ended != 0 && ended != EXIT_ONLY_TRIED) {
          return ended;
        }
        exitCode = Math.max(exitCode, ended);
      }
    }
    // Only a single sync gets a progress bar, since several bars would overwrite each other.
    int synced =
        syncs.runAll(
            migration ->
                run(migration, secrets.apply(migration), slots, terminal && syncs.size() == 1));
    return synced == 0 ? exitCode : synced;
  }

  /** A row's value could otherwise control the terminal, or forge another line. */
  private void printRowKeys(Migration migration, String line) {
    err.println(
        "row: " + migration.name() + ": " + line.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", " "));
  }

  private Migration withRunTime(Migration migration) {
    return now && migration.spec().repeats()
        ? migration.at(Instant.now().truncatedTo(ChronoUnit.MILLIS))
        : migration;
  }

  private int run(Migration migration, Secrets secrets, SlotWarnings slots, boolean withBar)
      throws InterruptedException {
    if (migration.scheduledAt() != null) {
      out.println(migration.name() + ": the run for " + migration.scheduledAt());
    }
    SlotMonitor slot = slots.add(migration, secrets);
    Report report;
    Set<String> rowKeys = Collections.synchronizedSet(new LinkedHashSet<>());
    // Lines of diagnostics would break up a progress bar.
    boolean quiet = !secrets.diagnostics().debugs() && !secrets.diagnostics().showsServerMessages();
    try (ProgressDisplay display = new ProgressDisplay(migration.name(), out, withBar && quiet)) {
      // The start script sets this property. Logs of CI and of pods are kept, and read by others.
      if (Boolean.getBoolean("tableferry.stderrIsTerminal")) {
        // Keys are printed below the errors. A sync goes on after a failure, so it prints them at
        // once.
        display.sendRowKeysTo(
            line -> {
              if (rowKeys.add(line) && Syncs.includes(migration)) {
                printRowKeys(migration, line);
              }
            });
      }
      report =
          slot.supervise(
              () ->
                  LocalRun.run(
                      migration, secrets, display, timings, plan -> slot.planned(plan.slot())));
    }
    if (report.failure() != null) {
      report.failures().forEach(failure -> fail(migration, failure));
      if (!Syncs.includes(migration)) {
        List.copyOf(rowKeys).forEach(line -> printRowKeys(migration, line));
      }
      return report.exitCode();
    }
    if (migration.spec().onlyTries()) {
      return EXIT_ONLY_TRIED;
    }
    slots.succeeded(migration);
    Tally totals = report.tally();
    out.printf(
        "%s: Succeeded. %s, %s; verified by %s%s%s.%s%n",
        migration.name(),
        Numbers.count(totals.tables(), "table"),
        Numbers.count(totals.rows(), "row"),
        totals.provedBy(),
        totals.describeLosses(),
        totals.describePointInTime(),
        migration.spec().hasIncrementalTable() ? " Deletes are not carried." : "");
    return 0;
  }
}
