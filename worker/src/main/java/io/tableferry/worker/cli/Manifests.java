package io.tableferry.worker.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.io.BaseEncoding;
import com.google.common.io.MoreFiles;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.api.WorkerSpec;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.spi.Secrets;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.Node;

/** The resources in the manifest files, validated as the API server would validate them. */
final class Manifests {
  private static final String API_VERSION = "tableferry.io/v1alpha1";
  private static final Set<String> EXTENSIONS = Set.of("yaml", "yml", "json");
  private static final Pattern OBJECT_NAME =
      Pattern.compile("[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?");

  private static final int MAX_ERRORS = 100;
  private static final int MAX_ERROR_LENGTH = 3000;

  private final String defaultNamespace;
  private final Set<String> errors = new LinkedHashSet<>();
  private final Map<Key, TableMigrationSpec> migrations = new LinkedHashMap<>();
  private final Map<Key, IntegrationRuntimeSpec> runtimes = new HashMap<>();
  private final Map<Key, Map<String, String>> secrets = new HashMap<>();

  private record Key(String namespace, String name) {}

  private Manifests(String defaultNamespace) {
    this.defaultNamespace = defaultNamespace;
  }

  /** Reads the files. If they have mistakes, the exception has one line for each. */
  static Manifests read(List<Path> paths, String defaultNamespace) {
    Manifests manifests = new Manifests(defaultNamespace);
    paths.stream().distinct().forEach(manifests::readPath);
    return manifests.checked();
  }

  /** Reads manifests that are not in a file yet. */
  static Manifests of(String name, String text) {
    Manifests manifests = new Manifests("default");
    try {
      manifests.readDocuments(name, new ByteArrayInputStream(text.getBytes(UTF_8)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return manifests.checked();
  }

  private Manifests checked() {
    if (!errors.isEmpty()) {
      throw invalid(
          errors.stream()
              .limit(MAX_ERRORS)
              .map(error -> Ascii.truncate(error, MAX_ERROR_LENGTH, "..."))
              .collect(joining("\n")));
    }
    return this;
  }

  /**
   * The migrations in file order. Fails without a runtime, or a Secret that is more than a login.
   */
  List<Migration> migrations(@Nullable String runId) {
    if (migrations.isEmpty()) {
      throw invalid("The files hold no TableMigration. Add the file that has it with -f.");
    }
    List<Migration> resolved = new ArrayList<>();
    migrations.forEach(
        (key, spec) -> {
          IntegrationRuntimeSpec runtime =
              require(runtimes, "IntegrationRuntime", spec.runtime(), key);
          Migration migration =
              Migration.resolve(
                  key.namespace(),
                  key.name(),
                  runId == null ? spec : spec.withRunId(runId),
                  runtime);
          migration.connections().stream()
              .filter(connection -> !Logins.appliesTo(connection))
              .flatMap(connection -> Stream.ofNullable(connection.secretName()))
              .forEach(secret -> require(secrets, "Secret", secret, key));
          resolved.add(migration);
        });
    return resolved;
  }

  /** Whether the migration's runtime sets worker.debug. */
  boolean asksForDebug(Migration migration) {
    Key key = new Key(migration.namespace(), migration.name());
    WorkerSpec worker =
        require(runtimes, "IntegrationRuntime", migration.spec().runtime(), key).worker();
    return worker != null && worker.logsStatements();
  }

  Secrets secrets(String namespace) {
    return (name, key) ->
        Optional.ofNullable(secrets.getOrDefault(new Key(namespace, name), Map.of()).get(key));
  }

  private static <T> T require(Map<Key, T> resources, String kind, String name, Key migration) {
    T found = resources.get(new Key(migration.namespace(), name));
    if (found == null) {
      String others =
          resources.keySet().stream()
              .map(key -> key.namespace() + "/" + key.name())
              .sorted()
              .collect(joining(", "));
      throw invalid(
          "TableMigration %s needs %s %s in namespace %s. Add the file that has it with -f%s."
              .formatted(
                  migration.name(),
                  kind,
                  name,
                  migration.namespace(),
                  others.isEmpty() ? "" : ", or name one that is there: " + others));
    }
    return found;
  }

  private void readPath(Path path) {
    try {
      if (path.toString().equals("-")) {
        readDocuments("standard input", System.in);
      } else if (Files.isDirectory(path)) {
        MoreFiles.listFiles(path).stream()
            .filter(file -> EXTENSIONS.contains(MoreFiles.getFileExtension(file)))
            .sorted()
            .forEach(this::readPath);
      } else {
        try (InputStream in = Files.newInputStream(path)) {
          readDocuments(path.toString(), in);
        }
      }
    } catch (IOException e) {
      errors.add(
          path
              + (e instanceof NoSuchFileException ? ": no such file." : ": cannot be read.")
              + " Check the path and its permissions.");
    }
  }

  private void readDocuments(String file, InputStream in) throws IOException {
    try {
      for (Node document : YamlFile.documents(in)) {
        readResource(YamlValue.root(document, file, errors));
      }
    } catch (MigrationException e) {
      errors.add(file + ": " + e.getMessage());
    } catch (MarkedYAMLException e) {
      // The exception's full message quotes the line, which may contain a password.
      String problem =
          e.getProblem().replaceFirst("(?s)(?<=undefined alias|character found) .*", "");
      errors.add(
          "%s:%d: not valid YAML: %s."
              .formatted(
                  file,
                  e.getProblemMark().getLine() + 1,
                  problem.contains("character '`'")
                      ? "a value starts with `. Remove Markdown's ``` lines, or put the value in quotes"
                      : problem
                          + ". Look there and just above for wrong indentation, tabs or non-breaking spaces, and put odd values in quotes"));
    } catch (YAMLException e) {
      errors.add(
          file
              + (e.getCause() instanceof CharacterCodingException
                  ? ": is not UTF-8 text. Save it as UTF-8."
                  : ": not valid YAML: " + e.getMessage()));
    }
  }

  private void readResource(YamlValue resource) {
    if (resource.absent() || !resource.expectMapping()) {
      return;
    }
    YamlValue kind = resource.field("kind");
    YamlValue apiVersion = resource.field("apiVersion");
    switch (kind.requiredText()) {
      case "TableMigration" -> readSpec(resource, TableMigrationSpec.class, migrations);
      case "IntegrationRuntime" -> readSpec(resource, IntegrationRuntimeSpec.class, runtimes);
      case "Secret" -> add(resource, secrets, secretValues(resource));
      case "List" -> resource.field("items").items().forEach(this::readResource);
      case "" -> {}
      default -> {
        // Other kinds, such as a Namespace, are ignored: they may be in the same folder.
        if (apiVersion.requiredText().startsWith("tableferry.io/")
            && !kind.requiredText().equals("MigrationRun")) {
          kind.reject("must be TableMigration or IntegrationRuntime");
        }
      }
    }
  }

  private <T extends Record> void readSpec(YamlValue resource, Class<T> type, Map<Key, T> into) {
    resource.allowOnly(List.of("apiVersion", "kind", "metadata", "spec", "status"));
    if (!resource.field("apiVersion").text().orElse("").equals(API_VERSION)) {
      resource.field("apiVersion").reject("must be " + API_VERSION);
    }
    SpecBinder.bind(resource.field("spec"), type).ifPresent(spec -> add(resource, into, spec));
  }

  private static Map<String, String> secretValues(YamlValue secret) {
    secret.allowOnly(
        List.of("apiVersion", "kind", "metadata", "type", "immutable", "data", "stringData"));
    Map<String, String> values = new HashMap<>();
    secret
        .field("data")
        .fields()
        .forEach(
            (key, value) -> {
              String encoded = value.text().orElse("").replaceAll("\\s", "");
              if (BaseEncoding.base64().canDecode(encoded)) {
                values.put(key, new String(BaseEncoding.base64().decode(encoded), UTF_8));
              } else {
                value.reject("is not Base64. Put plain text under stringData");
              }
            });
    secret
        .field("stringData")
        .fields()
        .forEach((key, value) -> values.put(key, value.text().orElse("")));
    return values;
  }

  private <T> void add(YamlValue resource, Map<Key, T> into, T value) {
    YamlValue metadata = resource.field("metadata");
    metadata.allowOnly(
        List.of(
            "name",
            "namespace",
            "labels",
            "annotations",
            "uid",
            "generation",
            "resourceVersion",
            "creationTimestamp",
            "managedFields",
            "ownerReferences",
            "finalizers"));
    YamlValue name = metadata.field("name");
    Key key =
        new Key(metadata.field("namespace").text().orElse(defaultNamespace), name.requiredText());
    if (!key.name().isEmpty() && !OBJECT_NAME.matcher(key.name()).matches()) {
      name.reject("may have only lower-case letters, digits, - and ., at most 253 of them");
    }
    T earlier = into.putIfAbsent(key, value);
    if (earlier != null && !earlier.equals(value)) {
      name.reject(
          "is also the name of an earlier, different "
              + resource.field("kind").requiredText()
              + ". Keep one of them");
    }
  }

  static MigrationException invalid(String message) {
    return new MigrationException(Reason.InvalidSpec, message);
  }
}
