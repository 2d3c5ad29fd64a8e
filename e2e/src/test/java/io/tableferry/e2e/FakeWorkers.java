package io.tableferry.e2e;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.Watch;
import io.fabric8.kubernetes.client.Watcher;
import io.fabric8.kubernetes.client.WatcherException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Keeps a namespace's pods from the kubelet, and ends them as their workers would have. It sees
 * every change of a pod in order, so the peaks that it records are exact.
 */
final class FakeWorkers implements AutoCloseable {
  private static final String TALLY =
      "{\"tables\": %d, \"countedOnly\": 0, \"partitions\": 0, \"rows\": 0, \"rejectedRows\": 0, \"alteredValues\": 0}";

  private final Namespace namespace;
  private final Predicate<String> hasWork;
  private final Map<String, Pod> admitted = new ConcurrentHashMap<>();
  private final Set<String> finished = new HashSet<>();
  private final Map<String, Integer> peaks = new ConcurrentHashMap<>();
  private final Runnable release;
  private final Watch watch;

  /**
   * @param hasWork by a migration's name, whether its plan has a table to copy, under a holder
   */
  FakeWorkers(Namespace namespace, Predicate<String> hasWork) {
    this.namespace = namespace;
    this.hasWork = hasWork;
    release =
        namespace
            .sandbox
            .kubelet()
            .holdBack(pod -> pod.getMetadata().getNamespace().equals(namespace.name));
    String now =
        namespace
            .client
            .pods()
            .inNamespace(namespace.name)
            .list()
            .getMetadata()
            .getResourceVersion();
    watch =
        namespace
            .client
            .pods()
            .inNamespace(namespace.name)
            .withResourceVersion(now)
            .watch(
                new Watcher<>() {
                  @Override
                  public void eventReceived(Action action, Pod pod) {
                    see(pod, action == Action.DELETED);
                  }

                  @Override
                  public void onClose(WatcherException cause) {
                    throw new IllegalStateException(cause);
                  }
                });
  }

  private void see(Pod pod, boolean deleted) {
    if (deleted
        || !pod.getSpec().getSchedulingGates().isEmpty()
        || !pod.getStatus().getPhase().equals("Pending")) {
      admitted.remove(pod.getMetadata().getName());
      return;
    }
    admitted.put(pod.getMetadata().getName(), pod);
    List<Pod> workers =
        admitted.values().stream().filter(other -> !label(other, "step").equals("probe")).toList();
    peaks.merge("", workers.size(), Math::max);
    workers.stream()
        .flatMap(worker -> worker.getSpec().getVolumes().stream())
        .filter(volume -> volume.getSecret() != null)
        .collect(
            Collectors.groupingBy(
                volume -> volume.getSecret().getSecretName(), Collectors.counting()))
        .forEach((secret, count) -> peaks.merge(secret, count.intValue(), Math::max));
  }

  int mostAtOnce() {
    return peaks.getOrDefault("", 0);
  }

  int mostAtOnceWith(String secret) {
    return peaks.getOrDefault(secret, 0);
  }

  /** Ends the admitted pods, but for holders whose copiers have yet to end. */
  void finishAdmitted() {
    for (Pod pod : List.copyOf(admitted.values())) {
      String step = label(pod, "step");
      String run = label(pod, "run");
      boolean awaitsCopiers =
          step.equals("hold")
              && finished.stream().filter(done -> done.startsWith(run + "/copy/")).count() < 2;
      if (awaitsCopiers || !finished.add(run + "/" + step + "/" + pod.getMetadata().getName())) {
        continue;
      }
      if (step.equals("plan")) {
        report(run, plan(hasWork.test(label(pod, "migration"))));
      } else if (step.equals("publish")) {
        report(run, "{\"reports\": {\"p-0\": {\"published\": " + TALLY.formatted(1) + "}}}");
      }
      namespace
          .client
          .resource(pod)
          .subresource("status")
          .patch(PatchContext.of(PatchType.JSON_MERGE), "{\"status\": {\"phase\": \"Succeeded\"}}");
    }
  }

  private static String plan(boolean withTable) {
    String unit =
        "{\"number\": 0, \"label\": \"t\", \"tables\": 1, \"partitions\": 2, \"indexes\": 2, \"estimatedRows\": 0, \"held\": true, \"verifiers\": 0}";
    return "{\"plan\": {\"id\": \"p\", \"units\": [%s], \"alreadyPublished\": %s}}"
        .formatted(withTable ? unit : "", TALLY.formatted(withTable ? 0 : 1));
  }

  private void report(String run, String status) {
    namespace
        .resources("MigrationRun")
        .withName(run)
        .subresource("status")
        .patch(PatchContext.of(PatchType.JSON_MERGE), "{\"status\": " + status + "}");
  }

  private static String label(Pod pod, String name) {
    return pod.getMetadata().getLabels().getOrDefault("tableferry.io/" + name, "");
  }

  @Override
  public void close() {
    watch.close();
    release.run();
  }
}
