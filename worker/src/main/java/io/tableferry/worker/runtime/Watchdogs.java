package io.tableferry.worker.runtime;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tableferry.api.Auth;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.Demand;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Step;
import io.tableferry.contract.Task;
import io.tableferry.worker.spi.Engines;
import io.tableferry.worker.spi.Secrets;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Runs one {@code Engine.Watchdog} for each connection, if its maxConnections leaves room. */
public final class Watchdogs implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Migration migration;
  private final List<Runnable> stops;

  private Watchdogs(
      Migration migration,
      Stream<ConnectionSpec> watched,
      Secrets secrets,
      Consumer<String> notes) {
    this.migration = migration;
    Set<Object> covered = new HashSet<>();
    this.stops =
        watched
            .filter(connection -> covered.add(scopeOf(connection, secrets)))
            .flatMap(
                connection ->
                    Engines.of(connection).watchdog().stream()
                        .map(watchdog -> watchdog.start(connection, secrets, notes)))
            .toList();
  }

  /**
   * Equal for connections that one watchdog serves: it sees all sessions of its login in its
   * database. But without maxConnections it may give up its own session.
   */
  private static Object scopeOf(ConnectionSpec connection, Secrets secrets) {
    if (connection.credential() != Auth.Secret || connection.maxConnections() != null) {
      return connection;
    }
    try {
      return List.of(connection.url(), secrets.find(connection, "username"));
    } catch (MigrationException unreadable) {
      return connection; // the step reports this error
    }
  }

  /** A watchdog needs its own session, so a pod starts none where maxConnections is set. */
  public static Watchdogs ofPod(Task task, Secrets secrets, Consumer<String> notes) {
    Migration migration = task.migration();
    Step.Kind kind = task.step().kind();
    boolean readsLiveTargetTables = kind == Step.Kind.Plan || kind == Step.Kind.Sync;
    return new Watchdogs(
        migration,
        unlimited(readsLiveTargetTables ? migration.connections() : List.of(migration.source())),
        secrets,
        notes);
  }

  private static Stream<ConnectionSpec> unlimited(List<ConnectionSpec> connections) {
    return connections.stream().filter(connection -> connection.maxConnections() == null);
  }

  /** The command gives a watchdog one of the source's maxConnections, if one can be spared. */
  public static Watchdogs ofCommand(Migration migration, Secrets secrets, Consumer<String> notes) {
    Stream<ConnectionSpec> unlimited = unlimited(migration.connections());
    return withOneConnectionLess(migration)
        .map(
            rest ->
                new Watchdogs(
                    rest, Stream.concat(unlimited, Stream.of(rest.source())), secrets, notes))
        .orElseGet(() -> new Watchdogs(migration, unlimited, secrets, notes));
  }

  private static Optional<Migration> withOneConnectionLess(Migration migration) {
    ConnectionSpec source = migration.source();
    Integer limit = source.maxConnections();
    if (Engines.of(source).watchdog().isEmpty() || limit == null || limit == 1) {
      return Optional.empty();
    }
    ObjectNode json = JSON.valueToTree(migration);
    for (String part : List.of("source", "target")) {
      if (json.get(part) instanceof ObjectNode connection
          && connection.path("name").asText().equals(source.name())) {
        connection.put("maxConnections", limit - 1);
      }
    }
    Migration rest = JSON.convertValue(json, Migration.class);
    Step.Kind largest = migration.spec().sync() == null ? Step.Kind.Copy : Step.Kind.Sync;
    return Demand.fits(rest, List.of(largest)) ? Optional.of(rest) : Optional.empty();
  }

  /** The migration, with maxConnections reduced by the connection that a watchdog uses. */
  public Migration migration() {
    return migration;
  }

  @Override
  public void close() {
    stops.forEach(Runnable::run);
  }
}
