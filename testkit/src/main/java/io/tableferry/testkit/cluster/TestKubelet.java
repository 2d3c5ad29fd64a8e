package io.tableferry.testkit.cluster;

import com.google.common.util.concurrent.MoreExecutors;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A stand-in for the scheduler and one node's kubelet, which runs each pod as a process of this
 * machine. It honours a pod's command, environment, volumes, service account, termination message
 * and grace period, and not its resources or security context.
 */
public final class TestKubelet implements AutoCloseable {
  static final String NODE = "test-kubelet";
  private static final Logger LOG = LoggerFactory.getLogger(TestKubelet.class);

  private final Cluster cluster;
  private final Path folder;
  private final Map<String, TestImage> images;
  private final SharedIndexInformer<Pod> pods;
  private final Map<String, PodProcess> processes = new ConcurrentHashMap<>();
  private final ScheduledExecutorService loop = Executors.newSingleThreadScheduledExecutor();
  private final Future<?> syncing;
  private final List<Predicate<Pod>> heldBack = new CopyOnWriteArrayList<>();
  private final Set<String> lost = ConcurrentHashMap.newKeySet();

  public TestKubelet(Cluster cluster, Path folder, Map<String, TestImage> images) {
    this.cluster = cluster;
    this.folder = folder;
    this.images = images;
    cluster
        .client()
        .resource(new NodeBuilder().withNewMetadata().withName(NODE).endMetadata().build())
        .create();
    pods = cluster.client().pods().inAnyNamespace().inform();
    syncing = loop.scheduleWithFixedDelay(this::sync, 0, 100, TimeUnit.MILLISECONDS);
  }

  /** Leaves matching pods unscheduled, as a full cluster would, until the result is run. */
  public Runnable holdBack(Predicate<Pod> which) {
    heldBack.add(which);
    return () -> heldBack.remove(which);
  }

  /**
   * Stops answering for a pod, as a node that is cut off does. Its process runs on until the pod is
   * gone from the API server.
   */
  public void lose(Pod pod) {
    lost.add(pod.getMetadata().getUid());
  }

  /** A namespace's pods as last seen. Polling this costs the API server nothing. */
  public List<Pod> pods(String namespace) {
    return pods.getStore().list().stream()
        .filter(pod -> pod.getMetadata().getNamespace().equals(namespace))
        .toList();
  }

  /** The pod's process, while it runs. */
  public Optional<ProcessHandle> process(Pod pod) {
    return Optional.ofNullable(processes.get(pod.getMetadata().getUid()))
        .flatMap(PodProcess::handle);
  }

  /**
   * Starts a second process of a running pod, as happens when a node is wrongly taken to be dead.
   * The process has its own files and log. No status is reported for it, and the caller must stop
   * it.
   */
  public Optional<Process> startDuplicate(Pod pod) throws IOException {
    if (process(pod).isEmpty()) {
      return Optional.empty();
    }
    ObjectMeta about = pod.getMetadata();
    Path own =
        Files.createTempDirectory(
            folder.resolve(about.getNamespace()), about.getName() + "-duplicate-");
    return Optional.of(new PodProcess(cluster, own, images).startUnreported(pod));
  }

  /** The output of all pods of one namespace. */
  public String logs(String namespace) throws IOException {
    StringBuilder text = new StringBuilder();
    try (Stream<Path> pods = Files.list(Files.createDirectories(folder.resolve(namespace)))) {
      for (Path log : pods.map(pod -> pod.resolve(PodProcess.LOG)).filter(Files::exists).toList()) {
        text.append(Files.readString(log));
      }
    }
    return text.toString();
  }

  private void sync() {
    Set<String> present = new HashSet<>();
    for (Pod pod : pods.getStore().list()) {
      ObjectMeta about = pod.getMetadata();
      present.add(about.getUid());
      if (lost.contains(about.getUid())) {
        continue;
      }
      if (pod.getSpec().getNodeName() == null
          && (pod.isMarkedForDeletion()
              || !pod.getStatus().getPhase().equals("Pending")
              || !pod.getSpec().getSchedulingGates().isEmpty()
              || heldBack.stream().anyMatch(which -> which.test(pod)))) {
        continue;
      }
      try {
        processes.computeIfAbsent(about.getUid(), uid -> schedule(pod)).sync(pod);
      } catch (IOException | RuntimeException e) {
        // The cache may be behind a deletion; whatever failed is tried again.
        if (!(e instanceof KubernetesClientException refusal && refusal.getCode() == 404)) {
          LOG.warn("Could not sync pod {}", about.getName(), e);
        }
      }
    }
    processes.keySet().stream()
        .filter(uid -> !present.contains(uid))
        .toList()
        .forEach(uid -> kill(processes.remove(uid)));
  }

  private PodProcess schedule(Pod pod) {
    ObjectMeta about = pod.getMetadata();
    cluster
        .client()
        .raw(
            "/api/v1/namespaces/%s/pods/%s/binding"
                .formatted(about.getNamespace(), about.getName()),
            "POST",
            Map.of(
                "apiVersion",
                "v1",
                "kind",
                "Binding",
                "metadata",
                Map.of("name", about.getName()),
                "target",
                Map.of("name", NODE)));
    return new PodProcess(
        cluster, folder.resolve(about.getNamespace()).resolve(about.getName()), images);
  }

  private static void kill(@Nullable PodProcess process) {
    if (process != null) {
      process.handle().ifPresent(ProcessHandle::destroyForcibly);
    }
  }

  @Override
  public void close() {
    syncing.cancel(false);
    MoreExecutors.shutdownAndAwaitTermination(loop, Duration.ofSeconds(30));
    pods.close();
    processes.values().forEach(TestKubelet::kill);
  }
}
