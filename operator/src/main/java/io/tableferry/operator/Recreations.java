package io.tableferry.operator;

import io.javaoperatorsdk.operator.api.reconciler.IndexedResourceCache;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import io.javaoperatorsdk.operator.processing.event.source.ResourceAction;
import io.javaoperatorsdk.operator.processing.event.source.controller.ResourceEvent;
import io.tableferry.resource.TableMigration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Starts a reconcile for a migration that was created again just after its deletion. After the SDK
 * has reconciled a deletion, it drops all pending events for that name, even those of a new
 * resource.
 */
final class Recreations extends AbstractEventSource<Void, TableMigration> {
  /** The SDK drops the events as soon as the reconcile returns, so a short delay is enough. */
  private static final long SECONDS_LATER = 2;

  private final IndexedResourceCache<TableMigration> migrations;

  Recreations(IndexedResourceCache<TableMigration> migrations) {
    super(Void.class);
    this.migrations = migrations;
  }

  void lookForSuccessorOf(TableMigration deleted) {
    ResourceID id = ResourceID.fromResource(deleted);
    CompletableFuture.delayedExecutor(SECONDS_LATER, TimeUnit.SECONDS)
        .execute(
            () ->
                migrations
                    .get(id)
                    .ifPresent(
                        successor ->
                            getEventHandler()
                                .handleEvent(
                                    new ResourceEvent(ResourceAction.ADDED, id, successor))));
  }

  @Override
  public Set<Void> getSecondaryResources(TableMigration migration) {
    return Set.of();
  }
}
