package io.tableferry.worker.cli.cluster;

import java.io.PrintStream;
import java.util.Map;
import picocli.CommandLine.Command;

@Command(
    name = "suspend",
    description =
        "Stops the workers of a migration in a cluster until it is resumed. Finished partitions are kept.")
public final class SuspendCommand extends ClusterCommand {
  public SuspendCommand(PrintStream out, PrintStream err) {
    super(out, err);
  }

  @Override
  protected int perform(ClusterMigration migration) {
    // If the installed CRD lacks a field, the API server drops it and still reports success.
    if (!patch(Map.of("spec", Map.of("suspend", true))).suspended()) {
      throw new Kubectl.Failed(
          name
              + " is NOT suspended: the cluster did not keep spec.suspend. Upgrade Tableferry's CRDs and operator.");
    }
    out.println(name + " is set to suspend; any workers are being stopped.");
    if (migration.json().at("/spec/suspend").isBoolean() && !migration.suspended()) {
      err.println(
          "warning: its manifest says suspend: false. Applying that again resumes it, as Argo CD's self-heal does within seconds. Remove the line from the manifest in git.");
    }
    return 0;
  }
}
