package io.tableferry.worker.cli.cluster;

import java.io.PrintStream;
import java.util.Collections;
import java.util.Map;
import picocli.CommandLine.Command;

/** {@code kubectl tableferry resume}. */
@Command(name = "resume", description = "Lets a suspended migration in a cluster go on.")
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
    // Removed, not set to false, so that a later server-side apply meets no other owner of the
    // field.
    patch(Map.of("spec", Collections.singletonMap("suspend", null)));
    out.println(name + " is resumed.");
    return 0;
  }
}
