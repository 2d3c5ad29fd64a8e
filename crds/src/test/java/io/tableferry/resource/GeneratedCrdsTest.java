package io.tableferry.resource;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.crdv2.generator.CRDGenerator;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.api.model.apiextensions.v1.JSONSchemaProps;
import io.fabric8.kubernetes.api.model.apiextensions.v1.ValidationRuleBuilder;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.tableferry.api.ConnectionRules;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.ConnectionType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Checks the committed CRDs against the classes. {@code ./dev crds} rewrites them instead. */
class GeneratedCrdsTest {
  private static final Path ROOT = Path.of(System.getProperty("tableferry.root"));
  private static final Path FOLDER = ROOT.resolve("crds/generated");
  private static final KubernetesSerialization YAML = new KubernetesSerialization();

  @TempDir Path scratch;

  static Stream<Class<? extends HasMetadata>> kinds() {
    return Stream.of(TableMigration.class, IntegrationRuntime.class, MigrationRun.class);
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void committedFileIsCurrent(Class<? extends HasMetadata> kind) throws IOException {
    Path file = FOLDER.resolve(HasMetadata.getPlural(kind) + ".yaml");
    String generated =
        "# Generated from "
            + kind.getSimpleName()
            + ".java by ./dev crds.\n"
            + YAML.asYaml(generate(kind));
    assertCurrent(file, generated);
  }

  /** It leaves out MigrationRun, which only the operator writes. */
  @Test
  void theFieldReferenceIsCurrent() throws IOException {
    assertCurrent(
        ROOT.resolve("docs/reference/fields.md"),
        FieldReference.of(
            List.of(generate(TableMigration.class), generate(IntegrationRuntime.class))));
  }

  private static void assertCurrent(Path file, String generated) throws IOException {
    if (Boolean.getBoolean("tableferry.writeCrds")) {
      Files.writeString(file, generated);
    }
    assertThat(Files.readString(file)).as("%s is stale; run ./dev crds", file).isEqualTo(generated);
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void everyFieldIsDescribed(Class<? extends HasMetadata> kind) throws IOException {
    JSONSchemaProps schema =
        generate(kind).getSpec().getVersions().get(0).getSchema().getOpenAPIV3Schema();
    assertThat(schema.getDescription()).isNotBlank();
    assertThat(undescribed("", schema)).isEmpty();
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void fitsTheAnnotationOfClientSideApply(Class<? extends HasMetadata> kind) throws IOException {
    assertThat(YAML.asJson(generate(kind)).length()).isLessThan(256 * 1024);
  }

  private static List<String> undescribed(String path, JSONSchemaProps schema) {
    List<String> paths = new ArrayList<>();
    schema
        .getProperties()
        .forEach(
            (name, field) -> {
              if (field.getDescription() == null) {
                paths.add(path + "." + name);
              }
              paths.addAll(undescribed(path + "." + name, field));
            });
    if (schema.getItems() != null) {
      paths.addAll(undescribed(path + "[]", schema.getItems().getSchema()));
    }
    if (schema.getAdditionalProperties() != null) {
      paths.addAll(undescribed(path + ".*", schema.getAdditionalProperties().getSchema()));
    }
    return paths;
  }

  /** Gives the schema of every connection what follows from the list of engines. */
  private static void addEngines(JSONSchemaProps schema) {
    if (Stream.of(ConnectionSpec.class.getRecordComponents())
        .allMatch(field -> schema.getProperties().containsKey(field.getName()))) {
      schema
          .getProperties()
          .get("type")
          .setEnum(
              ConnectionType.values().stream()
                  .map(ConnectionType::name)
                  .sorted()
                  .<JsonNode>map(TextNode::valueOf)
                  .toList());
      schema.setXKubernetesValidations(
          ConnectionRules.all().stream()
              .map(
                  rule ->
                      new ValidationRuleBuilder()
                          .withRule(rule.cel())
                          .withMessage(rule.message())
                          .build())
              .toList());
    }
    schema.getProperties().values().forEach(GeneratedCrdsTest::addEngines);
    if (schema.getItems() != null) {
      addEngines(schema.getItems().getSchema());
    }
  }

  private CustomResourceDefinition generate(Class<? extends HasMetadata> kind) throws IOException {
    new CRDGenerator().customResourceClasses(kind).inOutputDir(scratch.toFile()).generate();
    CustomResourceDefinition crd =
        YAML.unmarshal(
            Files.readString(scratch.resolve(HasMetadata.getFullResourceName(kind) + "-v1.yml")),
            CustomResourceDefinition.class);
    crd.getSpec()
        .getVersions()
        .get(0)
        .getSchema()
        .getOpenAPIV3Schema()
        .setDescription(kind.getAnnotation(JsonClassDescription.class).value());
    addEngines(crd.getSpec().getVersions().get(0).getSchema().getOpenAPIV3Schema());
    // The generator sorts columns by path; people read them in the order of the annotations.
    List<String> order =
        Stream.of(kind.getAnnotationsByType(AdditionalPrinterColumn.class))
            .map(AdditionalPrinterColumn::jsonPath)
            .toList();
    crd.getSpec()
        .getVersions()
        .get(0)
        .getAdditionalPrinterColumns()
        .sort(Comparator.comparing(column -> order.indexOf(column.getJsonPath())));
    return crd;
  }
}
