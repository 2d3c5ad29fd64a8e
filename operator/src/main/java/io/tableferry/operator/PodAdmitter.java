package io.tableferry.operator;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.javaoperatorsdk.operator.api.config.informer.FieldSelectorBuilder;
import io.javaoperatorsdk.operator.api.config.informer.InformerEventSourceConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.operator.admit.Admission;
import io.tableferry.operator.admit.Queue;
import io.tableferry.operator.admit.Verdict;
import io.tableferry.operator.children.Gates;
import io.tableferry.operator.children.Names;
import io.tableferry.resource.IntegrationRuntime;
import java.time.Clock;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Watches the pods that have not ended, and lifts the gates of those that admission chooses. */
final class PodAdmitter {
  private final Applier applier;
  private final Overview overview;
  private final Clock clock;

  private final Map<ResourceID, UngatedPods> lifts = new HashMap<>();
  private @Nullable Watches watches;

  private record Watches(
      InformerEventSource<Pod, IntegrationRuntime> pods,
      InformerEventSource<Job, IntegrationRuntime> holders) {}

  PodAdmitter(Applier applier, Overview overview, Clock clock) {
    this.applier = applier;
    this.overview = overview;
    this.clock = clock;
  }

  List<EventSource<?, IntegrationRuntime>> watch(EventSourceContext<IntegrationRuntime> context) {
    Watches started =
        new Watches(
            new InformerEventSource<>(
                ticketed(Pod.class, "live-pods", Gates.RUNTIME)
                    .withFieldSelector(
                        new FieldSelectorBuilder()
                            .withoutField("status.phase", "Succeeded")
                            .withoutField("status.phase", "Failed")
                            .build())
                    .build(),
                context),
            new InformerEventSource<>(
                ticketed(Job.class, "holders", Names.STEP + "=hold").build(), context));
    watches = started;
    return List.of(started.pods(), started.holders());
  }

  /** A watch of children that sets off their runtime's reconcile. */
  static <R extends HasMetadata> InformerEventSourceConfiguration.Builder<R> ticketed(
      Class<R> kind, String name, String labels) {
    return InformerEventSourceConfiguration.from(kind, IntegrationRuntime.class)
        .withName(name)
        .withLabelSelector(labels)
        // A list in pages is never served from an API server's stale cache.
        .withInformerListLimit(Observer.PAGE)
        .withSecondaryToPrimaryMapper(
            (R child) ->
                Gates.ticketOf(child)
                    .map(
                        ticket ->
                            Set.of(
                                new ResourceID(
                                    ticket.runtime(), child.getMetadata().getNamespace())))
                    .orElse(Set.of()));
  }

  /** How the queue stands, without admitting anything. */
  synchronized Verdict look(
      String namespace, String name, @Nullable IntegrationRuntimeSpec runtime) {
    return judge(namespace, name, runtime);
  }

  synchronized Verdict admit(
      String namespace, String name, @Nullable IntegrationRuntimeSpec runtime) {
    Verdict verdict = judge(namespace, name, runtime);
    ResourceID id = new ResourceID(name, namespace);
    UngatedPods itsLifts = lifts.computeIfAbsent(id, key -> new UngatedPods());
    itsLifts.lift(verdict.admitted(), pod -> applier.liftGate(namespace, pod), clock.instant());
    if (itsLifts.isEmpty()) {
      lifts.remove(id);
    }
    return verdict;
  }

  /** Why the gate of one of these pods could not be lifted. */
  synchronized Optional<String> refusalOf(List<Pod> pods) {
    return pods.stream()
        .filter(Gates::holdsBack)
        .flatMap(
            pod ->
                Gates.ticketOf(pod)
                    .map(
                        ticket ->
                            lifts.get(
                                new ResourceID(ticket.runtime(), pod.getMetadata().getNamespace())))
                    .flatMap(itsLifts -> itsLifts.refusalOf(pod.getMetadata().getName()))
                    .stream())
        .findFirst();
  }

  private Verdict judge(String namespace, String name, @Nullable IntegrationRuntimeSpec runtime) {
    Watches cached = requireNonNull(watches);
    // Not by an index, from which a pod is missing for a moment while it is updated.
    List<Pod> pods = cached.pods().list(namespace).toList();
    UngatedPods itsLifts = lifts.getOrDefault(new ResourceID(name, namespace), new UngatedPods());
    itsLifts.keepOnly(
        pods.stream()
            .filter(Gates::holdsBack)
            .map(pod -> pod.getMetadata().getName())
            .collect(Collectors.toSet()));
    Instant now = clock.instant();
    return Admission.decide(
        Queue.of(
            name,
            runtime,
            overview.migrations(),
            cached.holders().list(namespace).toList(),
            pods.stream()
                .filter(pod -> !itsLifts.sitsOut(pod.getMetadata().getName(), now))
                .toList(),
            itsLifts.admitted(),
            now));
  }

  /** Whether a pod of the namespace is still behind its gate. */
  boolean anyGated(String namespace) {
    return requireNonNull(watches).pods().list(namespace).anyMatch(Gates::holdsBack);
  }
}
