package io.tableferry.operator;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.IndexedResourceCache;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.tableferry.resource.IntegrationRuntime;
import io.tableferry.resource.TableMigration;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * All migrations and runtimes, from the operator's caches. Callers must not change them. The lists
 * are empty until all watches have started.
 */
public final class Overview {
  static final Duration UNTIL_COMPLETE = Duration.ofMillis(500);

  private final List<EventSource<?, ?>> watches = new CopyOnWriteArrayList<>();
  private volatile @Nullable IndexedResourceCache<TableMigration> migrations;
  private volatile @Nullable IndexedResourceCache<IntegrationRuntime> runtimes;

  Overview() {}

  void showMigrations(
      IndexedResourceCache<TableMigration> cache, List<? extends EventSource<?, ?>> sources) {
    watches.addAll(sources);
    migrations = cache;
  }

  void showRuntimes(
      IndexedResourceCache<IntegrationRuntime> cache, List<? extends EventSource<?, ?>> sources) {
    watches.addAll(sources);
    runtimes = cache;
  }

  /**
   * Whether all watches have started. The two reconcilers start in parallel, and each reads the
   * other's caches. The SDK lists a reconciler's own resources before it starts the other watches.
   */
  boolean complete() {
    return migrations != null
        && runtimes != null
        && watches.stream()
            .allMatch(
                watch -> watch instanceof AbstractEventSource<?, ?> source && source.isRunning());
  }

  public List<TableMigration> migrations() {
    return all(migrations);
  }

  public List<IntegrationRuntime> runtimes() {
    return all(runtimes);
  }

  private <R extends HasMetadata> List<R> all(@Nullable IndexedResourceCache<R> cache) {
    return cache == null || !complete() ? List.of() : cache.list().toList();
  }
}
