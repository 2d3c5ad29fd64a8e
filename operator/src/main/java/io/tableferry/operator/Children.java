package io.tableferry.operator;

import com.google.common.collect.Sets;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.tableferry.operator.children.Names;
import io.tableferry.resource.TableMigration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Finds a migration's children: its Jobs or its runs. It sends no list request, which can make the
 * API server read all Jobs or runs in the namespace.
 *
 * <p>The informer cache says which children exist. Only the operator creates them, so the cache can
 * miss only those that the operator wrote recently. These are fetched by name. A restarted operator
 * fills its cache anew, so it needs no record of earlier writes.
 */
final class Children<R extends HasMetadata> {
  private final Supplier<Stream<R>> cache;
  private final Function<ResourceID, Optional<R>> server;

  /** For each migration, the names of children whose last write may not be in the cache yet. */
  private final Map<ResourceID, Set<String>> written = new ConcurrentHashMap<>();

  Children(Supplier<Stream<R>> cache, Function<ResourceID, Optional<R>> server) {
    this.cache = cache;
    this.server = server;
  }

  /** Call this before sending the write: a request that fails may still have been carried out. */
  void noteWrite(TableMigration migration, HasMetadata child) {
    writtenFor(migration).add(child.getMetadata().getName());
  }

  void forget(TableMigration migration) {
    written.remove(ResourceID.fromResource(migration));
  }

  /** The children as cached. Recent writes may be missing, even the operator's own. */
  List<R> cached(TableMigration migration) {
    return List.copyOf(cachedByName(migration).values());
  }

  /** The children, including every write that the operator has made. */
  List<R> withOwnWrites(TableMigration migration) {
    return refresh(migration, cachedByName(migration), Set.copyOf(writtenFor(migration)));
  }

  /** The children as the API server has them now, including the workers' writes. */
  List<R> current(TableMigration migration) {
    Map<String, R> cached = cachedByName(migration);
    return refresh(
        migration, cached, Set.copyOf(Sets.union(cached.keySet(), writtenFor(migration))));
  }

  private List<R> refresh(TableMigration migration, Map<String, R> byName, Set<String> names) {
    for (String name : names) {
      Optional<R> live =
          server
              .apply(new ResourceID(name, migration.getMetadata().getNamespace()))
              .filter(child -> belongs(child, migration));
      if (versionOf(live).equals(versionOf(Optional.ofNullable(byName.remove(name))))) {
        writtenFor(migration).remove(name);
      }
      live.ifPresent(child -> byName.put(name, child));
    }
    return List.copyOf(byName.values());
  }

  private Map<String, R> cachedByName(TableMigration migration) {
    Map<String, R> byName = new TreeMap<>();
    // An informer index is not used, because a child is missing from it for a moment during an
    // update.
    cache
        .get()
        .filter(child -> belongs(child, migration))
        .forEach(child -> byName.put(child.getMetadata().getName(), child));
    return byName;
  }

  private Set<String> writtenFor(TableMigration migration) {
    return written.computeIfAbsent(
        ResourceID.fromResource(migration), id -> ConcurrentHashMap.newKeySet());
  }

  private static boolean belongs(HasMetadata child, TableMigration migration) {
    ObjectMeta about = child.getMetadata();
    return migration.getMetadata().getUid().equals(about.getLabels().get(Names.MIGRATION_UID))
        && migration.getMetadata().getNamespace().equals(about.getNamespace());
  }

  private Optional<String> versionOf(Optional<R> child) {
    return child.map(found -> found.getMetadata().getResourceVersion());
  }
}
