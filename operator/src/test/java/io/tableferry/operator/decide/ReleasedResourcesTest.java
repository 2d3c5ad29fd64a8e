package io.tableferry.operator.decide;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.io.Resources;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.tableferry.operator.admit.Verdict;
import io.tableferry.operator.children.Jobs;
import io.tableferry.operator.children.Names;
import io.tableferry.resource.IntegrationRuntime;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.Phase;
import io.tableferry.resource.TableMigration;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Resources that a release wrote open whole, and the operator goes on where that one stopped. */
class ReleasedResourcesTest {
  private static final KubernetesSerialization JSON = new KubernetesSerialization();
  private static final Instant STOPPED = Instant.parse("2026-12-31T17:37:40Z");

  @ParameterizedTest
  @ValueSource(classes = {TableMigration.class, MigrationRun.class, IntegrationRuntime.class})
  void noFieldIsLostToTheOperatorOrPrunedByTheApiServer(Class<? extends HasMetadata> kind)
      throws IOException {
    Path crd =
        Path.of(
            System.getProperty("tableferry.root"),
            "crds/generated",
            HasMetadata.getPlural(kind) + ".yaml");
    JsonNode schema =
        JSON.unmarshal(Files.readString(crd), JsonNode.class)
            .at("/spec/versions/0/schema/openAPIV3Schema/properties");
    assertThat(stored(kind)).isNotEmpty();
    for (JsonNode stored : stored(kind)) {
      JsonNode rewritten =
          JSON.unmarshal(JSON.asJson(JSON.convertValue(stored, kind)), JsonNode.class);
      for (String part : List.of("spec", "status")) {
        assertKept(part, stored.path(part), rewritten.path(part), schema.path(part));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"finished, Succeeded", "half, Copying", "nightly, Succeeded", "live, Syncing"})
  void aMigrationKeepsItsRunAndItsJobs(String name, Phase phase) throws IOException {
    TableMigration migration =
        all(TableMigration.class).stream()
            .filter(each -> each.getMetadata().getName().equals(name))
            .findFirst()
            .orElseThrow();

    Decision decision =
        MigrationDecider.decide(
            new Observed(
                migration,
                all(IntegrationRuntime.class).get(0).getSpec(),
                childrenOf(migration, MigrationRun.class),
                childrenOf(migration, Job.class),
                childrenOf(migration, Pod.class),
                List.of(),
                Verdict.NONE,
                false,
                STOPPED),
            new Jobs("worker"));

    assertThat(decision.status().phase()).isEqualTo(phase);
    assertThat(decision.status().run()).isEqualTo(migration.getStatus().run());
    assertThat(decision.status().proof()).isEqualTo(migration.getStatus().proof());
    assertThat(decision.actions())
        .noneMatch(action -> action instanceof Action.Delete || action instanceof Action.Resize)
        .noneMatch(
            action ->
                action instanceof Action.Create create && create.child() instanceof MigrationRun);
  }

  private static void assertKept(
      String path, JsonNode stored, JsonNode rewritten, JsonNode schema) {
    assertThat(schema.isMissingNode()).as("%s is not in the CRD", path).isFalse();
    if (stored.isObject()) {
      for (var field : stored.properties()) {
        String key = field.getKey();
        assertKept(
            path + "." + key,
            field.getValue(),
            rewritten.path(key),
            schema.has("properties")
                ? schema.path("properties").path(key)
                : schema.path("additionalProperties"));
      }
    } else if (stored.isArray()) {
      for (int index = 0; index < stored.size(); index++) {
        assertKept(path, stored.get(index), rewritten.path(index), schema.path("items"));
      }
    } else {
      assertThat(rewritten).as(path).isEqualTo(stored);
    }
  }

  private static <T extends HasMetadata> List<T> childrenOf(TableMigration parent, Class<T> kind)
      throws IOException {
    String uid = parent.getMetadata().getUid();
    return all(kind).stream()
        .filter(child -> uid.equals(child.getMetadata().getLabels().get(Names.MIGRATION_UID)))
        .toList();
  }

  private static <T extends HasMetadata> List<T> all(Class<T> kind) throws IOException {
    return stored(kind).stream().map(json -> JSON.convertValue(json, kind)).toList();
  }

  private static List<JsonNode> stored(Class<?> kind) throws IOException {
    return Resources.toString(Resources.getResource("released/resources.jsonl"), UTF_8)
        .lines()
        .map(line -> JSON.unmarshal(line, JsonNode.class))
        .filter(json -> json.path("kind").asText().equals(kind.getSimpleName()))
        .toList();
  }
}
