package io.tableferry.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.tableferry.testkit.Database;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A migration of tables in schema bench, as the packaged command runs it.
 *
 * @param tables one entry's fields in flow YAML, without the schema
 * @param settings further fields of the spec, each after a comma
 */
record Manifest(Connection source, Connection target, String tables, String settings) {
  static final String LEDGER = "bench_ledger";
  static final Path ROOT = Path.of(System.getProperty("tableferry.root"));
  static final String COMMAND = ROOT.resolve("target/dist/bin/tableferry").toString();
  static final ObjectMapper JSON = new ObjectMapper();

  /** The Secret is empty for a connection that has none. */
  record Connection(String type, String url, Map<String, String> secret) {
    static Connection to(Database database) {
      return new Connection(
          database.type(),
          database.url(),
          Map.of("username", database.username(), "password", database.password()));
    }

    Map<String, String> spec(String name) {
      Map<String, String> fields = new TreeMap<>(Map.of("name", name, "type", type, "url", url));
      if (!secret.isEmpty()) {
        fields.put("secretName", name);
      }
      return fields;
    }
  }

  Program run(Path folder) throws IOException {
    return run(folder, "");
  }

  /** With further fields of spec.target, each after a comma. */
  Program run(Path folder, String targetSettings) throws IOException {
    return command("run", folder, targetSettings);
  }

  Program command(String verb, Path folder, String targetSettings) throws IOException {
    String text =
        """
        {apiVersion: v1, kind: Secret, metadata: {name: from}, stringData: %s}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: to}, stringData: %s}
        ---
        {apiVersion: tableferry.io/v1alpha1, kind: IntegrationRuntime, metadata: {name: default}, spec: {connections: %s}}
        ---
        {apiVersion: tableferry.io/v1alpha1, kind: TableMigration, metadata: {name: bench},
         spec: {source: {connection: from}, target: {connection: to, ledgerSchema: %s%s}, tables: [{schema: bench, %s}]%s}}
        """
            .formatted(
                JSON.valueToTree(source.secret()),
                JSON.valueToTree(target.secret()),
                JSON.valueToTree(List.of(source.spec("from"), target.spec("to"))),
                LEDGER,
                targetSettings,
                tables,
                settings);
    Path file = Files.writeString(Files.createTempFile(folder, "migration", ".yaml"), text);
    return new Program(List.of(COMMAND, verb, "-f", file.toString()), Map.of());
  }
}
