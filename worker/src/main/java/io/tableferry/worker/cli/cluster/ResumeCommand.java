package io.tableferry.worker.cli.cluster;

import java.io.PrintStream;
import java.util.Collections;
import java.util.Map;
import picocli.CommandLine.Command;

@Command(name = "resume", description = "Resumes a suspended migration in a cluster.")
public final class ResumeCommand extends ClusterCommand {
  public ResumeCommand(PrintStream out, PrintStream err) {
    super(out, err);
  }

  @Override
  protected int perform(ClusterMigration migration) {
    if (!migration.suspended()) {
      out.println(
          name
              + " is not suspended."
              + (migration.phase().equals("Stalled") ? " It has stalled: use retry." : ""));
      return 0;
    }
    // Remove the field. If we set it to false, a later server-side apply would conflict with us.
    patch(Map.of("spec", Collections.singletonMap("suspend", null)));
    out.println(name + " is resumed.");
    return 0;
  }
}
