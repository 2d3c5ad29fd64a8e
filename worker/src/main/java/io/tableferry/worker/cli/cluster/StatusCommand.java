package io.tableferry.worker.cli.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.PrintStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "status",
    description =
        "Shows the progress of a migration in a cluster, with a bar for each table or group of small tables. With -f FILE in place of NAME, it needs no cluster: see status -f FILE --help.",
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:shown; with --watch, every table is verified and published",
      "1:kubectl failed, or there is no such migration",
      "2:the command is wrong",
      "3:with --watch, it has stalled",
      "4:with --watch, a dry run or a rehearsal went well"
    })
public final class StatusCommand extends ClusterCommand {
  private static final int BARS_IN_WATCH = 15;
  private static final String CLEAR_SCREEN = "\033[H\033[J";

  @Option(
      names = {"-w", "--watch"},
      description = "Keeps showing the status until the migration succeeds or stalls.")
  private boolean watch;

  private String shown = "";

  public StatusCommand(PrintStream out, PrintStream err) {
    super(out, err);
  }

  @Override
  protected int perform(ClusterMigration migration) throws InterruptedException {
    if (!watch) {
      show(migration);
      return 0;
    }
    return switch (follow(migration, this::show).phase()) {
      case "Succeeded" -> 0;
      case "Tried" -> 4;
      default -> 3;
    };
  }

  private void show(ClusterMigration migration) {
    JsonNode run = migration.status().path("run");
    JsonNode ofRun =
        run.isTextual()
            ? kubectl.json("get", "migrationruns.tableferry.io", run.asText(), "--ignore-not-found")
            : run;
    String text =
        new StatusView(migration, ofRun.path("status"))
            .text(watch ? BARS_IN_WATCH : Integer.MAX_VALUE);
    if (!text.equals(shown)) {
      boolean redraws = watch && Boolean.getBoolean("tableferry.terminal");
      out.println((redraws ? CLEAR_SCREEN : shown.isEmpty() ? "" : "\n") + text);
      shown = text;
    }
  }
}
