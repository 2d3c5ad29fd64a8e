package io.tableferry.worker.cli.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Prints the workers' logs. Unlike {@code kubectl logs -l}, it also follows new pods. */
@Command(
    name = "logs",
    description = "Prints the logs of a migration's workers in a cluster, oldest first.")
public final class LogsCommand extends ClusterCommand {
  @Option(
      names = {"-f", "--follow"},
      description = "Follows the logs, also of new pods, until the migration succeeds or stalls.")
  private boolean follow;

  @Option(
      names = "--step",
      paramLabel = "STEP",
      description = "Only these pods: plan, hold, copy, verify, publish or sync.")
  private @Nullable String step;

  @Option(names = "--all-runs", description = "Includes the remaining pods of earlier runs.")
  private boolean allRuns;

  @Option(names = "--tail", paramLabel = "N", description = "Only the last lines of each pod.")
  private int tail = -1;

  private final Set<String> printed = new HashSet<>();
  private final List<Thread> followers = new ArrayList<>();
  private final AtomicBoolean failed = new AtomicBoolean();

  public LogsCommand(PrintStream out, PrintStream err) {
    super(out, err);
  }

  @Override
  protected int perform(ClusterMigration migration) throws InterruptedException {
    if (follow) {
      follow(migration, this::printNewPods);
    } else {
      printNewPods(migration);
    }
    for (Thread follower : followers) {
      follower.join();
    }
    if (printed.isEmpty()) {
      err.println(
          "%s has no %spod that has started. For the reason: kubectl tableferry status %1$s"
              .formatted(name, step == null ? "" : step + " "));
    }
    return failed.get() ? 1 : 0;
  }

  private void printNewPods(ClusterMigration migration) {
    String run = migration.status().path("run").asText();
    String selector =
        "tableferry.io/migration-uid="
            + migration.json().at("/metadata/uid").asText()
            + (allRuns || run.isEmpty() ? "" : ",tableferry.io/run=" + run)
            + (step == null ? "" : ",tableferry.io/step=" + step);
    List<JsonNode> pods = new ArrayList<>();
    kubectl
        .json("get", "pods", "--selector=" + selector, "--field-selector=status.phase!=Pending")
        .path("items")
        .forEach(pods::add);
    pods.sort(Comparator.comparing(pod -> pod.at("/metadata/creationTimestamp").asText()));
    for (JsonNode pod : pods) {
      String podName = pod.at("/metadata/name").asText();
      if (!printed.add(podName)) {
        continue;
      }
      if (follow && pod.at("/status/phase").asText().equals("Running")) {
        Thread follower = new Thread(() -> print(podName, true));
        followers.add(follower);
        follower.start();
      } else {
        print(podName, false);
      }
    }
  }

  private void print(String pod, boolean following) {
    if (!kubectl.run(
        List.of("logs", pod, "--tail=" + tail, "--follow=" + following),
        line -> out.println("[" + pod + "] " + line))) {
      failed.set(true);
    }
  }
}
