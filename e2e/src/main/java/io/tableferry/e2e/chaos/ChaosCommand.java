package io.tableferry.e2e.chaos;

import io.tableferry.e2e.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code ./dev chaos}. */
@Command(
    name = "./dev chaos",
    description =
        "Migrates small tables under seeded faults, and checks that no row is lost or doubled and nothing is left behind.")
public final class ChaosCommand implements Callable<Integer> {
  @Option(
      names = "--faults",
      paramLabel = "N",
      description = "How many faults to inject. Default: ${DEFAULT-VALUE}.")
  private int faults = 200;

  @Option(
      names = "--seed",
      paramLabel = "N",
      description = "Default: a random seed, which is printed.")
  private long seed = new Random().nextInt(1_000_000);

  @Option(
      names = "--cluster",
      description =
          "Run pods on the test cluster, and not tableferry run. It adds restarts of the operator, and is several times slower.")
  private boolean cluster;

  @Option(
      names = "--route",
      paramLabel = "ROUTE",
      description = "Any of ${COMPLETION-CANDIDATES}. Default: each in turn.")
  private List<Route> routes = new ArrayList<>(List.of(Route.values()));

  @Option(names = "--help", usageHelp = true, description = "Show this.")
  boolean help;

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new ChaosCommand()).execute(arguments));
  }

  @Override
  public Integer call() throws IOException {
    if (faults < 1) {
      System.err.println("--faults must be at least 1.");
      return CommandLine.ExitCode.USAGE;
    }
    Path folder =
        Files.createTempDirectory(
            Files.createDirectories(Sandbox.ROOT.resolve("e2e/target")), "chaos-");
    System.out.printf("Seed %d. Logs are in %s%n", seed, folder);
    if (!cluster) {
      return run(new CommandRunner(folder), folder);
    }
    try (Sandbox sandbox = Sandbox.start(folder)) {
      return run(new ClusterRunner(sandbox), folder);
    }
  }

  private int run(Runner runner, Path folder) throws IOException {
    Chaos chaos = new Chaos(seed, runner, routes, folder, System.out::println);
    try {
      int migrations = chaos.inject(chaos.choose(faults));
      System.out.printf(
          "Seed %d: %d faults were injected into %d migrations. No row was lost or doubled, no reader saw half a table, and nothing was left behind.%n",
          seed, faults, migrations);
      return CommandLine.ExitCode.OK;
    } catch (AssertionError e) {
      System.err.println("FAILED. " + e.getMessage());
      return CommandLine.ExitCode.SOFTWARE;
    }
  }
}
