package io.tableferry.worker.cli.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Strings;
import java.io.PrintStream;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** A command that does something with one TableMigration in a cluster. */
abstract class ClusterCommand implements Callable<Integer> {
  static final String MIGRATIONS = "tablemigrations.tableferry.io";
  private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(2);
  private static final Duration LONGEST_OUTAGE = Duration.ofMinutes(10);
  private static final Pattern NAME = Pattern.compile("[a-z0-9][-a-z0-9.]{0,252}");

  protected final PrintStream out;
  protected final PrintStream err;
  @Mixin protected final Kubectl kubectl;

  @Parameters(paramLabel = "NAME", description = "The TableMigration.")
  protected String name = "";

  ClusterCommand(PrintStream out, PrintStream err) {
    this.out = out;
    this.err = err;
    this.kubectl = new Kubectl(err);
  }

  /** Returns the exit code. */
  protected abstract int perform(ClusterMigration migration) throws InterruptedException;

  @Override
  public final Integer call() throws InterruptedException {
    if (!NAME.matcher(name).matches()) {
      err.println("error: " + name + " is no name of a TableMigration. kubectl get tm lists them.");
      return 2;
    }
    try {
      return perform(
          find()
              .orElseThrow(
                  () ->
                      new Kubectl.Failed(
                          "there is no TableMigration "
                              + name
                              + " in this namespace. kubectl get tm -A lists them; choose the namespace with -n.")));
    } catch (Kubectl.Failed e) {
      if (!Strings.isNullOrEmpty(e.getMessage())) {
        err.println("error: " + e.getMessage());
      }
      return 1;
    }
  }

  private Optional<ClusterMigration> find() {
    return Optional.of(kubectl.json("get", MIGRATIONS, name, "--ignore-not-found"))
        .filter(JsonNode::isObject)
        .map(ClusterMigration::new);
  }

  protected final ClusterMigration patch(Map<String, ?> change) {
    return new ClusterMigration(
        kubectl.json(
            "patch",
            MIGRATIONS,
            name,
            "--type=merge",
            "--patch=" + new ObjectMapper().valueToTree(change)));
  }

  /**
   * Shows the migration again and again until it has ended, and returns it as it then is. It
   * outlasts an API server's restart.
   */
  protected final ClusterMigration follow(ClusterMigration first, Consumer<ClusterMigration> show)
      throws InterruptedException {
    show.accept(first);
    ClusterMigration last = first;
    Instant answered = Instant.now();
    while (!last.ended()) {
      Thread.sleep(BETWEEN_LOOKS.toMillis());
      Optional<ClusterMigration> found;
      try {
        found = find();
        found.ifPresent(show);
      } catch (Kubectl.Failed e) {
        if (answered.plus(LONGEST_OUTAGE).isBefore(Instant.now())) {
          throw e;
        }
        continue;
      }
      answered = Instant.now();
      last = found.orElseThrow(() -> new Kubectl.Failed(name + " has been deleted."));
    }
    return last;
  }
}
