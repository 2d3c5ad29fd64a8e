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

/**
 * A migration's spec with its connections looked up: all that a step needs, but for the Secrets.
 */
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

  /** Looks up the spec's connections, and checks that each can play its part. */
  public static Migration resolve(
      String namespace, String name, TableMigrationSpec spec, IntegrationRuntimeSpec runtime) {
    ConnectionSpec source = find(spec.source().connection(), spec, runtime);
    ConnectionSpec target = find(spec.target().connection(), spec, runtime);
    ConnectionSpec staging =
        spec.staging() == null ? null : find(spec.staging().connection(), spec, runtime);
    require(
        source.type().has(Trait.Source),
        "%s cannot be a source. Name a " + ConnectionType.listed(Trait.Source) + " connection.",
        source);
    require(
        target.type().has(Trait.Target),
        "%s cannot be a target. Name a connection of any other type.",
        target);
    require(
        target.mayBeWritten(),
        "%s has access: Read, so it cannot be a target. Name another connection in target.connection.",
        target);
    requireLoadable(spec.target().loadMethod(), target, staging);
    spec.tables().forEach(table -> requireUsable(table, source, target));
    if (spec.schedule() != null) {
      Timetable.of(spec.schedule()); // refuses what cannot be read, or never comes
    }
    if (spec.sync() != null) {
      requireFollowable(spec, source, target);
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
        "%s cannot be loaded by " + method + ". Remove target.method.",
        target);
    if (staging == null) {
      require(
          (type.has(Trait.BulkInsert) || !type.has(Trait.CopyInto)) && !method.needsStaging(),
          "%s is loaded through Blob storage. Set spec.staging.connection to an AzureBlob connection.",
          target);
    } else {
      require(type.has(Trait.CopyInto), "%s is loaded directly. Remove spec.staging.", target);
      require(
          staging.type().has(Trait.BlobStorage),
          "%s cannot hold staged files. Name an AzureBlob connection.",
          staging);
      require(
          staging.mayBeWritten(),
          "%s has access: Read, so files cannot be staged in it. Name another connection in staging.connection.",
          staging);
    }
  }

  private static void requireFollowable(
      TableMigrationSpec spec, ConnectionSpec source, ConnectionSpec target) {
    for (ConnectionSpec connection : List.of(source, target)) {
      require(
          !connection.type().has(Trait.Files),
          "%s holds files, and sync is for databases. Use schedule instead.",
          connection);
      require(
          connection.type().has(Trait.Sync),
          "%s cannot take part in a sync. Use schedule instead.",
          connection);
    }
    // Not in CEL, whose budget would not cover every column of every table.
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
        "%s holds no files. Remove files from "
            + entry
            + ", or name an AzureBlob or Directory connection.",
        source);
    require(
        table.files() != null || !source.type().has(Trait.Files),
        "%s holds files. Give " + entry + " a files.path.",
        source);
    require(
        table.transform() == null || target.type().has(Trait.Transform),
        "%s runs no transform, which is for Synapse and Fabric. Give "
            + entry
            + " a query or expressions instead.",
        target);
    require(
        (table.distribution() == null && table.index() == null)
            || target.type().has(Trait.Distribution),
        "%s takes no distribution or index, which are for Synapse. Remove them from " + entry + ".",
        target);
  }

  /** The connections in use, each once. */
  public List<ConnectionSpec> connections() {
    return Stream.of(source, target, staging).filter(Objects::nonNull).distinct().toList();
  }

  /** Whether source and target are the same engine, and so mean the same by a type's name. */
  public boolean withinOneEngine() {
    return source.type().equals(target.type());
  }

  public Migration asDryRun() {
    return new Migration(
        namespace, name, spec.asDryRun(), source, target, staging, maxWorkers, scheduledAt, runIds);
  }

  public Migration at(Instant occurrence) {
    return new Migration(
        namespace, name, spec, source, target, staging, maxWorkers, occurrence.toString(), runIds);
  }

  public Migration withRunIds(List<String> seen) {
    return new Migration(
        namespace, name, spec, source, target, staging, maxWorkers, scheduledAt, seen);
  }

  /** How many workers it can have at once, holders aside. */
  public int workers() {
    return maxWorkers == null ? spec.parallelism() : Math.min(spec.parallelism(), maxWorkers);
  }

  /** Whether maxWorkers lets a holder run beside a copier. */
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

  private static void require(boolean holds, String message, ConnectionSpec connection) {
    if (!holds) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "Connection "
              + connection.name()
              + " ("
              + connection.type()
              + ")"
              + message.substring("%s".length()));
    }
  }
}
