package io.tableferry.worker.engine.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.testkit.Azurite;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;

/** A scenario whose source is a folder, or a container on Azurite. */
public final class FileScenario {
  public final Scenario it;
  public final Path folder;
  private String container;

  public FileScenario(TestServer target, Path scratch) throws IOException {
    it = new Scenario(Postgres.SERVER, target, scratch);
    folder = Files.createDirectory(scratch.resolve("files"));
  }

  public FileScenario inBlobStorage() {
    container = Azurite.shared().newContainer();
    return this;
  }

  public void put(String name, String text) throws IOException {
    put(name, text.getBytes(UTF_8));
  }

  public void put(String name, byte[] content) throws IOException {
    if (container != null) {
      Azurite.shared().put(container + "/" + name, content);
      return;
    }
    Files.createDirectories(folder.resolve(name).getParent());
    Files.write(folder.resolve(name), content);
  }

  /** Has DuckDB write a query's rows. Each option follows a comma. */
  public void putParquet(String name, String query, String options) throws Exception {
    put(name, parquet(folder.getParent(), query, options));
  }

  public static byte[] parquet(Path scratch, String query, String options) throws Exception {
    Path file = Files.createTempFile(scratch, "duck", ".parquet");
    try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
        Statement statement = duck.createStatement()) {
      statement.execute("COPY (%s) TO '%s' (FORMAT parquet%s)".formatted(query, file, options));
    }
    return Files.readAllBytes(file);
  }

  public Outcome run(String... tables) throws IOException {
    return cli("run", tables);
  }

  public Outcome cli(String command, String... tables) throws IOException {
    Path manifest = it.manifest(tables);
    String connection =
        container == null
            ? "{name: files, type: Directory, url: %s}"
                .formatted(Scenario.yaml(folder.toUri().toString()))
            : "{name: files, type: AzureBlob, url: %s, secretName: files}"
                .formatted(Scenario.yaml(container));
    String secret =
        container == null
            ? ""
            : "\n---\napiVersion: v1\nkind: Secret\nmetadata: {name: files}\nstringData: {accountKey: %s}"
                .formatted(Scenario.yaml(Azurite.shared().accountKey()));
    Files.writeString(
        manifest,
        Files.readString(manifest)
                .replace("{connection: from}", "{connection: files}")
                // A Directory has no Secret.
                .replaceAll("(type: Directory, url: [^,]*), secretName: to", "$1")
                .replace("connections: [", "connections: [" + connection + ", ")
            + secret);
    return Outcome.ofCli(command, "-f", manifest.toString());
  }
}
