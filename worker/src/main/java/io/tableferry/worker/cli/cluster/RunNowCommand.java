package io.tableferry.worker.cli.cluster;

import java.io.PrintStream;
import picocli.CommandLine.Command;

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
          "error: %s has no schedule and no incremental table. To copy its tables again, give spec.runId a new value."
              .formatted(name));
      return 1;
    }
    request(ClusterMigration.RUN_NOW);
    out.println(
        name
            + (migration.suspended()
                ? " will run once you resume it."
                : migration.ended()
                    ? " will run now."
                    : " will run when its present run has ended."));
    return 0;
  }
}
