package io.tableferry.worker.cli;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.util.concurrent.Futures;
import io.tableferry.contract.Demand;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Step;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** The command's migrations that have spec.sync. A sync never ends, so they run concurrently. */
final class Syncs {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final List<Migration> migrations;

  /**
   * Divides each limit of a runtime or connection evenly among the syncs that use it.
   *
   * @param finish whether to cut over, whatever their specs say
   * @throws MigrationException if a sync's part of a limit is too small, or there is no sync to
   *     finish
   */
  Syncs(List<Migration> all, boolean finish) {
    List<Migration> syncing = all.stream().filter(Syncs::includes).toList();
    if (finish && syncing.isEmpty()) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "--finish cuts a sync over, and no migration in the files has spec.sync. Remove --finish.");
    }
    migrations =
        syncing.stream().map(migration -> withDividedLimits(migration, syncing, finish)).toList();
  }

  static boolean includes(Migration migration) {
    return migration.spec().sync() != null && !migration.spec().onlyTries();
  }

  int size() {
    return migrations.size();
  }

  /** Runs one migration, and returns an exit code. */
  interface Runner {
    int run(Migration migration) throws InterruptedException;
  }

  /** Runs all syncs, and returns the highest exit code. A failed sync stops no other. */
  int runAll(Runner runner) throws InterruptedException {
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      int highest = 0;
      for (Future<Integer> exitCode :
          threads.invokeAll(
              migrations.stream()
                  .<Callable<Integer>>map(migration -> () -> runner.run(migration))
                  .toList())) {
        highest = Math.max(highest, requireNonNull(Futures.getUnchecked(exitCode)));
      }
      return highest;
    } finally {
      threads.shutdownNow();
      threads.awaitTermination(LocalRun.STOP_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    }
  }

  private static Migration withDividedLimits(
      Migration migration, List<Migration> all, boolean finish) {
    List<Migration> sameRuntime =
        all.stream()
            .filter(
                other ->
                    other.namespace().equals(migration.namespace())
                        && other.spec().runtime().equals(migration.spec().runtime()))
            .toList();
    ObjectNode json = JSON.valueToTree(migration);
    if (finish) {
      json.withObject("/spec/sync").put("finish", true);
    }
    divide(json, "maxWorkers", sameRuntime.size());
    for (String part : List.of("source", "target", "staging")) {
      if (json.get(part) instanceof ObjectNode connection) {
        String name = connection.path("name").asText();
        long users =
            sameRuntime.stream()
                .filter(
                    other ->
                        other.connections().stream().anyMatch(used -> used.name().equals(name)))
                .count();
        divide(connection, "maxConnections", users);
        divide(connection, "maxRowsPerSecond", users);
      }
    }
    Migration shared = JSON.convertValue(json, Migration.class);
    if (shared.workers() == 0 || !Demand.fits(shared, List.of(Step.Kind.Sync))) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "The syncs in the files share their runtime's limits evenly, and %s needs a worker and these connections: %s. Raise maxWorkers or maxConnections."
              .formatted(
                  migration.name(),
                  Demand.of(shared, Step.Kind.Sync).entrySet().stream()
                      .map(need -> need.getValue() + " of " + need.getKey())
                      .collect(joining(", "))));
    }
    return shared;
  }

  private static void divide(ObjectNode holder, String limit, long users) {
    if (holder.hasNonNull(limit)) {
      holder.put(limit, holder.path(limit).asLong() / users);
    }
  }
}
