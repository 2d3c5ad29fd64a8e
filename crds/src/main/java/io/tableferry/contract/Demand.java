package io.tableferry.contract;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.ConnectionType.Trait;
import io.tableferry.api.SyncSpec;
import io.tableferry.api.Verify;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How many connections a task opens at most, by connection name. A storage connection counts as
 * one.
 *
 * <p>Workers use these numbers to size their work. So any task of a plan fits within maxConnections
 * if it runs alone, and so does a Hold task together with one Copy task.
 */
public final class Demand {
  /** The most threads with which a Publish task reads a work table back to verify it. */
  public static final int MAX_READ_BACK_THREADS = 4;

  /**
   * The source connections of a sync: one for the catalog, one for CDC, and two for the comparison
   * at the cut-over. The replication stream is closed during that comparison.
   */
  private static final int SOURCE_CONNECTIONS_TO_SYNC = 4;

  private Demand() {}

  public static Map<String, Integer> of(Migration migration, Step.Kind kind) {
    return with(
        migration,
        switch (kind) {
          case Sync -> SOURCE_CONNECTIONS_TO_SYNC + (guardsSource(migration) ? 1 : 0);
          case Plan -> withCapture(migration);
          case Copy -> 1;
          case Hold, Verify -> guardsSource(migration) ? 2 : 1;
          case Publish -> toReadAgain(migration) + (guardsSource(migration) ? 1 : 0);
        },
        switch (kind) {
          case Hold, Copy -> 1;
          case Plan -> migration.spec().sampleRows() == null ? 1 : toReadBack(migration);
          // One connection reads a slice of the work table, and the other writes the ledger.
          case Verify -> migration.target().type().has(Trait.Files) ? 1 : 2;
          case Publish -> toReadBack(migration);
          case Sync -> finishing(migration) ? toReadBack(migration) : 1;
        });
  }

  /**
   * Whether an extra connection must watch the source. PostgreSQL refuses updates and deletes on a
   * synced table that has lost its key. The watcher takes that table out of the sync at once.
   */
  public static boolean guardsSource(Migration migration) {
    return migration.spec().sync() != null
        && !migration.spec().onlyTries()
        && migration.source().type().has(Trait.ReplicationSlots);
  }

  /**
   * Whether this task's pod watches the source. Of the Copy tasks only the first does, and only if
   * the source has no maxConnections, since limited connections are better used for copying.
   */
  public static boolean guardsSource(Task task) {
    return guardsSource(task.migration())
        && (task.step().kind() != Step.Kind.Copy
            || (task.index() == 0 && task.migration().source().maxConnections() == null));
  }

  public static Map<String, Integer> ofClean(Migration migration) {
    return with(migration, withCapture(migration), 1);
  }

  /**
   * How many threads read a work table back to verify it. One thread uses the Publish task's
   * connection; several each open their own. Together they take at most half of the target's
   * maxConnections, so that the task can start while other tasks still run.
   */
  public static int readBackThreads(Migration migration) {
    int threads = Math.min(MAX_READ_BACK_THREADS, migration.spec().parallelism());
    Integer limit = migration.target().maxConnections();
    return limit == null ? threads : Math.max(1, Math.min(threads, limit / 2 - 1));
  }

  /**
   * How many threads of a Publish task read the source. They take no more than one worker's part of
   * the source's maxConnections, and none that a sync may need, so no other task waits for them.
   */
  public static int sourceThreads(Migration migration) {
    Integer limit = migration.source().maxConnections();
    if (limit == null) {
      return readBackThreads(migration);
    } else if (migration.spec().sync() != null || migration.source().type().has(Trait.Files)) {
      return 1;
    }
    return Math.max(
        1, Math.min(readBackThreads(migration), limit / migration.spec().parallelism() - 1));
  }

  /** Whether one task of each of these kinds can run at the same time within maxConnections. */
  public static boolean fits(Migration migration, List<Step.Kind> tasks) {
    Map<String, Integer> total = new HashMap<>();
    tasks.forEach(
        kind ->
            of(migration, kind).forEach((name, count) -> total.merge(name, count, Integer::sum)));
    // The command line keeps a connection to watch the source, even if only Copy tasks run.
    if (guardsSource(migration) && tasks.stream().allMatch(Step.Kind.Copy::equals)) {
      total.merge(migration.source().name(), 1, Integer::sum);
    }
    return within(migration, total);
  }

  private static boolean within(Migration migration, Map<String, Integer> total) {
    return migration.connections().stream()
        .allMatch(
            connection ->
                connection.maxConnections() == null
                    || total.getOrDefault(connection.name(), 0) <= connection.maxConnections());
  }

  public static boolean hasRoomToHold(Migration migration) {
    return migration.roomForHolder() && fits(migration, List.of(Step.Kind.Hold, Step.Kind.Copy));
  }

  /** The connections that a load needs at once in order to finish, by connection name. */
  public static Map<String, Integer> ofLoad(Migration migration) {
    Map<String, Integer> most = new HashMap<>(of(migration, Step.Kind.Copy));
    if (hasRoomToHold(migration)) {
      of(migration, Step.Kind.Hold).forEach((name, count) -> most.merge(name, count, Integer::sum));
    }
    for (Step.Kind kind : List.of(Step.Kind.Plan, Step.Kind.Verify, Step.Kind.Publish)) {
      of(migration, kind).forEach((name, count) -> most.merge(name, count, Math::max));
    }
    return most;
  }

  /** How many workers a load needs at once in order to finish. */
  public static int workersOfLoad(Migration migration) {
    return hasRoomToHold(migration) ? 2 : 1;
  }

  /** Whether a load can finish while the Sync step keeps its worker and its connections. */
  public static boolean hasRoomToSyncBesideLoad(Migration migration, @Nullable Integer maxWorkers) {
    Map<String, Integer> total = ofLoad(migration);
    of(migration, Step.Kind.Sync).forEach((name, count) -> total.merge(name, count, Integer::sum));
    return (maxWorkers == null || maxWorkers > workersOfLoad(migration))
        && within(migration, total);
  }

  /** Throws if maxConnections is too low for even one worker. */
  public static void requireRoom(Migration migration) {
    if (!fits(migration, List.of(Step.Kind.Copy))) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "Connection %s is both source and target, which needs two connections. Raise its maxConnections."
              .formatted(migration.source().name()));
    }
    if (migration.spec().sync() != null && !fits(migration, List.of(Step.Kind.Sync))) {
      String source = migration.source().name();
      throw new MigrationException(
          Reason.InvalidSpec,
          "This sync needs up to %d connections to %s at once. Raise its maxConnections."
              .formatted(of(migration, Step.Kind.Sync).get(source), source));
    }
  }

  private static int toReadBack(Migration migration) {
    int threads = readBackThreads(migration);
    return threads == 1 || migration.target().type().has(Trait.Files) ? 1 : threads + 1;
  }

  /** The task's own connection holds the snapshot in which its threads read. */
  private static int toReadAgain(Migration migration) {
    int threads = sourceThreads(migration);
    return threads == 1 || migration.source().type().has(Trait.Files) ? 1 : threads + 1;
  }

  /** CDC has a connection of its own, and a source with replication slots needs one more. */
  private static int withCapture(Migration migration) {
    if (migration.spec().sync() == null) {
      return 1;
    }
    return migration.source().type().has(Trait.ReplicationSlots) ? 3 : 2;
  }

  public static boolean finishing(Migration migration) {
    SyncSpec sync = migration.spec().sync();
    return sync != null && sync.finish();
  }

  private static Map<String, Integer> with(Migration migration, int ofSource, int ofTarget) {
    Map<String, Integer> demand = new LinkedHashMap<>();
    migration.connections().forEach(connection -> demand.put(connection.name(), 1));
    demand.put(migration.source().name(), ofSource);
    ConnectionSpec target = migration.target();
    boolean alsoSource =
        target.name().equals(migration.source().name()) && !target.type().has(Trait.Files);
    demand.put(target.name(), ofTarget + (alsoSource ? ofSource : 0));
    return demand;
  }
}
