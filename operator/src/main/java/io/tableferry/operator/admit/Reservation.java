package io.tableferry.operator.admit;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.api.SyncSpec;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.operator.children.ResourceRequest;
import io.tableferry.resource.SyncStatus;
import io.tableferry.resource.TableMigration;
import io.tableferry.resource.TableMigrationStatus;
import java.time.Instant;
import java.util.Optional;

/**
 * The capacity of a continuous sync that has already applied changes. No other sync can take it
 * while the sync's pod is being replaced.
 *
 * @param currentAsOf how current the sync's target is; if two reservations conflict, the more
 *     current one wins
 */
public record Reservation(ResourceRequest resources, Instant currentAsOf) {

  static Optional<Reservation> of(TableMigration migration, IntegrationRuntimeSpec runtime) {
    TableMigrationSpec spec = migration.getSpec();
    SyncSpec sync = spec.sync();
    String asOf =
        Optional.ofNullable(migration.getStatus())
            .map(TableMigrationStatus::sync)
            .map(SyncStatus::currentAsOf)
            .orElse(null);
    if (sync == null
        || asOf == null
        || sync.mode() != SyncSpec.Mode.Continuous
        || spec.suspended()
        || migration.isMarkedForDeletion()) {
      return Optional.empty();
    }
    ObjectMeta about = migration.getMetadata();
    try {
      return Optional.of(
          new Reservation(
              ResourceRequest.ofSync(
                  about.getUid(),
                  Migration.resolve(about.getNamespace(), about.getName(), spec, runtime)),
              Instant.parse(asOf)));
    } catch (MigrationException e) {
      return Optional.empty(); // the spec is invalid, and its status says why
    }
  }
}
