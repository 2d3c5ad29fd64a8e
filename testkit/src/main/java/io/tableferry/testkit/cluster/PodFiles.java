package io.tableferry.testkit.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Maps;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvFromSource;
import io.fabric8.kubernetes.api.model.ObjectFieldSelector;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.VolumeProjection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A pod's file system: a folder that holds its volumes at their mount paths. A process cannot be
 * given its own root without privileges, so paths in its arguments and environment are rewritten.
 */
final class PodFiles {
  /** Its message is that of a real kubelet's FailedMount event. */
  static final class MissingSource extends Exception {
    MissingSource(Volume volume, String kind, String name) {
      super(
          "MountVolume.SetUp failed for volume \"%s\" : %s \"%s\" not found"
              .formatted(volume.getName(), kind, name));
    }
  }

  private final Cluster cluster;
  private final Pod pod;
  private final Container container;
  private final Path root;

  PodFiles(Cluster cluster, Pod pod, Path root) {
    this.cluster = cluster;
    this.pod = pod;
    this.root = root;
    container = pod.getSpec().getContainers().get(0);
  }

  void mount() throws IOException, MissingSource {
    Map<String, Map<String, byte[]>> contents = new HashMap<>();
    for (Volume volume : pod.getSpec().getVolumes()) {
      if (volume.getPersistentVolumeClaim() == null) {
        contents.put(volume.getName(), contentOf(volume));
      } else {
        mountClaim(volume);
        contents.put(volume.getName(), Map.of());
      }
    }
    for (VolumeMount mount : container.getVolumeMounts()) {
      Path folder = Files.createDirectories(onHost(mount.getMountPath()));
      for (Map.Entry<String, byte[]> file :
          requireNonNull(contents.get(mount.getName())).entrySet()) {
        Files.write(folder.resolve(file.getKey()), file.getValue());
      }
    }
    Files.createDirectories(terminationMessageFile().getParent());
    Files.writeString(terminationMessageFile(), "");
  }

  /**
   * A claim's mount path can appear inside files, where it cannot be rewritten. The mount path
   * itself therefore becomes a link to the claim's folder, and must be below the folder for
   * temporary files. Read-only is not enforced.
   */
  private void mountClaim(Volume volume) throws IOException, MissingSource {
    String namespace = pod.getMetadata().getNamespace();
    String claim = volume.getPersistentVolumeClaim().getClaimName();
    if (cluster.client().persistentVolumeClaims().inNamespace(namespace).withName(claim).get()
        == null) {
      throw new MissingSource(volume, "persistentvolumeclaim", claim);
    }
    Path folder =
        Files.createDirectories(
            requireNonNull(root.getParent()).resolveSibling("claim_" + namespace + "_" + claim));
    for (VolumeMount mount : container.getVolumeMounts()) {
      // The operator names its own folders in variables, which are rewritten.
      Path link =
          mount.getMountPath().startsWith("/etc/")
              ? onHost(mount.getMountPath())
              : Path.of(mount.getMountPath());
      if (mount.getName().equals(volume.getName()) && !Files.isSymbolicLink(link)) {
        if (link.startsWith(root)) {
          Files.createDirectories(link.getParent());
        } else if (!link.startsWith(System.getProperty("java.io.tmpdir"))) {
          throw new UnsupportedOperationException(
              "The test kubelet cannot mount a claim at " + link);
        }
        Files.createSymbolicLink(link, folder);
      }
    }
  }

  /**
   * Translates a path in, at or above a mount to its path on this machine. Any other text is
   * unescaped, as a kubelet does.
   */
  String rewrite(String value) {
    boolean mounted =
        value.startsWith("/")
            && container.getVolumeMounts().stream()
                .map(mount -> Path.of(mount.getMountPath()))
                .anyMatch(mount -> mount.startsWith(value) || Path.of(value).startsWith(mount));
    return mounted || value.equals(container.getTerminationMessagePath())
        ? onHost(value).toString()
        : value.replace("$$", "$");
  }

  /** Like a kubelet, this keeps only the last 4,096 bytes. */
  String terminationMessage() throws IOException {
    byte[] bytes = Files.readAllBytes(terminationMessageFile());
    int length = Math.min(bytes.length, 4096);
    return new String(bytes, bytes.length - length, length, UTF_8);
  }

  /** The variables that a container takes from Secrets. */
  Map<String, String> variablesFrom(List<EnvFromSource> sources) {
    Map<String, String> variables = new HashMap<>();
    for (EnvFromSource source : sources) {
      cluster
          .client()
          .secrets()
          .inNamespace(pod.getMetadata().getNamespace())
          .withName(source.getSecretRef().getName())
          .require()
          .getData()
          .forEach(
              (name, value) ->
                  variables.put(name, new String(Base64.getDecoder().decode(value), UTF_8)));
    }
    return variables;
  }

  /** A value of the downward API. */
  String field(ObjectFieldSelector selector) {
    String pointer =
        "/"
            + selector
                .getFieldPath()
                .replace("/", "~1")
                .replaceFirst("\\.", "/")
                .replace("['", "/")
                .replace("']", "");
    return cluster
        .client()
        .getKubernetesSerialization()
        .convertValue(pod, JsonNode.class)
        .at(pointer)
        .asText();
  }

  private Path terminationMessageFile() {
    return onHost(container.getTerminationMessagePath());
  }

  private Path onHost(String path) {
    return root.resolve(path.substring(1));
  }

  private Map<String, byte[]> contentOf(Volume volume) throws MissingSource {
    String namespace = pod.getMetadata().getNamespace();
    Map<String, byte[]> files = new HashMap<>();
    if (volume.getSecret() != null) {
      String name = volume.getSecret().getSecretName();
      Secret secret = cluster.client().secrets().inNamespace(namespace).withName(name).get();
      if (secret == null) {
        throw new MissingSource(volume, "secret", name);
      }
      secret.getData().forEach((key, value) -> files.put(key, Base64.getDecoder().decode(value)));
    } else if (volume.getConfigMap() != null) {
      files.putAll(configMap(volume, volume.getConfigMap().getName()));
    } else if (volume.getProjected() != null) {
      for (VolumeProjection source : volume.getProjected().getSources()) {
        if (source.getServiceAccountToken() != null) {
          files.put(
              source.getServiceAccountToken().getPath(),
              cluster.token(namespace, pod.getSpec().getServiceAccountName()).getBytes(UTF_8));
        } else if (source.getConfigMap() != null) {
          files.putAll(configMap(volume, source.getConfigMap().getName()));
        } else {
          source
              .getDownwardAPI()
              .getItems()
              .forEach(
                  item -> files.put(item.getPath(), field(item.getFieldRef()).getBytes(UTF_8)));
        }
      }
    } else if (volume.getEmptyDir() == null) {
      throw new UnsupportedOperationException("The test kubelet cannot mount " + volume);
    }
    return files;
  }

  private Map<String, byte[]> configMap(Volume volume, String name) throws MissingSource {
    ConfigMap map =
        cluster
            .client()
            .configMaps()
            .inNamespace(pod.getMetadata().getNamespace())
            .withName(name)
            .get();
    if (map == null) {
      throw new MissingSource(volume, "configmap", name);
    }
    return Maps.transformValues(map.getData(), value -> value.getBytes(UTF_8));
  }
}
