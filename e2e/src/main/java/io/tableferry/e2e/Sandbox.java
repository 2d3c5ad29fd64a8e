package io.tableferry.e2e;

import com.google.common.io.Closer;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.tableferry.testkit.cluster.Cluster;
import io.tableferry.testkit.cluster.TestImage;
import io.tableferry.testkit.cluster.TestKubelet;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A control plane, the test kubelet, and the operator as helm installs it, all on loopback. */
public final class Sandbox implements AutoCloseable {
  public static final Path ROOT =
      Path.of(System.getProperty("tableferry.root", ".")).toAbsolutePath().normalize();
  public static final Path DIST = ROOT.resolve("target/dist");
  public static final Path CHART = ROOT.resolve("charts/tableferry");

  /** The chart's account for workers, as a manifest for any namespace. */
  public static final Path WORKER_ACCOUNT = ROOT.resolve("deploy/worker.yaml");

  public static final String OPERATOR_NAMESPACE = "tableferry-system";
  public static final String REGISTRY = "sandbox.invalid";
  public static final String TAG = "test";
  public static final String WORKER_IMAGE = REGISTRY + "/tableferry-worker:" + TAG;

  private final Path folder;
  private final TestImage workerImage;
  private final Closer running;
  private final Cluster cluster;
  private final TestKubelet kubelet;
  private volatile OperatorProcess operator;
  private int rollouts;

  private Sandbox(Path folder, TestImage workerImage, Closer running) throws IOException {
    this.folder = folder;
    this.workerImage = workerImage;
    this.running = running;
    cluster = Cluster.start(ROOT, folder.resolve("cluster"));
    running.register(cluster::close);
    restrict(OPERATOR_NAMESPACE);
    restrict("default");
    // The cluster has the CRDs already, as it would if a user had applied them by hand.
    installChart("--take-ownership", "--force-conflicts");
    kubelet = new TestKubelet(cluster, folder.resolve("pods"), Map.of(WORKER_IMAGE, workerImage));
    running.register(kubelet::close);
    operator = newOperator("operator-0");
    operator.start();
  }

  /** The folder receives the cluster's state, the operator's log, and each pod's files and log. */
  public static Sandbox start(Path folder) throws IOException {
    return start(folder, new TestImage(DIST.resolve("bin"), Map.of()));
  }

  /** Starts a sandbox whose workers run from this image. */
  static Sandbox start(Path folder, TestImage workerImage) throws IOException {
    Closer running = Closer.create();
    try {
      return new Sandbox(Files.createDirectories(folder), workerImage, running);
    } catch (IOException | RuntimeException e) {
      running.close();
      throw e;
    }
  }

  public Cluster cluster() {
    return cluster;
  }

  TestImage workerImage() {
    return workerImage;
  }

  public TestKubelet kubelet() {
    return kubelet;
  }

  public OperatorProcess operator() {
    return operator;
  }

  /** Makes a namespace at the Pod Security level "restricted", in which migrations can run. */
  public void createNamespace(String name) {
    restrict(name);
    try {
      cluster.client().resourceList(Files.readString(WORKER_ACCOUNT)).inNamespace(name).create();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Installs or upgrades the release. By default the operator watches all namespaces. */
  public void installChart(String... options) {
    List<String> arguments =
        new ArrayList<>(List.of("upgrade", "--install", "tableferry", CHART.toString()));
    arguments.addAll(List.of("--namespace", OPERATOR_NAMESPACE));
    arguments.addAll(List.of("--set", "image.registry=" + REGISTRY + ",image.tag=" + TAG));
    arguments.addAll(List.of("--set", "allNamespaces=true,namespaces={default}"));
    arguments.addAll(List.of(options));
    cluster.helm(arguments).orThrow();
  }

  /**
   * Replaces the operator as the Deployment controller would: stops the old replica once a new one
   * is ready.
   */
  public void rollOut() throws IOException {
    OperatorProcess old = operator;
    rollouts++;
    operator = newOperator("operator-" + rollouts);
    operator.start();
    old.stop();
  }

  /** A replica of the release's Deployment, not yet started. Its pod has to pass admission. */
  public OperatorProcess newOperator(String podName) throws IOException {
    PodTemplateSpec template =
        cluster
            .client()
            .apps()
            .deployments()
            .inNamespace(OPERATOR_NAMESPACE)
            .withName("tableferry-operator")
            .require()
            .getSpec()
            .getTemplate();
    Pod pod =
        new PodBuilder()
            .withNewMetadataLike(template.getMetadata())
            .withName(podName)
            .withNamespace(OPERATOR_NAMESPACE)
            .endMetadata()
            .withSpec(template.getSpec())
            .build();
    cluster.client().resource(pod).dryRun().create();
    OperatorProcess replica =
        new OperatorProcess(
            pod,
            cluster.kubeconfigOf(OPERATOR_NAMESPACE, pod.getSpec().getServiceAccountName()),
            folder.resolve("operator.log"));
    running.register(replica::kill);
    return replica;
  }

  private void restrict(String namespace) {
    cluster
        .client()
        .resource(
            new NamespaceBuilder()
                .withNewMetadata()
                .withName(namespace)
                .addToLabels("pod-security.kubernetes.io/enforce", "restricted")
                .endMetadata()
                .build())
        .serverSideApply();
  }

  @Override
  public void close() {
    try {
      running.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
