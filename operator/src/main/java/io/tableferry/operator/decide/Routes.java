package io.tableferry.operator.decide;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tableferry.api.ConnectionType.Trait;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.api.WorkerSpec;
import io.tableferry.contract.Migration;
import io.tableferry.contract.Reason;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.MigrationRunSpec;
import io.tableferry.resource.Phase;
import io.tableferry.resource.SyncRoute;
import io.tableferry.resource.SyncStatus;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a sync on its route (runtime, source, target and ledger schema) until its replication slot
 * is dropped. The slot can be found only through that route.
 */
final class Routes {
  private Routes() {}

  /** The latest planned run, except dry runs and rehearsals. It set up or removed the sync. */
  static Optional<MigrationRun> lastPlanned(Observed seen) {
    return seen.newestRunsFirst().stream()
        .filter(run -> run.getStatus().plan() != null)
        .filter(run -> !run.getSpec().migration().spec().onlyTries())
        .findFirst();
  }

  /**
   * The route on which a slot may exist; null if there is none. A plan without sync has dropped the
   * slot.
   */
  static @Nullable SyncRoute inUse(Observed seen) {
    MigrationRun run = lastPlanned(seen).orElse(null);
    if (run != null) {
      return requireNonNull(run.getStatus().plan()).sync()
              && run.getStatus().phase() != Phase.Succeeded
          ? SyncRoute.of(run.getSpec().migration().spec())
          : null;
    }
    SyncStatus before = seen.migration().getStatus().sync();
    return before == null ? null : before.route();
  }

  /**
   * The connections through which the replication slot may be reached, the likeliest first. There
   * are several only after an edit that no plan has accepted yet.
   */
  static List<MigrationRunSpec> connectionsToSlot(Observed seen) {
    SyncRoute route = inUse(seen);
    List<MigrationRunSpec> runs =
        Stream.concat(
                lastPlanned(seen).filter(run -> route != null).stream(),
                seen.newestRunsFirst().stream()
                    .takeWhile(run -> !lastPlanned(seen).equals(Optional.of(run))))
            .map(MigrationRun::getSpec)
            .filter(run -> syncsOn(route, run))
            .toList();
    Stream<MigrationRunSpec> edited =
        runs.stream().limit(1).flatMap(run -> withPresentSource(run, seen).stream());
    if (runs.isEmpty()
        && route != null
        && DesiredRun.of(seen.migration(), seen.runtime(), 1, null)
            instanceof DesiredRun.Run wanted) {
      edited = Stream.of(wanted.spec()).filter(run -> syncsOn(route, run));
    }
    Set<List<Object>> distinct = new HashSet<>();
    return Stream.concat(runs.stream(), edited)
        .filter(run -> run.migration().source().type().has(Trait.ReplicationSlots))
        .filter(
            run ->
                distinct.add(
                    List.of(
                        run.migration().source(), run.migration().target().url(), run.worker())))
        .toList();
  }

  private static boolean syncsOn(@Nullable SyncRoute route, MigrationRunSpec run) {
    TableMigrationSpec spec = run.migration().spec();
    return spec.sync() != null
        && !spec.onlyTries()
        && (route == null || route.equals(SyncRoute.of(spec)));
  }

  /**
   * The run with the runtime's current source connection and worker. A Secret or image may have
   * been replaced while the migration was suspended or invalid, and so started no run.
   */
  private static Optional<MigrationRunSpec> withPresentSource(MigrationRunSpec run, Observed seen) {
    Migration old = run.migration();
    IntegrationRuntimeSpec runtime = seen.runtime();
    if (runtime == null || !seen.migration().getSpec().runtime().equals(old.spec().runtime())) {
      return Optional.empty();
    }
    return runtime.connections().stream()
        .filter(connection -> connection.name().equals(old.source().name()))
        .findFirst()
        .map(
            source ->
                new MigrationRunSpec(
                    run.attempt(),
                    new Migration(
                        old.namespace(),
                        old.name(),
                        old.spec(),
                        source,
                        old.target(),
                        old.staging()),
                    requireNonNullElse(runtime.worker(), WorkerSpec.DEFAULT),
                    null));
  }

  /**
   * Blocks a change of route. A second slot would be created on the new route, and nothing would
   * ever drop the first.
   */
  static Optional<PhaseAndReason> blockedBy(Observed seen) {
    TableMigrationSpec spec = seen.migration().getSpec();
    return Optional.ofNullable(inUse(seen))
        .filter(route -> !spec.onlyTries() && !route.equals(SyncRoute.of(spec)))
        .map(
            route ->
                new PhaseAndReason(
                    Phase.Stalled,
                    Reason.InvalidSpec.name(),
                    "This migration syncs from connection %s to %s of runtime %s, with ledgerSchema %s, and the source keeps its log for that. Put these back. To change one, first remove spec.sync and let that run succeed, or delete the migration."
                        .formatted(
                            route.source(),
                            route.target(),
                            route.runtime(),
                            route.ledgerSchema())));
  }
}
