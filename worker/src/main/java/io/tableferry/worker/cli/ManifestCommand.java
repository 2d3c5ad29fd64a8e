package io.tableferry.worker.cli;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.tableferry.api.Schedule;
import io.tableferry.contract.CronSchedule;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.Tally;
import io.tableferry.worker.runtime.Redactor;
import io.tableferry.worker.runtime.StepListener;
import io.tableferry.worker.spi.Secrets;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

/** A command that reads manifest files and acts on each TableMigration in them. */
abstract class ManifestCommand implements Callable<Integer> {
  static final int EXIT_BAD_INPUT = 2;
  private static final int MAX_RUN_ID_LENGTH = 128;

  protected final PrintStream out;
  protected final PrintStream err;

  @Option(
      names = {"-f", "--filename"},
      paramLabel = "FILE",
      required = true,
      arity = "1..*",
      description =
          "Manifests: TableMigrations, their IntegrationRuntime and its Secrets. A folder means all of its YAML and JSON files, and - means standard input.")
  private List<Path> files = new ArrayList<>();

  @Option(
      names = "--run-id",
      paramLabel = "ID",
      description =
          "Overrides spec.runId. A value never used before copies published tables again.")
  private @Nullable String runId;

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description = "The namespace of manifests that name none. Default: default.")
  private String namespace = "default";

  @Option(
      names = "--debug",
      description =
          "Logs each statement's shape and time, and the stack of an internal error, to standard error. It shows no value and no secret.")
  private boolean debug;

  @Option(
      names = "--show-server-messages",
      description =
          "Prints each database error in full, even if it quotes a row. Standard error must be a terminal.")
  private boolean showServerMessages;

  @ParentCommand private Cli cli = new Cli(System.getenv());

  ManifestCommand(PrintStream out, PrintStream err) {
    this.out = out;
    this.err = err;
  }

  /** Does the command's work, and returns its exit code. */
  protected abstract int perform(List<Migration> migrations, Function<Migration, Secrets> secrets)
      throws InterruptedException;

  @Override
  public final Integer call() throws InterruptedException {
    Manifests manifests;
    List<Migration> migrations;
    Map<String, Secrets> secrets = new HashMap<>();
    try {
      if (runId != null && runId.length() > MAX_RUN_ID_LENGTH) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "--run-id may have at most %d characters.".formatted(MAX_RUN_ID_LENGTH));
      }
      // The start script sets this property. Logs of CI and of pods are kept, and read by others.
      if (showServerMessages && !Boolean.getBoolean("tableferry.stderrIsTerminal")) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "--show-server-messages may print rows, so standard error must be a terminal. Run the command on your own terminal, and do not redirect standard error.");
      }
      manifests = Manifests.read(files, namespace);
      migrations =
          manifests.migrations(runId).stream().map(ManifestCommand::atLatestOccurrence).toList();
      for (Migration migration : migrations) {
        secrets.put(
            migration.qualifiedName(),
            cli.logins.complete(
                migration, manifests.secrets(migration.namespace()), /* hasFiles= */ true));
      }
    } catch (MigrationException e) {
      e.failure().message().lines().forEach(line -> err.println("error: " + line));
      return EXIT_BAD_INPUT;
    }
    return perform(
        migrations,
        migration ->
            redacted(manifests, migration, requireNonNull(secrets.get(migration.qualifiedName()))));
  }

  private Secrets redacted(Manifests manifests, Migration migration, Secrets secrets) {
    return new Redactor(
        secrets,
        debug || manifests.asksForDebug(migration) ? printer("debug", migration) : null,
        showServerMessages ? printer("server", migration) : null);
  }

  private Consumer<String> printer(String label, Migration migration) {
    return line -> err.println(label + ": " + migration.name() + ": " + line);
  }

  protected static String json(List<?> reports) {
    return new ObjectMapper().valueToTree(reports).toPrettyString();
  }

  private static Migration atLatestOccurrence(Migration migration) {
    Schedule schedule = migration.spec().schedule();
    return schedule == null
        ? migration
        : migration.at(CronSchedule.of(schedule).latest(Instant.now()));
  }

  /** Prints the failure, and returns the exit code for it. */
  protected final int fail(Migration migration, Failure failure) {
    err.println("error: " + migration.name() + ": " + failure.describe());
    return Report.failed(failure).exitCode();
  }

  /** Prints each wait for a server to standard error, so that standard output stays parseable. */
  protected final StepListener waitPrinter(Migration migration) {
    return waitPrinter(migration, err);
  }

  static StepListener waitPrinter(Migration migration, PrintStream err) {
    return new StepListener() {
      @Override
      public void progress(Tally soFar) {}

      @Override
      public void waiting(Failure why, Duration pause) {
        err.println(migration.name() + ": " + why.message());
      }
    };
  }
}
