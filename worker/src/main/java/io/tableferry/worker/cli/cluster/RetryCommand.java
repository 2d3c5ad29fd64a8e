package io.tableferry.worker.cli.cluster;

import java.io.PrintStream;
import picocli.CommandLine.Command;

@Command(
    name = "retry",
    description = "Resumes a stalled migration in a cluster. Finished partitions are kept.")
public final class RetryCommand extends ClusterCommand {
  public RetryCommand(PrintStream out, PrintStream err) {
    super(out, err);
  }

  @Override
  protected int perform(ClusterMigration migration) {
    if (!migration.stalled()) {
      out.println(
          name
              + " has not stalled, so there is nothing to retry."
              + (migration.suspended() ? " It is suspended: use resume." : ""));
      return 0;
    }
    request(ClusterMigration.RETRY);
    out.println(
        name + " is being retried" + (migration.suspended() ? " once you resume it." : "."));
    return 0;
  }
}
