package io.tableferry.testkit.cluster;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Strings;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a pod's one container as a process, never restarts it, and reports its status as a kubelet
 * does.
 */
final class PodProcess {
  static final String LOG = "log";
  private static final Duration MOUNT_RETRY = Duration.ofSeconds(1);

  /**
   * A pod that ends sooner is never reported as running, as with a busy kubelet. Each report makes
   * the Job controller and the operator write too.
   */
  private static final Duration RUNNING_REPORT_DELAY = Duration.ofSeconds(6);

  private final Cluster cluster;
  private final Path folder;
  private final Map<String, TestImage> images;
  private final Set<String> warned = new HashSet<>();
  private volatile @Nullable Process process;
  private String reported = "";
  private Instant nextMount = Instant.MIN;
  private Instant reportRunningAt = Instant.MAX;
  private @Nullable Instant killAt;
  private boolean ended;
  private boolean removed;

  PodProcess(Cluster cluster, Path folder, Map<String, TestImage> images) {
    this.cluster = cluster;
    this.folder = folder;
    this.images = images;
  }

  Optional<ProcessHandle> handle() {
    return Optional.ofNullable(process).map(Process::toHandle).filter(ProcessHandle::isAlive);
  }

  /** Starts a process for a pod that has started before, and reports no status for it. */
  Process startUnreported(Pod pod) throws IOException {
    PodFiles files = filesOf(pod);
    try {
      files.mount();
    } catch (PodFiles.MissingSource e) {
      throw new IOException(e);
    }
    Container container = pod.getSpec().getContainers().get(0);
    return command(container, requireNonNull(images.get(container.getImage())), files).start();
  }

  private PodFiles filesOf(Pod pod) {
    return new PodFiles(cluster, pod, folder.resolve("root"));
  }

  void sync(Pod pod) throws IOException {
    PodFiles files = filesOf(pod);
    Process running = process;
    if (ended) {
      removeIfDeleted(pod);
    } else if (running == null && pod.isMarkedForDeletion()) {
      end(
          pod,
          137,
          "ContainerStatusUnknown",
          "The container could not be located when the pod was terminated");
    } else if (running == null) {
      start(pod, files);
    } else if (!running.isAlive()) {
      end(
          pod,
          running.exitValue(),
          running.exitValue() == 0 ? "Completed" : "Error",
          files.terminationMessage());
    } else if (pod.isMarkedForDeletion()) {
      terminate(pod, running);
    } else if (Instant.now().isAfter(reportRunningAt)) {
      report(pod, "Running", true, Map.of("running", Map.of()));
    }
  }

  private void start(Pod pod, PodFiles files) throws IOException {
    if (Instant.now().isBefore(nextMount)) {
      return;
    }
    nextMount = Instant.now().plus(MOUNT_RETRY);
    try {
      files.mount();
    } catch (PodFiles.MissingSource e) {
      report(pod, "Pending", false, Map.of("waiting", Map.of("reason", "ContainerCreating")));
      warn(pod, "FailedMount", String.valueOf(e.getMessage()));
      return;
    }
    Container container = pod.getSpec().getContainers().get(0);
    TestImage image = images.get(container.getImage());
    if (image == null) {
      report(
          pod,
          "Pending",
          true,
          Map.of(
              "waiting",
              Map.of(
                  "reason",
                  "ImagePullBackOff",
                  "message",
                  "Back-off pulling image \"" + container.getImage() + "\"")));
      return;
    }
    try {
      process = command(container, image, files).start();
      reportRunningAt = Instant.now().plus(RUNNING_REPORT_DELAY);
    } catch (IOException e) {
      end(pod, 128, "StartError", String.valueOf(e.getMessage()));
    }
  }

  private ProcessBuilder command(Container container, TestImage image, PodFiles files) {
    List<String> command =
        Stream.concat(container.getCommand().stream(), container.getArgs().stream())
            .map(files::rewrite)
            .collect(Collectors.toCollection(ArrayList::new));
    command.set(0, image.programs().resolve(command.get(0)).toString());
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve(LOG).toFile());
    builder.environment().clear();
    builder.environment().putAll(environment(container, image, files));
    return builder;
  }

  private Map<String, String> environment(Container container, TestImage image, PodFiles files) {
    String javaHome = System.getProperty("java.home");
    Map<String, String> variables = new HashMap<>(image.environment());
    variables.put(
        "PATH",
        String.join(
            File.pathSeparator,
            image.programs().toString(),
            javaHome + "/bin",
            "/usr/bin",
            "/bin"));
    variables.put("JAVA_HOME", javaHome);
    variables.put("KUBERNETES_SERVICE_HOST", cluster.client().getMasterUrl().getHost());
    variables.put(
        "KUBERNETES_SERVICE_PORT", String.valueOf(cluster.client().getMasterUrl().getPort()));
    variables.putAll(files.variablesFrom(container.getEnvFrom()));
    for (EnvVar variable : container.getEnv()) {
      variables.put(
          variable.getName(),
          variable.getValueFrom() == null
              ? files.rewrite(Strings.nullToEmpty(variable.getValue()))
              : files.field(variable.getValueFrom().getFieldRef()));
    }
    return variables;
  }

  private void terminate(Pod pod, Process running) {
    if (killAt == null) {
      killAt = Instant.now().plusSeconds(pod.getMetadata().getDeletionGracePeriodSeconds());
      running.toHandle().destroy();
    } else if (Instant.now().isAfter(killAt)) {
      running.toHandle().destroyForcibly();
    }
  }

  private void end(Pod pod, int exitCode, String reason, String message) {
    report(
        pod,
        exitCode == 0 ? "Succeeded" : "Failed",
        false,
        Map.of(
            "terminated",
            Map.of(
                "exitCode", exitCode, "reason", reason, "message", message, "finishedAt", now())));
    ended = true;
  }

  private void removeIfDeleted(Pod pod) {
    if (pod.isMarkedForDeletion() && !removed) {
      cluster.client().resource(pod).withGracePeriod(0).delete();
      removed = true;
    }
  }

  private void report(Pod pod, String phase, boolean sandboxReady, Map<String, Object> state) {
    Container container = pod.getSpec().getContainers().get(0);
    String patch =
        cluster
            .client()
            .getKubernetesSerialization()
            .asJson(
                Map.of(
                    "status",
                    Map.of(
                        "phase", phase,
                        "conditions",
                            List.of(
                                Map.of(
                                    "type",
                                    "PodReadyToStartContainers",
                                    "status",
                                    sandboxReady ? "True" : "False")),
                        "containerStatuses",
                            List.of(
                                Map.of(
                                    "name",
                                    container.getName(),
                                    "image",
                                    container.getImage(),
                                    "imageID",
                                    "",
                                    "ready",
                                    phase.equals("Running"),
                                    "restartCount",
                                    0,
                                    "state",
                                    state)))));
    if (!patch.equals(reported)) {
      cluster
          .client()
          .resource(pod)
          .subresource("status")
          .patch(PatchContext.of(PatchType.STRATEGIC_MERGE), patch);
      reported = patch;
    }
  }

  private void warn(Pod pod, String reason, String message) {
    ObjectMeta about = pod.getMetadata();
    if (warned.add(message)) {
      cluster
          .client()
          .resource(
              new EventBuilder()
                  .withNewMetadata()
                  .withNamespace(about.getNamespace())
                  .withName(about.getName() + "." + Long.toHexString(System.nanoTime()))
                  .endMetadata()
                  .withNewInvolvedObject()
                  .withApiVersion("v1")
                  .withKind("Pod")
                  .withNamespace(about.getNamespace())
                  .withName(about.getName())
                  .withUid(about.getUid())
                  .endInvolvedObject()
                  .withType("Warning")
                  .withReason(reason)
                  .withMessage(message)
                  .withLastTimestamp(now())
                  .withNewSource()
                  .withComponent("kubelet")
                  .withHost(TestKubelet.NODE)
                  .endSource()
                  .build())
          .create();
    }
  }

  private static String now() {
    return Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
  }
}
