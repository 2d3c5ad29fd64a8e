package io.tableferry.testkit.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The etcd, API server and controllers that {@code testkit/control-plane} starts, with Tableferry's
 * CRDs. Nothing here reads the user's own kubeconfig.
 */
public final class Cluster implements AutoCloseable {
  private final Path script;
  private final Path folder;
  private final KubernetesClient client;

  private Cluster(Path script, Path folder) throws IOException {
    this.script = script;
    this.folder = folder;
    JsonNode kubeconfig =
        new KubernetesSerialization()
            .unmarshal(Files.readString(folder.resolve("kubeconfig")), JsonNode.class);
    Config admin =
        new ConfigBuilder(Config.empty())
            .withMasterUrl(kubeconfig.at("/clusters/0/cluster/server").asText())
            .withCaCertFile(folder.resolve("tls.crt").toString())
            .withOauthToken(kubeconfig.at("/users/0/user/token").asText())
            .withRequestTimeout(60_000)
            .build();
    client = new KubernetesClientBuilder().withConfig(admin).build();
  }

  /**
   * Starts a cluster, and first installs its programs if they are missing. A failure has the
   * script's output.
   */
  public static Cluster start(Path projectRoot, Path newFolder) throws IOException {
    Path script = projectRoot.resolve("testkit/control-plane");
    Command.run(
            "",
            List.of(
                script.toString(),
                "start",
                newFolder.toString(),
                String.valueOf(ProcessHandle.current().pid())))
        .orThrow();
    return new Cluster(script, newFolder);
  }

  /** A client with all permissions. */
  public KubernetesClient client() {
    return client;
  }

  /** A kubectl that is configured for this cluster. */
  public Path kubectlProgram() {
    return folder.resolve("kubectl");
  }

  public Command kubectl(String input, String... arguments) {
    return Command.run(
        input,
        Stream.concat(Stream.of(kubectlProgram().toString()), Stream.of(arguments)).toList());
  }

  /** Runs helm against this cluster. */
  public Command helm(List<String> arguments) {
    return Command.run(
        "",
        Stream.concat(Stream.of(folder.resolve("helm").toString()), arguments.stream()).toList());
  }

  String token(String namespace, String serviceAccount) {
    String answer =
        client.raw(
            "/api/v1/namespaces/%s/serviceaccounts/%s/token".formatted(namespace, serviceAccount),
            "POST",
            Map.of("spec", Map.of("expirationSeconds", Duration.ofDays(30).toSeconds())));
    return client
        .getKubernetesSerialization()
        .unmarshal(answer, JsonNode.class)
        .at("/status/token")
        .asText();
  }

  /** A kubeconfig with the rights of one service account. */
  public Path kubeconfigOf(String namespace, String serviceAccount) throws IOException {
    return Files.writeString(
        folder.resolve(serviceAccount + ".kubeconfig"),
        """
        apiVersion: v1
        kind: Config
        current-context: test
        clusters: [{name: test, cluster: {server: "%s", certificate-authority: "%s"}}]
        users: [{name: account, user: {token: "%s"}}]
        contexts: [{name: test, context: {cluster: test, user: account, namespace: "%s"}}]
        """
            .formatted(
                client.getMasterUrl(),
                folder.resolve("tls.crt"),
                token(namespace, serviceAccount),
                namespace));
  }

  @Override
  public void close() {
    client.close();
    Command.run("", List.of(script.toString(), "stop", folder.toString())).orThrow();
  }
}
