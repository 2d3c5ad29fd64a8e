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

/** A command that acts on one TableMigration in a cluster. */
abstract class ClusterCommand implements Callable<Integer> {
  static final String MIGRATIONS = "tablemigrations.tableferry.io";
  private static final Duration POLL_INTERVAL = Duration.ofSeconds(2);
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

  /** Does the command's work, and returns its exit code. */
  protected abstract int perform(ClusterMigration migration) throws InterruptedException;

  @Override
  public final Integer call() throws InterruptedException {
    if (!NAME.matcher(name).matches()) {
      err.println(
          "error: "
              + name
              + " is not a valid name for a TableMigration. kubectl get tm lists the names.");
      return 2;
    }
    try {
      String missing =
          "there is no TableMigration %s in this namespace. kubectl get tm -A lists them; choose the namespace with -n."
              .formatted(name);
      return perform(find().orElseThrow(() -> new Kubectl.Failed(missing)));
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
    String patch = "--patch=" + new ObjectMapper().valueToTree(change);
    return new ClusterMigration(kubectl.json("patch", MIGRATIONS, name, "--type=merge", patch));
  }

  /** Sets the annotation to the current time. The operator takes a new value as a request. */
  protected final void request(String annotation) {
    patch(Map.of("metadata", Map.of("annotations", Map.of(annotation, Instant.now().toString()))));
  }

  /** Polls and shows the migration until it has ended, even through an API server restart. */
  protected final ClusterMigration follow(ClusterMigration first, Consumer<ClusterMigration> show)
      throws InterruptedException {
    show.accept(first);
    ClusterMigration last = first;
    Instant answered = Instant.now();
    while (!last.ended()) {
      Thread.sleep(POLL_INTERVAL.toMillis());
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
