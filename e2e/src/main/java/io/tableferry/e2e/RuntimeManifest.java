package io.tableferry.e2e;

import static java.util.stream.Collectors.joining;

import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.Database;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes an IntegrationRuntime named default for local servers, and a Secret per connection. */
public final class RuntimeManifest {
  private record Entry(String type, String url, Map<String, String> secret) {}

  private final Map<String, Entry> connections = new LinkedHashMap<>();
  private final Map<String, Map<String, String>> directories = new LinkedHashMap<>();
  private final Set<String> withDatabaseSnapshots = new HashSet<>();
  private Map<String, ?> worker = Map.of();

  /** Adds the connection, or replaces the one of this name. */
  public RuntimeManifest with(String name, Database database) {
    return with(
        name,
        database.type(),
        database.url(),
        Map.of("username", database.username(), "password", database.password()));
  }

  public RuntimeManifest withNewContainer(String name, Azurite blobs) {
    return with(name, "AzureBlob", blobs.newContainer(), Map.of("accountKey", blobs.accountKey()));
  }

  public RuntimeManifest with(String name, String type, String url, Map<String, String> secret) {
    connections.put(name, new Entry(type, url, secret));
    return this;
  }

  public RuntimeManifest withDirectory(String name, Path folder, @Nullable String claimName) {
    Map<String, String> fields =
        new LinkedHashMap<>(
            Map.of("name", name, "type", "Directory", "url", folder.toUri().toString()));
    if (claimName != null) {
      fields.put("claimName", claimName);
    }
    directories.put(name, fields);
    return this;
  }

  public RuntimeManifest allowDatabaseSnapshots(String connection) {
    withDatabaseSnapshots.add(connection);
    return this;
  }

  public RuntimeManifest withWorker(Map<String, ?> fields) {
    worker = fields;
    return this;
  }

  public String runtime() {
    List<Map<String, ?>> entries = new ArrayList<>(directories.values());
    connections.forEach(
        (name, entry) -> {
          Map<String, Object> fields =
              new HashMap<>(
                  Map.of(
                      "name", name, "type", entry.type(), "url", entry.url(), "secretName", name));
          if (withDatabaseSnapshots.contains(name)) {
            fields.put("databaseSnapshots", true);
          }
          entries.add(fields);
        });
    return document(
        "tableferry.io/v1alpha1",
        "IntegrationRuntime",
        "default",
        "spec",
        Map.of("connections", entries, "worker", worker));
  }

  public String secrets() {
    return connections.entrySet().stream()
        .map(
            entry ->
                document("v1", "Secret", entry.getKey(), "stringData", entry.getValue().secret()))
        .collect(joining());
  }

  public String all() {
    return secrets() + runtime();
  }

  private static String document(
      String apiVersion, String kind, String name, String key, Object body) {
    return new KubernetesSerialization()
        .asYaml(
            Map.of(
                "apiVersion",
                apiVersion,
                "kind",
                kind,
                "metadata",
                Map.of("name", name),
                key,
                body));
  }
}
