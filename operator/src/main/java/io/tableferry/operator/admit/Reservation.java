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
 * The share of a continuous sync that has flowed. No other sync takes it while its pod is replaced.
 *
 * @param currentAsOf settles which of two has the better claim: the one that flowed last
 */
public record Reservation(ResourceRequest ticket, Instant currentAsOf) {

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
      return Optional.empty(); // it cannot run, as its status says
    }
  }
}
