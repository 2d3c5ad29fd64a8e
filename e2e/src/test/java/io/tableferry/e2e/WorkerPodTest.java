package io.tableferry.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.tableferry.testkit.Certificates;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The fields of spec.worker, as a real API server takes them in a restricted namespace. */
class WorkerPodTest extends ClusterCase {
  @Test
  void aBadSettingIsNamedAndAWorkerWithEveryExtraRuns() throws Exception {
    namespace.runNoProbes();
    namespace.apply(
        runtime.withWorker(Map.of("resources", Map.of("limits", Map.of("memory", "lots")))).all());
    namespace.migrate(PEOPLE);
    assertThat(message(namespace.awaitReason("Refused"))).contains("quantities");

    namespace.apply(runtime.withWorker(Map.of("image", "no-such-image")).runtime());
    assertThat(message(namespace.awaitReason("PodCannotStart"))).contains("no-such-image");

    namespace.apply(
        """
        apiVersion: v1
        kind: Secret
        metadata: {name: variables}
        stringData: {TABLEFERRY_JAVA_OPTS: "-XshowSettings:properties -Xss1m"}
        ---
        apiVersion: v1
        kind: Secret
        metadata: {name: licence}
        stringData: {licence.jar: stands-for-a-jar}
        """);
    namespace
        .client
        .resource(
            new ConfigMapBuilder()
                .withNewMetadata()
                .withNamespace(namespace.name)
                .withName("files")
                .endMetadata()
                .addToData("ca.crt", Certificates.shared().pem())
                .addToData("krb5.conf", "[libdefaults]")
                .build())
        .create();
    namespace.apply(
        runtime
            .withWorker(
                Map.ofEntries(
                    Map.entry("image", Sandbox.WORKER_IMAGE),
                    Map.entry("serviceAccountName", "loader"),
                    Map.entry(
                        "resources",
                        Map.of("requests", Map.of("cpu", 1), "limits", Map.of("memory", "1Gi"))),
                    Map.entry("imagePullPolicy", "IfNotPresent"),
                    Map.entry("imagePullSecrets", List.of(Map.of("name", "pull"))),
                    Map.entry("nodeSelector", Map.of("kubernetes.io/os", "linux")),
                    Map.entry("tolerations", List.of(Map.of("key", "spot", "operator", "Exists"))),
                    Map.entry("podLabels", Map.of("team", "data")),
                    Map.entry("podAnnotations", Map.of("mesh", "off")),
                    Map.entry("fsGroup", 2000),
                    Map.entry(
                        "env", List.of(Map.of("name", "TABLEFERRY_LOG_FORMAT", "value", "json"))),
                    Map.entry("envSecretName", "variables"),
                    Map.entry("jars", Map.of("secretName", "licence")),
                    Map.entry("caBundle", Map.of("configMapName", "files")),
                    Map.entry("kerberosConfig", Map.of("configMapName", "files"))))
            .runtime());
    assertThat(message(namespace.awaitReason("Refused"))).contains("loader");

    namespace.apply(
        Files.readString(Sandbox.WORKER_ACCOUNT).replace("tableferry-worker", "loader"));
    namespace.awaitReason("Succeeded");
    assertPeopleArrived(target);
    assertThat(namespace.pods("copy"))
        .singleElement()
        .satisfies(
            pod -> {
              assertThat(pod.getSpec().getServiceAccountName()).isEqualTo("loader");
              assertThat(pod.getSpec().getContainers().get(0).getResources().getRequests())
                  .containsEntry("cpu", new Quantity("1"));
              assertThat(pod.getSpec().getContainers().get(0).getResources().getLimits())
                  .containsEntry("memory", new Quantity("1Gi"));
            });
    assertThat(namespace.sandbox.kubelet().logs(namespace.name))
        .contains("jars/secret/licence.jar", "\"message\":\"Done\"");
    String reserved =
        runtime
            .withWorker(
                Map.of("env", List.of(Map.of("name", "JOB_COMPLETION_INDEX", "value", "0"))))
            .runtime();
    assertThat(namespace.kubectl(reserved, "apply", "-f", "-").toString())
        .contains("the operator sets JOB_COMPLETION_INDEX");
  }
}
