package io.tableferry.e2e.chaos;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs migrations until every wanted fault has been injected. The seed chooses each migration's
 * mode, and each fault's trigger, worker and duration. It cannot choose how processes interleave,
 * so a failure may take more than one replay.
 */
public record Chaos(
    long seed, Runner runner, List<Route> routes, Path folder, Consumer<String> out) {
  private static final int FAULTS_PER_ROUND = 8;
  private static final int MAX_ROUNDS_WITHOUT_FAULT = 8;

  /** Chooses this many faults, in a random order in which every kind is equally frequent. */
  public List<Fault> choose(int count) {
    List<Fault> kinds =
        Stream.of(Fault.values())
            .filter(fault -> fault != Fault.RestartLeader || runner.leader().isPresent())
            .filter(fault -> routes.stream().anyMatch(route -> route.allows(fault)))
            .collect(Collectors.toCollection(ArrayList::new));
    Random random = new Random(seed);
    List<Fault> faults = new ArrayList<>();
    while (faults.size() < count) {
      Collections.shuffle(kinds, random);
      faults.addAll(kinds);
    }
    return faults.subList(0, count);
  }

  /**
   * Injects the faults, and returns how many migrations that took. If a migration fails a check,
   * throws with the seed, the faults and the workers' logs.
   */
  public int inject(List<Fault> faults) throws IOException {
    List<Fault> wanted = new ArrayList<>(faults);
    Random seeds = new Random(seed);
    int rounds = 0;
    try (Servers servers = new Servers(folder)) {
      for (int turn = 0, withoutFault = 0; !wanted.isEmpty(); turn++) {
        Route route = routes.get(turn % routes.size());
        List<Fault> next = wanted.stream().filter(route::allows).limit(FAULTS_PER_ROUND).toList();
        Random random = new Random(seeds.nextLong());
        List<Fault> injected =
            next.isEmpty()
                ? List.of()
                : run(
                    new Round(
                        "chaos-" + Long.toUnsignedString(seed) + "-" + ++rounds,
                        route,
                        next,
                        random),
                    servers);
        injected.forEach(wanted::remove);
        withoutFault = injected.isEmpty() ? withoutFault + 1 : 0;
        if (withoutFault == MAX_ROUNDS_WITHOUT_FAULT) {
          throw new AssertionError(
              "Seed %d: these faults could not be injected: %s".formatted(seed, wanted));
        }
      }
    }
    return rounds;
  }

  private List<Fault> run(Round round, Servers servers) {
    try {
      List<Fault> injected = round.run(servers, runner);
      out.accept(round.toString());
      return injected;
    } catch (IOException
        | InterruptedException
        | SQLException
        | RuntimeException
        | AssertionError e) {
      throw new AssertionError(
          "Seed %d: %s\n%s\n%s".formatted(seed, e.getMessage(), round, round.log()), e);
    }
  }
}
