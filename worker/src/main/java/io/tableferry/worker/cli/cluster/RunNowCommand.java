package io.tableferry.worker.cli.cluster;

import java.io.PrintStream;
import java.time.Instant;
import java.util.Map;
import picocli.CommandLine.Command;

/** {@code kubectl tableferry run-now}. */
@Command(
    name = "run-now",
    description =
        "Asks for one more run of a migration in a cluster that has a schedule or an incremental table.")
public final class RunNowCommand extends ClusterCommand {
  public RunNowCommand(PrintStream out, PrintStream err) {
    super(out, err);
  }

  @Override
  protected int perform(ClusterMigration migration) {
    if (!migration.repeats()) {
      err.println(
          "error: "
              + name
              + " has no schedule and no incremental table. To copy its tables again, give spec.runId a new value.");
      return 1;
    }
    patch(
        Map.of(
            "metadata",
            Map.of("annotations", Map.of(ClusterMigration.RUN_NOW, Instant.now().toString()))));
    out.println(
        name
            + " will run"
            + (migration.suspended()
                ? " once you resume it."
                : migration.ended() ? " now." : " when its present run has ended."));
    return 0;
  }
}
