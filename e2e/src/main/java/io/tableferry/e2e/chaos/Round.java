package io.tableferry.e2e.chaos;

import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** One migration from start to end, under several faults, and the checks of its result. */
final class Round {
  static final String MIGRATION = "shop";

  private static final Duration TIMEOUT = Duration.ofMinutes(10);

  private final String name;
  private final Route route;
  private final ShopTables.Mode mode;
  private final String consistency;
  private final List<PlannedFault> plannedFaults;
  private final List<PlannedFault> injected = new ArrayList<>();
  private String log = "";

  Round(String name, Route route, List<Fault> faults, Random random) {
    this.name = name;
    this.route = route;
    List<ShopTables.Mode> modes = List.of(ShopTables.Mode.values());
    mode = modes.get(random.nextInt(modes.size()));
    consistency = random.nextInt(4) == 0 ? "Frozen" : "Snapshot";
    plannedFaults = faults.stream().map(fault -> new PlannedFault(fault, route, random)).toList();
  }

  /** Returns the faults that were injected. The triggers of the others never occurred. */
  List<Fault> run(Servers servers, Runner runner)
      throws IOException, InterruptedException, SQLException {
    try (ProxiedServers proxied = new ProxiedServers(route, servers)) {
      ShopTables shop = new ShopTables(proxied.target, mode);
      shop.fillTarget();
      try (TargetReader reader = new TargetReader(shop)) {
        migrate(proxied, runner);
        shop.assertEveryRowArrivedOnce();
        reader.assertSawOnlyWholeTables();
      }
      List<String> left =
          Stream.concat(shop.workTables().stream(), proxied.leftovers().stream()).toList();
      if (!left.isEmpty()) {
        throw new AssertionError("Left behind: " + left);
      }
      await("the end of all sessions")
          .atMost(Duration.ofMinutes(1))
          .until(servers::sessions, List::isEmpty);
    }
    return injected.stream().map(planned -> planned.fault).toList();
  }

  private void migrate(ProxiedServers proxied, Runner runner)
      throws IOException, InterruptedException {
    Instant deadline = Instant.now().plus(TIMEOUT);
    try (FaultInjector injector = new FaultInjector(proxied, runner, plannedFaults);
        Runner.Run run = runner.start(name, manifests(proxied))) {
      try {
        while (!run.finished()) {
          injector.injectNext(run).ifPresent(injected::add);
          if (Instant.now().isAfter(deadline)) {
            throw new AssertionError(
                "The migration did not end in " + TIMEOUT.toMinutes() + " minutes");
          }
        }
      } finally {
        log = run.log();
      }
    }
  }

  private String manifests(ProxiedServers proxied) {
    return proxied.runtime.all()
        +
"""
---
apiVersion: tableferry.io/v1alpha1
kind: TableMigration
metadata: {name: %s}
spec:
  source: {connection: source}
  target: {connection: target, mode: %s}
  tables: %s
  consistency: %s
  parallelism: 2
  runId: %s
"""
            .formatted(MIGRATION, mode, ShopTables.SELECTORS, consistency, name)
        + (proxied.staged() ? "  staging: {connection: lake}\n" : "");
  }

  /** What the workers printed. */
  String log() {
    return log;
  }

  /** Lists the faults in the order in which they were injected. */
  @Override
  public String toString() {
    return "%s: %s, %s, %s".formatted(name, route, mode, consistency)
        + injected.stream().map(planned -> "\n  " + planned).collect(joining())
        + plannedFaults.stream()
            .filter(planned -> !injected.contains(planned))
            .map(planned -> "\n  (not injected: " + planned + ")")
            .collect(joining());
  }
}
