package io.tableferry.resource;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.tableferry.api.TableMigrationSpec;

/** The source in which a sync has set up CDC, and the ledger that records this. */
public record SyncRoute(
    @JsonPropertyDescription("The IntegrationRuntime.") String runtime,
    @JsonPropertyDescription("The source's connection.") String source,
    @JsonPropertyDescription("The target's connection.") String target,
    @JsonPropertyDescription("The schema of the ledger.") String ledgerSchema) {

  public static SyncRoute of(TableMigrationSpec spec) {
    return new SyncRoute(
        spec.runtime(),
        spec.source().connection(),
        spec.target().connection(),
        spec.target().ledgerSchema());
  }
}
