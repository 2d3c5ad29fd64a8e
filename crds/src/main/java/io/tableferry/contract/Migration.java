package io.tableferry.contract;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.ConnectionType;
import io.tableferry.api.ConnectionType.Trait;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.api.LoadMethod;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.api.TableSelector;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A migration's spec with its connections looked up. A step needs only this and the Secrets. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Migration(
    @JsonPropertyDescription("The TableMigration's namespace.") String namespace,
    @JsonPropertyDescription("The TableMigration's name.") String name,
    @JsonPropertyDescription("The TableMigration's spec, with its defaults filled in.")
        TableMigrationSpec spec,
    @JsonPropertyDescription("The connection that is read.") ConnectionSpec source,
    @JsonPropertyDescription("The connection that is written.") ConnectionSpec target,
    @JsonPropertyDescription("The connection that rows are staged in.")
        @Nullable ConnectionSpec staging,
    @JsonPropertyDescription("The runtime's maxWorkers when the run began.")
        @Nullable Integer maxWorkers,
    @JsonPropertyDescription("Under a schedule, the time that this run is for, as an ISO instant.")
        @Nullable String scheduledAt,
    @JsonPropertyDescription("The runIds that the TableMigration has had, oldest first.")
        @JsonInclude(JsonInclude.Include.NON_EMPTY)
        List<String> runIds) {

  public Migration {
    runIds = requireNonNullElse(runIds, List.of());
  }

  public Migration(
      String namespace,
      String name,
      TableMigrationSpec spec,
      ConnectionSpec source,
      ConnectionSpec target,
      @Nullable ConnectionSpec staging,
      @Nullable Integer maxWorkers) {
    this(namespace, name, spec, source, target, staging, maxWorkers, null, List.of());
  }

  public Migration(
      String namespace,
      String name,
      TableMigrationSpec spec,
      ConnectionSpec source,
      ConnectionSpec target,
      @Nullable ConnectionSpec staging) {
    this(namespace, name, spec, source, target, staging, null);
  }

  /**
   * Looks up the spec's connections, and checks that each is valid as source, target or staging.
   */
  public static Migration resolve(
      String namespace, String name, TableMigrationSpec spec, IntegrationRuntimeSpec runtime) {
    ConnectionSpec source = find(spec.source().connection(), spec, runtime);
    ConnectionSpec target = find(spec.target().connection(), spec, runtime);
    ConnectionSpec staging =
        spec.staging() == null ? null : find(spec.staging().connection(), spec, runtime);
    require(
        source.type().has(Trait.Source),
        "Connection %s cannot be a source. Name a %s connection.",
        source,
        ConnectionType.listed(Trait.Source));
    require(
        target.type().has(Trait.Target),
        "Connection %s cannot be a target. Name a connection of any other type.",
        target);
    require(
        target.mayBeWritten(),
        "Connection %s has access: Read, so it cannot be a target. Name another connection in target.connection.",
        target);
    requireLoadable(spec.target().loadMethod(), target, staging);
    spec.tables().forEach(table -> requireUsable(table, source, target));
    if (spec.schedule() != null) {
      CronSchedule.of(spec.schedule()); // throws if it is invalid or never due
    }
    if (spec.sync() != null) {
      requireSyncable(spec, source, target);
    }
    Migration migration =
        new Migration(namespace, name, spec, source, target, staging, runtime.maxWorkers());
    Demand.requireRoom(migration);
    return migration;
  }

  private static void requireLoadable(
      LoadMethod method, ConnectionSpec target, @Nullable ConnectionSpec staging) {
    ConnectionType type = target.type();
    require(
        type.offers(method),
        "Connection %s cannot be loaded by %s. Remove target.method.",
        target,
        method);
    if (staging == null) {
      require(
          (type.has(Trait.BulkInsert) || !type.has(Trait.CopyInto)) && !method.needsStaging(),
          "Connection %s is loaded through Blob storage. Set spec.staging.connection to an AzureBlob connection.",
          target);
    } else {
      require(
          type.has(Trait.CopyInto),
          "Connection %s is loaded directly. Remove spec.staging.",
          target);
      require(
          staging.type().has(Trait.BlobStorage),
          "Connection %s cannot hold staged files. Name an AzureBlob connection.",
          staging);
      require(
          staging.mayBeWritten(),
          "Connection %s has access: Read, so files cannot be staged in it. Name another connection in staging.connection.",
          staging);
    }
  }

  private static void requireSyncable(
      TableMigrationSpec spec, ConnectionSpec source, ConnectionSpec target) {
    for (ConnectionSpec connection : List.of(source, target)) {
      require(
          !connection.type().has(Trait.Files),
          "Connection %s holds files, and sync is for databases. Use schedule instead.",
          connection);
      require(
          connection.type().has(Trait.Sync),
          "Connection %s cannot take part in a sync. Use schedule instead.",
          connection);
    }
    // This is not a CEL rule: checking every column would exceed the API server's cost limit.
    for (TableSelector table : spec.tables()) {
      if (table.columns().stream().anyMatch(column -> column.expression() != null)) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "%s.%s has a column with an expression, which sync cannot apply to captured changes. Remove it, or use schedule instead."
                .formatted(table.schema(), table.name()));
      }
    }
  }

  private static void requireUsable(
      TableSelector table, ConnectionSpec source, ConnectionSpec target) {
    String entry = table.schema() + "." + table.name();
    require(
        table.files() == null || source.type().has(Trait.Files),
        "Connection %s holds no files. Remove files from %s, or name an AzureBlob or Directory connection.",
        source,
        entry);
    require(
        table.files() != null || !source.type().has(Trait.Files),
        "Connection %s holds files. Give %s a files.path.",
        source,
        entry);
    require(
        table.transform() == null || target.type().has(Trait.Transform),
        "Connection %s runs no transform, which is for Synapse and Fabric. Give %s a query or expressions instead.",
        target,
        entry);
    require(
        (table.distribution() == null && table.index() == null)
            || target.type().has(Trait.Distribution),
        "Connection %s takes no distribution or index, which are for Synapse. Remove them from %s.",
        target,
        entry);
  }

  /** The distinct connections that the migration uses. */
  public List<ConnectionSpec> connections() {
    return Stream.of(source, target, staging).filter(Objects::nonNull).distinct().toList();
  }

  /** Whether source and target are the same engine, so that a type name means the same in both. */
  public boolean withinOneEngine() {
    return source.type().equals(target.type());
  }

  public Migration asDryRun() {
    return new Migration(
        namespace, name, spec.asDryRun(), source, target, staging, maxWorkers, scheduledAt, runIds);
  }

  public Migration asUnscheduledDryRun() {
    return new Migration(namespace, name, spec.asDryRun(), source, target, staging, maxWorkers);
  }

  public Migration at(Instant occurrence) {
    return new Migration(
        namespace, name, spec, source, target, staging, maxWorkers, occurrence.toString(), runIds);
  }

  public Migration withRunIds(List<String> seen) {
    return new Migration(
        namespace, name, spec, source, target, staging, maxWorkers, scheduledAt, seen);
  }

  /** The migration for one of a task's threads, which must start no threads of its own. */
  public Migration forOneThread() {
    return new Migration(
        namespace,
        name,
        spec.withParallelism(1),
        source,
        target,
        staging,
        maxWorkers,
        scheduledAt,
        runIds);
  }

  /** How many workers may run at once. Hold tasks are not counted. */
  public int workers() {
    return maxWorkers == null ? spec.parallelism() : Math.min(spec.parallelism(), maxWorkers);
  }

  /** Whether maxWorkers lets a Hold task and a Copy task run at the same time. */
  public boolean roomForHolder() {
    return maxWorkers == null || maxWorkers > 1;
  }

  public String qualifiedName() {
    return namespace + "/" + name;
  }

  private static ConnectionSpec find(
      String name, TableMigrationSpec spec, IntegrationRuntimeSpec runtime) {
    return runtime.connections().stream()
        .filter(connection -> connection.name().equals(name))
        .findFirst()
        .orElseThrow(
            () ->
                new MigrationException(
                    Reason.InvalidSpec,
                    "IntegrationRuntime %s has no connection named %s. Add it, or name one of: %s."
                        .formatted(
                            spec.runtime(),
                            name,
                            runtime.connections().stream()
                                .map(ConnectionSpec::name)
                                .collect(joining(", ")))));
  }

  /** Throws unless the condition holds. The message's first {@code %s} is the connection. */
  private static void require(
      boolean holds, String message, ConnectionSpec connection, Object... more) {
    if (!holds) {
      String name = connection.name() + " (" + connection.type() + ")";
      throw new MigrationException(
          Reason.InvalidSpec,
          message.formatted(Stream.concat(Stream.of(name), Stream.of(more)).toArray()));
    }
  }
}
