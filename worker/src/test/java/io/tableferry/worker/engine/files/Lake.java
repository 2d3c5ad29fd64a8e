package io.tableferry.worker.engine.files;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.api.ConnectionType;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.Database;
import io.tableferry.worker.contract.ConnectionSpecs;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.support.storage.FileStore;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/** A folder or a container, a migration into it, and DuckDB to read what arrives. */
final class Lake {
  private static final Database DUCK = new Database("DuckDB", "jdbc:duckdb:", null, null);

  enum Kind {
    Directory,
    AzureBlob
  }

  final Scenario scenario;
  final Kind kind;
  final String url;

  /** How the migration reaches the store; a test may put a proxy or a SAS here. */
  String route;

  Map<String, String> secret;

  private final Path scratch;
  private final Path root;

  Lake(Kind kind, Path scratch) throws IOException {
    this(kind, Postgres.SERVER, scratch);
  }

  Lake(Kind kind, TestServer source, Path scratch) throws IOException {
    this.kind = kind;
    this.scratch = scratch;
    scenario = new Scenario(source, Postgres.SERVER, scratch);
    root = Files.createTempDirectory(scratch, "the lake");
    url = kind == Kind.Directory ? root.toUri().toString() : Azurite.shared().newContainer() + "/";
    route = url;
    secret =
        kind == Kind.Directory ? Map.of() : Map.of("accountKey", Azurite.shared().accountKey());
  }

  Outcome run(String... tables) throws IOException {
    return cli("run", tables);
  }

  Outcome cli(String command, String... tables) throws IOException {
    return Outcome.ofCli(command, "-f", manifest(tables).toString());
  }

  /** Sets the mode, and a runId that has not been used. */
  void again(String mode) {
    scenario.mode = mode;
    scenario.spec.put("runId", "r" + UUID.randomUUID());
  }

  Path manifest(String... tables) throws IOException {
    Database from = scenario.sourceLogin;
    String text =
        """
        apiVersion: v1
        kind: Secret
        metadata: {name: from}
        stringData: %s
        ---
        apiVersion: v1
        kind: Secret
        metadata: {name: to}
        stringData: %s
        ---
        apiVersion: tableferry.io/v1alpha1
        kind: IntegrationRuntime
        metadata: {name: default}
        spec:
          connections:
          - {name: from, type: %s, url: %s%s}
          - {name: to, type: %s, url: %s%s}
        ---
        apiVersion: tableferry.io/v1alpha1
        kind: TableMigration
        metadata: {name: %s}
        spec:
          source: {connection: from}
          target: {connection: to, schema: s, mode: %s%s}
          tables: %s
        """
                .formatted(
                    Scenario.yaml(Map.of("username", from.username(), "password", from.password())),
                    Scenario.yaml(secret),
                    from.type(),
                    Scenario.yaml(from.url()),
                    from.type().equals("Directory") ? "" : ", secretName: from",
                    kind,
                    Scenario.yaml(route),
                    secret.isEmpty() ? "" : ", secretName: to",
                    scenario.name,
                    scenario.mode,
                    scenario.targetOptions,
                    Stream.of(tables)
                        .map(table -> "{schema: " + scenario.sourceSchema + ", " + table + "}")
                        .toList())
            + scenario.spec.entrySet().stream()
                .map(field -> "  " + field.getKey() + ": " + field.getValue() + "\n")
                .collect(joining());
    return Files.writeString(Files.createTempFile(scratch, "migration", ".yaml"), text);
  }

  FileStore store() {
    return FileStore.open(
        ConnectionSpecs.withSecret("to", ConnectionType.valueOf(kind.name()), url, "to"),
        (name, key) -> Optional.ofNullable(secret.get(key)));
  }

  /** Found without the product. */
  List<String> files(String prefix) throws IOException {
    if (kind == Kind.AzureBlob) {
      return Azurite.shared().blobs(url.substring(0, url.length() - 1)).stream()
          .filter(name -> name.startsWith(prefix))
          .toList();
    }
    try (Stream<Path> all = Files.walk(root)) {
      return all.filter(Files::isRegularFile)
          .map(file -> root.relativize(file).toString())
          .filter(name -> name.startsWith(prefix))
          .sorted()
          .toList();
    }
  }

  byte[] read(String name) throws IOException {
    if (kind == Kind.Directory) {
      return Files.readAllBytes(root.resolve(name));
    }
    try (InputStream blob =
        URI.create(blobUrl(name) + "?" + Azurite.shared().sasToken("r")).toURL().openStream()) {
      return blob.readAllBytes();
    }
  }

  void put(String name, byte[] content) throws IOException {
    if (kind == Kind.AzureBlob) {
      Azurite.shared().put(blobUrl(name), content);
    } else {
      Files.createDirectories(root.resolve(name).getParent());
      Files.write(root.resolve(name), content);
    }
  }

  /** A file that DuckDB writes. */
  void putQuery(String name, String query) throws IOException {
    Path file = scratch.resolve(UUID.randomUUID() + ".parquet");
    DUCK.execute("COPY (" + query + ") TO '" + file + "'");
    put(name, Files.readAllBytes(file));
  }

  void delete(String name) throws IOException {
    if (kind == Kind.AzureBlob) {
      Azurite.shared().delete(blobUrl(name));
    } else {
      Files.delete(root.resolve(name));
    }
  }

  private String blobUrl(String name) {
    return url + com.google.common.net.UrlEscapers.urlFragmentEscaper().escape(name);
  }

  /** In the query, {@code FILES} stands for the table's. Values are joined by |. */
  List<String> query(String table, String sql) throws IOException {
    String folder = "s/" + table + "/";
    Path local = root.resolve(folder);
    if (kind == Kind.AzureBlob) {
      local = Files.createTempDirectory(scratch, "download");
      for (String name : files(folder)) {
        Files.write(local.resolve(name.substring(folder.length())), read(name));
      }
    }
    return DUCK.query(sql.replace("FILES", "'" + local + "/*.parquet'")).stream()
        .map(row -> row.stream().map(String::valueOf).collect(joining("|")))
        .toList();
  }

  List<String> rows(String table) throws IOException {
    return query(table, "SELECT * FROM FILES ORDER BY ALL");
  }

  void assertNothingLeft() throws IOException {
    assertThat(files(""))
        .allMatch(
            name ->
                name.matches(
                    "s/[^/]+/part-[^/]+\\.parquet|_tableferry/(format|tables|runs|plans|rejects)/.*\\.json"));
  }
}
