package io.tableferry.e2e.chaos;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.tableferry.e2e.OperatorProcess;
import io.tableferry.e2e.Sandbox;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Applies each migration to a namespace of its own, and leaves the rest to the operator and
 * Kubernetes.
 */
public final class ClusterRunner implements Runner {
  private static final int EXIT_TRANSIENT_FAILURE = 1;

  private final Sandbox sandbox;
  private final KubernetesClient client;

  public ClusterRunner(Sandbox sandbox) {
    this.sandbox = sandbox;
    client = sandbox.cluster().client();
  }

  @Override
  public Run start(String name, String manifests) throws IOException {
    sandbox.createNamespace(name);
    // No fault is aimed at a probe, and each costs seconds of CPU time.
    var unused =
        sandbox
            .kubelet()
            .holdBack(pod -> pod.getMetadata().getNamespace().equals(name) && isProbe(pod));
    client.resourceList(manifests).inNamespace(name).fieldManager("chaos").serverSideApply();
    return new Applied(name);
  }

  @Override
  public Optional<OperatorProcess> leader() {
    return Optional.of(sandbox.operator());
  }

  private static boolean isProbe(Pod pod) {
    return "probe".equals(pod.getMetadata().getLabels().get("tableferry.io/step"));
  }

  private Resource<GenericKubernetesResource> resource(String kind, String namespace, String name) {
    return client
        .genericKubernetesResources("tableferry.io/v1alpha1", kind)
        .inNamespace(namespace)
        .withName(name);
  }

  private final class Applied implements Run {
    private final String namespace;
    private final Resource<GenericKubernetesResource> migration;

    /** The status is read four times a second, which would slow an emulated API server. */
    private final SharedIndexInformer<GenericKubernetesResource> watched;

    private final List<Process> duplicates = new ArrayList<>();

    Applied(String namespace) {
      this.namespace = namespace;
      migration = resource("TableMigration", namespace, Round.MIGRATION);
      watched = migration.inform();
    }

    @Override
    public boolean finished() {
      for (Process duplicate : duplicates) {
        if (!duplicate.isAlive() && duplicate.exitValue() > EXIT_TRANSIENT_FAILURE) {
          throw new AssertionError("A duplicate pod ended with exit code " + duplicate.exitValue());
        }
      }
      String phase = status().path("phase").asText();
      if (phase.equals("Stalled")) {
        throw new AssertionError("The migration stalled");
      }
      return phase.equals("Succeeded")
          && duplicates.stream().noneMatch(Process::isAlive)
          && workers().isEmpty();
    }

    @Override
    public List<ProcessHandle> workers() {
      return pods().flatMap(pod -> sandbox.kubelet().process(pod).stream()).toList();
    }

    @Override
    public Optional<Process> duplicate(ProcessHandle worker) throws IOException {
      Optional<Pod> pod =
          pods()
              .filter(each -> sandbox.kubelet().process(each).equals(Optional.of(worker)))
              .findFirst();
      Optional<Process> duplicate =
          pod.isEmpty() ? Optional.empty() : sandbox.kubelet().startDuplicate(pod.get());
      duplicate.ifPresent(duplicates::add);
      return duplicate;
    }

    @Override
    public String log() throws IOException {
      return sandbox.kubelet().logs(namespace) + "Status: " + status() + "\n";
    }

    @Override
    public void close() {
      duplicates.forEach(Process::destroyForcibly);
      if (!status().path("phase").asText().equals("Succeeded")) {
        migration.delete();
      }
      watched.close();
      resource("IntegrationRuntime", namespace, "default").delete();
    }

    private Stream<Pod> pods() {
      return sandbox.kubelet().pods(namespace).stream().filter(pod -> !isProbe(pod));
    }

    private JsonNode status() {
      return client
          .getKubernetesSerialization()
          .convertValue(watched.getStore().list(), JsonNode.class)
          .at("/0/status");
    }
  }
}
