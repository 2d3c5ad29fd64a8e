package io.tableferry.worker.cli;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.util.Objects.requireNonNullElse;

import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Report;
import io.tableferry.worker.runtime.Redactor;
import io.tableferry.worker.runtime.Watchdogs;
import io.tableferry.worker.spi.Secrets;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "init",
    description = {
      "Lists the source's tables, and writes manifests that copy them. Changes no database, and writes no login.",
      "A login comes from the URL, from TABLEFERRY_SOURCE_USERNAME and _PASSWORD (or TABLEFERRY_TARGET_...), or from a prompt."
    },
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:the manifests are ready to run; a warning names each excluded table",
      "1:a database cannot be reached",
      "2:the command is wrong, or a file exists already",
      "3:a problem stops the whole migration"
    })
final class InitCommand implements Callable<Integer> {
  private final PrintStream out;
  private final PrintStream err;

  @ParentCommand private Cli cli = new Cli(System.getenv());

  @Option(
      names = "--source",
      paramLabel = "URL",
      required = true,
      description = "A JDBC URL, a postgres:// URL, or a folder of CSV and Parquet files.")
  private String sourceUrl = "";

  @Option(
      names = "--target",
      paramLabel = "URL",
      required = true,
      description = "A JDBC URL, a postgres:// URL, or a folder for Parquet files.")
  private String targetUrl = "";

  @Option(
      names = {"-o", "--output"},
      paramLabel = "DIR",
      required = true,
      description = "The folder for runtime.yaml and migration.yaml. It names the migration.")
  private Path folder = Path.of("");

  InitCommand(PrintStream out, PrintStream err) {
    this.out = out;
    this.err = err;
  }

  @Override
  public Integer call() {
    Path runtimeFile = folder.resolve("runtime.yaml");
    Path migrationFile = folder.resolve("migration.yaml");
    Draft draft;
    Migration migration;
    Secrets secrets;
    try {
      requireNew(runtimeFile, migrationFile);
      TypedUrl source = new TypedUrl("--source", sourceUrl);
      TypedUrl target = new TypedUrl("--target", targetUrl);
      Object name = requireNonNullElse(folder.toAbsolutePath().normalize().getFileName(), "");
      draft = new Draft(name.toString(), source, target);
      migration = Survey.migrationOf(draft);
      Map<String, TypedUrl> urls =
          Map.of(draft.name + "-source", source, draft.name + "-target", target);
      Secrets inUrls = (secret, key) -> urls.getOrDefault(secret, source).login(key);
      secrets = new Redactor(cli.logins.complete(migration, inUrls, /* hasFiles= */ false));
    } catch (MigrationException e) {
      e.failure().message().lines().forEach(line -> err.println("error: " + line));
      return ManifestCommand.EXIT_BAD_INPUT;
    }
    Survey.Result found;
    try (Watchdogs unused = Watchdogs.ofCommand(migration, secrets, err::println)) {
      found = new Survey(draft, secrets, ManifestCommand.waitPrinter(migration, err)).run();
    } catch (MigrationException e) {
      err.println("error: " + e.failure().describe());
      return Report.failed(e.failure()).exitCode();
    }
    found.lines().forEach(line -> out.println(Draft.oneLine(line)));
    try {
      Files.createDirectories(folder);
      Files.writeString(runtimeFile, draft.runtime(), CREATE_NEW);
      Files.writeString(migrationFile, draft.migration(), CREATE_NEW);
    } catch (IOException e) {
      err.println("error: Cannot write into " + folder + ". Check the path and its permissions.");
      return ManifestCommand.EXIT_BAD_INPUT;
    }
    out.println("Wrote %s and %s.".formatted(runtimeFile, migrationFile));
    return advise(draft, found);
  }

  private void requireNew(Path... files) {
    if (folder.toString().matches("(?s)(jdbc|postgres(ql)?):.*")) {
      throw Manifests.invalid("-o is a URL. Name a folder for the manifests.");
    }
    Stream.of(files)
        .filter(file -> Files.exists(file, NOFOLLOW_LINKS))
        .findFirst()
        .ifPresent(
            file -> {
              throw Manifests.invalid(
                  file + " exists, and init overwrites no file. Name another folder with -o.");
            });
  }

  private static String forShell(String path) {
    return path.matches("[-\\w./]+") ? path : "'" + path.replace("'", "'\\''") + "'";
  }

  /** Warnings and problems come last, where a terminal leaves them in view. */
  private int advise(Draft draft, Survey.Result found) {
    if (!draft.fileTables.isEmpty()) {
      out.println("Review the tables and the proposed column types in migration.yaml.");
    }
    if (found.problems().isEmpty()) {
      String path = forShell(folder.toString().isEmpty() ? "." : folder.toString());
      out.println("Next: tableferry run -f " + path);
      // Without --server-side, kubectl refuses a migration of more than 256 KiB.
      out.println(
          "Or, in a cluster: follow the comments in runtime.yaml, then kubectl apply --server-side -f "
              + path);
    }
    draft.skipped.forEach(line -> err.println("warning: NOT COPIED: " + Draft.oneLine(line)));
    draft.excluded.values().stream()
        .flatMap(List::stream)
        .forEach(problem -> err.println("warning: NOT COPIED: " + problem));
    if (!draft.doubtfulHeaders.isEmpty()) {
      err.println(
          "warning: The first line is taken as the header of %s, but may be a row. Look for CHECK in migration.yaml."
              .formatted(Draft.some(draft.doubtfulHeaders)));
    }
    draft.incomplete().ifPresent(warning -> err.println("warning: " + warning));
    found.problems().forEach(problem -> err.println("error: " + problem.describe()));
    if (found.problems().isEmpty()) {
      return 0;
    }
    err.println("error: The manifests will run only when these problems are solved.");
    return Report.EXIT_PERMANENT_FAILURE;
  }
}
