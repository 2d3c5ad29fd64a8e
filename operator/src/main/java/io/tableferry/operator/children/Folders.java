package io.tableferry.operator.children;

import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.ConnectionType.Trait;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The volumes behind a migration's Directory connections, each mounted at the path of its url. */
public final class Folders {
  /** Paths that a worker needs. A volume mounted at or above one of them would hide it. */
  private static final List<Path> NEEDED =
      Stream.of(
              WorkerPod.TASK_FOLDER,
              WorkerPod.SECRETS_FOLDER,
              WorkerPod.JARS_FOLDER,
              WorkerPod.CA_FOLDER,
              WorkerPod.KERBEROS_FOLDER,
              WorkerPod.ACCOUNT_FOLDER,
              WorkerPod.OUTCOME_FILE,
              WorkerPod.TMP_FOLDER)
          .map(Path::of)
          .toList();

  private record Mount(String claim, boolean readOnly) {}

  private final Map<Path, Mount> mounts = new TreeMap<>();

  private Folders() {}

  /** Throws if a Directory cannot be given a volume. */
  public static Folders of(Migration migration) {
    Folders folders = new Folders();
    folders.add(migration.source(), true);
    folders.add(migration.target(), false);
    return folders;
  }

  /** The read-only volume of one connection, if it is a Directory. */
  static Folders toRead(ConnectionSpec connection) {
    Folders folders = new Folders();
    folders.add(connection, true);
    return folders;
  }

  private void add(ConnectionSpec connection, boolean readOnly) {
    if (!connection.type().has(Trait.Mounted)) {
      return;
    }
    String claim = connection.claimName();
    if (claim == null) {
      throw refusal(
          connection,
          "Connection %s (Directory) has no claimName, so its files would be lost with each pod. Set claimName to a PersistentVolumeClaim in this namespace.");
    }
    Path path = pathOf(connection);
    if (NEEDED.stream().anyMatch(needed -> needed.startsWith(path))) {
      throw refusal(
          connection,
          "Connection %s (Directory) cannot be mounted at the path of %s, which workers need for themselves. Give it a url such as file:///data.");
    }
    // One volume must have one path: workers tell target files from source files by path.
    if (mounts.entrySet().stream()
        .anyMatch(
            mount -> mount.getValue().claim().equals(claim) && !mount.getKey().equals(path))) {
      throw refusal(
          connection,
          "Connection %s (Directory) has the source's claimName, but another path. Both would show the root of that volume, so give them the same url.");
    }
    Mount other = mounts.put(path, new Mount(claim, readOnly));
    if (other != null && !other.claim().equals(claim)) {
      throw refusal(
          connection,
          "Connection %s (Directory) has the same path as the source, but another claimName. Give one of them another url.");
    }
  }

  private static Path pathOf(ConnectionSpec connection) {
    try {
      return Path.of(URI.create(connection.url())).normalize();
    } catch (IllegalArgumentException e) {
      throw refusal(
          connection,
          "Connection %s (Directory) has a url that names no folder. Write it like file:///data/exports, with %%20 for a space.");
    }
  }

  private static MigrationException refusal(ConnectionSpec connection, String message) {
    return new MigrationException(
        Reason.InvalidSpec, message.formatted(connection.name(), connection.url()));
  }

  void mountIn(PodSpecBuilder pod, ContainerBuilder container) {
    int number = 0;
    for (Map.Entry<Path, Mount> entry : mounts.entrySet()) {
      String name = "folder-" + number++;
      Mount mount = entry.getValue();
      pod.addNewVolume()
          .withName(name)
          .withNewPersistentVolumeClaim(mount.claim(), mount.readOnly())
          .endVolume();
      container
          .addNewVolumeMount()
          .withName(name)
          .withMountPath(entry.getKey().toString())
          .withReadOnly(mount.readOnly())
          .endVolumeMount();
    }
  }
}
