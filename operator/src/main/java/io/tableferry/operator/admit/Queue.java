package io.tableferry.operator.admit;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.operator.children.Amounts;
import io.tableferry.operator.children.Gates;
import io.tableferry.operator.children.Jobs;
import io.tableferry.operator.children.Pods;
import io.tableferry.operator.children.ResourceRequest;
import io.tableferry.resource.TableMigration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The input of {@link Admission} for one runtime.
 *
 * @param parallelism how many pods each owner may have, not counting holders
 * @param released the units whose holder Job has ended, so that their copiers need not wait for it
 * @param reservations the capacity kept for continuous syncs, by owner
 */
public record Queue(
    Amounts limits,
    List<PodClaim> claims,
    Map<String, Integer> parallelism,
    Set<String> released,
    Map<String, Reservation> reservations,
    Instant now) {

  /**
   * Builds the queue from the cached resources.
   *
   * @param pods all pods in the runtime's namespace, including those of other runtimes
   * @param admitted the names of pods that were admitted, though the cache may not show it yet
   */
  public static Queue of(
      String runtimeName,
      @Nullable IntegrationRuntimeSpec runtime,
      List<TableMigration> migrations,
      List<Job> jobs,
      List<Pod> pods,
      Set<String> admitted,
      Instant now) {
    Map<String, TableMigration> owners = new HashMap<>();
    migrations.forEach(migration -> owners.put(migration.getMetadata().getUid(), migration));
    List<PodClaim> claims = new ArrayList<>();
    Map<String, Integer> parallelism = new HashMap<>();
    for (Pod pod : pods) {
      Optional<PodClaim> claim =
          claimOf(pod, admitted).filter(found -> found.resources().runtime().equals(runtimeName));
      if (claim.isEmpty()) {
        continue;
      }
      ResourceRequest resources = claim.get().resources();
      int allowed = allowance(resources, owners.get(resources.owner()));
      parallelism.merge(resources.owner(), allowed, Math::max);
      if (claim.get().state() != PodClaim.State.Waiting
          || (allowed > 0 && !pod.isMarkedForDeletion())) {
        claims.add(claim.get());
      }
    }
    Amounts limits =
        runtime != null
            ? Amounts.limitsOf(runtime)
            : claims.stream()
                .map(claim -> claim.resources().limits())
                .reduce(Amounts.NONE, Amounts::stricter);
    Set<String> released =
        jobs.stream()
            .filter(Jobs::ended)
            .flatMap(job -> Gates.resourcesOf(job).stream())
            .filter(resources -> resources.role() == ResourceRequest.Role.Holder)
            .map(ResourceRequest::unit)
            .collect(Collectors.toSet());
    Map<String, Reservation> reservations = new HashMap<>();
    if (runtime != null
        && claims.stream()
            .anyMatch(
                claim ->
                    claim.is(ResourceRequest.Role.Syncer)
                        && claim.state() == PodClaim.State.Waiting)) {
      String namespace = pods.get(0).getMetadata().getNamespace();
      migrations.stream()
          .filter(
              migration ->
                  migration.getSpec().runtime().equals(runtimeName)
                      && migration.getMetadata().getNamespace().equals(namespace))
          .flatMap(migration -> Reservation.of(migration, runtime).stream())
          .forEach(reservation -> reservations.put(reservation.resources().owner(), reservation));
    }
    return new Queue(limits, claims, parallelism, released, reservations, now);
  }

  private static Optional<PodClaim> claimOf(Pod pod, Set<String> admitted) {
    if (Pods.ended(pod)) {
      return Optional.empty();
    }
    ObjectMeta about = pod.getMetadata();
    PodClaim.State state =
        Gates.holdsBack(pod) && !admitted.contains(about.getName())
            ? PodClaim.State.Waiting
            : pod.isMarkedForDeletion() ? PodClaim.State.Stopping : PodClaim.State.Admitted;
    return Gates.resourcesOf(pod)
        .map(
            resources ->
                new PodClaim(
                    about.getName(),
                    resources,
                    state,
                    Instant.parse(about.getCreationTimestamp())));
  }

  /**
   * How many pods the owner may have. A clean-up gets one, so it waits until the migration's
   * workers have gone.
   */
  private static int allowance(ResourceRequest resources, @Nullable TableMigration owner) {
    if (resources.role() == ResourceRequest.Role.Probe) {
      return 1;
    }
    if (owner == null) {
      return 0;
    }
    if (resources.role() == ResourceRequest.Role.Cleaner) {
      return 1;
    }
    return owner.isMarkedForDeletion() || owner.getSpec().suspended()
        ? 0
        : owner.getSpec().parallelism();
  }
}
