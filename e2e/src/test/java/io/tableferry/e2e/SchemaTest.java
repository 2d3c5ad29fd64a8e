package io.tableferry.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.api.SpecRules;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.api.TableSelector;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.cluster.Command;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the API server refuses, and what the shipped roles allow. */
@Tag("cluster")
class SchemaTest {
  @RegisterExtension final Namespace namespace = new Namespace();
  private final KubernetesSerialization yaml = new KubernetesSerialization();

  @Test
  void theApiServerRefusesTheTablesThatTheCliRefusesInTheSameWords() {
    for (String entry :
        List.of(
            "{schema: s, name: '*', targetName: t}",
            "{schema: s, name: t, exclude: [u]}",
            "{schema: s, name: t, partitioning: {lowerBound: 1}}",
            "{schema: s, name: t, partitioning: {column: c, upperBound: '2024-01-01', inRangeOnly: true}}")) {
      TableSelector table =
          yaml.unmarshal(entry.replaceFirst("\\{", "---\n{"), TableSelector.class);
      assertRefused(
          Namespace.migrationManifest("{connection: target}", "tables: [" + entry + "]"),
          Stream.of(table, table.partitioning()));
    }
  }

  @Test
  void theApiServerRefusesTheSchedulesAndSyncsThatTheCliRefusesInTheSameWords() {
    String plain = "{connection: target}";
    String sync = "sync: {mode: Continuous}, ";
    String table = "tables: [{schema: s, name: t%s}]";
    for (String manifest :
        List.of(
            Namespace.migrationManifest(
                plain, sync + "schedule: {cron: '0 2 * * *'}, " + table.formatted("")),
            Namespace.migrationManifest(
                plain, "sync: {mode: Continuous, interval: 5m}, " + table.formatted("")),
            Namespace.migrationManifest(plain, table.formatted(", reload: a")),
            Namespace.migrationManifest(
                "{connection: target, onSchemaChange: Recreate}", table.formatted("")),
            Namespace.migrationManifest(
                "{connection: target, mode: Append}", sync + table.formatted("")),
            Namespace.migrationManifest(plain, sync + "maxRejectedRows: 1, " + table.formatted("")),
            Namespace.migrationManifest(plain, sync + table.formatted(", where: a = 1")),
            Namespace.migrationManifest(
                plain, sync + table.formatted(", incremental: {column: a}")),
            Namespace.migrationManifest(
                plain,
                sync
                    + table.formatted(
                        ", partitioning: {column: a, lowerBound: 1, upperBound: 2, inRangeOnly: true}")))) {
      TableMigrationSpec spec =
          yaml.convertValue(
              yaml.unmarshal(manifest, JsonNode.class).path("spec"), TableMigrationSpec.class);
      assertRefused(manifest, Stream.of(spec, spec.sync()));
    }
  }

  @Test
  void theApiServerRefusesTheConnectionsThatTheCliRefusesInTheSameWords() {
    String connection = "{name: a, secretName: a, type: %s, url: '%s'}";
    String good = connection.formatted("Db2", "jdbc:db2://db.example.com/ERP");
    for (String connections :
        List.of(
            good + ", " + good,
            connection.formatted("Db2", "jdbc:postgresql://db.example.com/erp"),
            connection.formatted("Synapse", "https://dw.example.com"),
            connection.formatted("SqlServer", "jdbc:sqlserver://db.example.com;PassWord=x"),
            connection.formatted("PostgreSQL", "jdbc:postgresql://me:x@db.example.com/erp"),
            connection.formatted("AzureBlob", "https://lake.example.com/c?sv=1&sig=x"))) {
      IntegrationRuntimeSpec spec =
          yaml.unmarshal("connections: [" + connections + "]", IntegrationRuntimeSpec.class);
      assertRefused(
          """
          apiVersion: tableferry.io/v1alpha1
          kind: IntegrationRuntime
          metadata: {name: default}
          spec: {connections: [%s]}
          """
              .formatted(connections),
          Stream.of(spec, spec.connections().get(0)));
    }
  }

  @Test
  void kubectlRefusesAMistypedField() {
    Command apply =
        namespace.kubectl(
            Namespace.migrationManifest("{connection: target, mod: Replace}", ClusterCase.PEOPLE),
            "apply",
            "-f",
            "-");

    assertThat(apply.exitCode()).isNotZero();
    assertThat(apply.output()).contains("unknown field \"spec.target.mod\"");
  }

  @Test
  void aNewMigrationDoesNotLookFinishedAndItsRunIsFrozen() {
    // Without its Secrets no pod starts, so nothing dials these hosts.
    Database nowhere = new Database("PostgreSQL", "jdbc:postgresql://db.invalid/erp", "", "");
    namespace.apply(
        new RuntimeManifest().with("source", nowhere).with("target", nowhere).runtime());
    String created =
        namespace
            .kubectl(
                Namespace.migrationManifest("{connection: target}", ClusterCase.PEOPLE),
                "create",
                "-f",
                "-",
                "-o",
                "jsonpath={.status.observedGeneration}")
            .orThrow();
    assertThat(created).isEqualTo("-1");

    String run = namespace.awaitReason("SecretNotFound").path("run").asText();
    assertThatThrownBy(
            () ->
                namespace
                    .resources("MigrationRun")
                    .withName(run)
                    .patch(
                        PatchContext.of(PatchType.JSON_MERGE),
                        "{\"spec\": {\"worker\": {\"image\": \"other\"}}}"))
        .hasMessageContaining("a MigrationRun cannot be changed");
  }

  @Test
  void theRolesAllowNoMoreThanTheDocsSay() {
    String operator = rightsOf("tableferry-system:tableferry-operator");
    assertThat(operator)
        .doesNotContain("secrets", "*.")
        .containsPattern("tablemigrations.tableferry.io .*\\[get list watch patch]");

    List<String> anyone = rightsOf(namespace.name + ":default").lines().toList();
    assertThat(
            rightsOf(namespace.name + ":tableferry-worker")
                .lines()
                .filter(line -> !anyone.contains(line)))
        .containsExactly("migrationruns.tableferry.io/status [] [] [patch]");
  }

  private String rightsOf(String account) {
    return namespace
        .kubectl("", "auth", "can-i", "--list", "--as=system:serviceaccount:" + account)
        .orThrow()
        .replaceAll(" +", " ");
  }

  private void assertRefused(String manifest, Stream<Object> parts) {
    List<String> broken =
        parts.filter(Objects::nonNull).flatMap(part -> SpecRules.brokenBy(part).stream()).toList();
    assertThat(broken).as(manifest).hasSize(1);
    assertThatThrownBy(() -> namespace.apply(manifest))
        .as(manifest)
        .hasMessageContaining(broken.get(0));
  }
}
