package io.tableferry.operator.decide;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.api.WorkerSpec;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.operator.children.Folders;
import io.tableferry.resource.MigrationRunSpec;
import io.tableferry.resource.Phase;
import io.tableferry.resource.TableMigration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The run that a migration and its runtime need now, or the reason why no run can start. */
sealed interface DesiredRun {
  record Run(MigrationRunSpec spec) implements DesiredRun {}

  record Blocked(PhaseAndReason phaseAndReason) implements DesiredRun {}

  static DesiredRun of(
      TableMigration migration,
      @Nullable IntegrationRuntimeSpec runtime,
      int attempt,
      @Nullable String retry) {
    TableMigrationSpec spec = migration.getSpec();
    if (runtime == null) {
      return new Blocked(
          new PhaseAndReason(
              Phase.Waiting,
              "RuntimeNotFound",
              "Waiting for IntegrationRuntime %s. Create it in this namespace, or set spec.runtime."
                  .formatted(spec.runtime())));
    }
    try {
      Migration resolved =
          Migration.resolve(
              migration.getMetadata().getNamespace(),
              migration.getMetadata().getName(),
              spec,
              runtime);
      Folders.of(resolved); // refuses a Directory that no pod could mount
      return new Run(
          new MigrationRunSpec(
              attempt, resolved, requireNonNullElse(runtime.worker(), WorkerSpec.DEFAULT), retry));
    } catch (MigrationException e) {
      return new Blocked(
          hasAllConnections(spec, runtime)
              ? PhaseAndReason.of(Phase.Stalled, e.failure())
              : new PhaseAndReason(Phase.Waiting, "ConnectionNotFound", e.failure().message()));
    }
  }

  /** Applies a change to the run's migration. A blocked result is returned as it is. */
  default DesiredRun map(UnaryOperator<Migration> change) {
    if (!(this instanceof Run run)) {
      return this;
    }
    MigrationRunSpec spec = run.spec();
    return new Run(
        new MigrationRunSpec(
            spec.attempt(), change.apply(spec.migration()), spec.worker(), spec.retry()));
  }

  private static boolean hasAllConnections(
      TableMigrationSpec spec, IntegrationRuntimeSpec runtime) {
    List<String> names = runtime.connections().stream().map(ConnectionSpec::name).toList();
    return names.contains(spec.source().connection())
        && names.contains(spec.target().connection())
        && (spec.staging() == null || names.contains(spec.staging().connection()));
  }
}
