package io.tableferry.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * More migrations on one runtime than it has workers. No worker runs, so nothing dials these hosts.
 */
@Isolated("it restarts the operator, and counts its reconciles")
@Tag("cluster")
class CapacityTest {
  /** A hundred, one of them with 5,000 entries, take an emulated API server eight minutes. */
  private static final int MIGRATIONS = Integer.getInteger("tableferry.migrations", 10);

  private static final int WORKERS = 6;

  private static final String RUNTIME =
      """
    apiVersion: tableferry.io/v1alpha1
    kind: IntegrationRuntime
    metadata: {name: default}
    spec:
      maxWorkers: %d
      connections:
        - {name: erp, type: PostgreSQL, url: "jdbc:postgresql://db.invalid/erp", secretName: erp, maxConnections: 3}
        - {name: crm, type: PostgreSQL, url: "jdbc:postgresql://db.invalid/crm", secretName: crm}
        - {name: dw, type: PostgreSQL, url: "jdbc:postgresql://db.invalid/dw", secretName: dw}
    """;

  @RegisterExtension final Namespace namespace = new Namespace();

  /** To list them again and again would be most of the API server's load. */
  private SharedIndexInformer<GenericKubernetesResource> migrations;

  @BeforeEach
  void watchMigrations() {
    migrations = namespace.resources("TableMigration").inform();
  }

  @AfterEach
  void stopWatching() {
    migrations.close();
  }

  private static String migration(int number, int tables, String furtherSpec) {
    return """
    ---
    apiVersion: tableferry.io/v1alpha1
    kind: TableMigration
    metadata: {name: m%d}
    spec: {source: {connection: %s}, target: {connection: dw}, tables: [%s], %s}
    """
        .formatted(
            number,
            number % 2 == 0 ? "erp" : "crm",
            IntStream.range(0, tables)
                .mapToObj(n -> "{schema: s, name: t" + n + "}")
                .collect(joining(",")),
            furtherSpec);
  }

  @Test
  void migrationsKeepTheLimitsThroughARestartAndCostNoWritesWhileIdle() throws IOException {
    try (FakeWorkers workers = new FakeWorkers(namespace, name -> name.endsWith("0"))) {
      namespace.apply(RUNTIME.formatted(WORKERS));
      namespace.eventually(
          () -> {
            workers.finishAdmitted();
            return runtimeReady();
          },
          "True"::equals);
      namespace.eventually(
          namespace::runtimeRow, row -> row.startsWith("default True 0/" + WORKERS + " 0"));
      namespace.apply(
          IntStream.range(0, MIGRATIONS)
              .mapToObj(n -> migration(n, n == 1 && MIGRATIONS >= 100 ? 5000 : 1, ""))
              .collect(joining()));
      // One worker may be reserved for the first migration that waits for erp.
      long waiting =
          namespace
              .eventually(
                  this::reasons,
                  reasons ->
                      reasons.getOrDefault("WaitingForCapacity", 0L) >= MIGRATIONS - WORKERS
                          && reasons.keySet().equals(Set.of("Planning", "WaitingForCapacity"))
                          && namespace
                              .runtimeRow()
                              .startsWith(
                                  "default True %d/%d %d "
                                      .formatted(
                                          reasons.get("Planning"),
                                          WORKERS,
                                          reasons.get("WaitingForCapacity"))))
              .get("WaitingForCapacity");
      assertThat(waiting).isBetween((long) MIGRATIONS - WORKERS, MIGRATIONS - WORKERS + 1L);
      assertThat(namespace.kubectl("", "get", "tm").orThrow())
          .contains("Waiting for a free worker (maxWorkers is " + WORKERS + ")");

      assertARestartedOperatorWritesNothing();

      namespace.eventually(
          () -> {
            workers.finishAdmitted();
            return metric("tableferry_migration_status\\{.*phase=\"Succeeded\".*");
          },
          done -> done == MIGRATIONS);
      assertThat(workers.mostAtOnce()).isBetween(WORKERS - 1, WORKERS);
      assertThat(workers.mostAtOnceWith("erp")).isEqualTo(3);
      assertThat(namespace.pods("hold")).hasSize((MIGRATIONS + 9) / 10);
      assertThat(metric("jvm_memory_max_bytes\\{area=\"heap\"}"))
          .isBetween(1.0, 256.0 * 1024 * 1024);
      assertThat(namespace.sandbox.operator().log()).doesNotContain("OutOfMemoryError");
      System.out.printf(
          "The operator's heap: %.0f MiB in use%n",
          metric("jvm_memory_used_bytes\\{area=\"heap\"}") / 1024 / 1024);
      assertThat(namespace.status("m1").toString()).contains("Succeeded").hasSizeLessThan(2048);
      namespace.eventually(
          this::migrations,
          all -> all.stream().allMatch(migration -> migration.getFinalizers().isEmpty()));
    }
  }

  @Test
  void specsPastTheirLimitsAreRefused() {
    assertThatThrownBy(() -> namespace.apply(migration(0, 5001, "")))
        .hasMessageContaining("at most 5000");
    assertThatThrownBy(() -> namespace.apply(migration(0, 1, "parallelism: 1001")))
        .hasMessageContaining("spec.parallelism");
    assertThatThrownBy(() -> namespace.apply(migration(0, 1, "timeout: soon")))
        .hasMessageContaining("spec.timeout");
    assertThatThrownBy(() -> namespace.apply(RUNTIME.formatted(0)))
        .hasMessageContaining("spec.maxWorkers");
  }

  /** A new operator reconciles everything, as the old one would have done now and then. */
  private void assertARestartedOperatorWritesNothing() throws IOException {
    namespace.sandbox.operator().kill();
    // Kubernetes' own controllers may still be writing.
    Map<String, String> before =
        namespace.eventually(this::versions, versions -> versions.equals(versions()));
    namespace.sandbox.operator().start();
    namespace.eventually(() -> metric("tableferry_leader"), leads -> leads == 1);

    double runtimes = reconcilesOf("integrationruntimes");
    int inCluster =
        namespace
            .client
            .genericKubernetesResources("tableferry.io/v1alpha1", "TableMigration")
            .inAnyNamespace()
            .list()
            .getItems()
            .size();
    namespace.eventually(() -> reconcilesOf("tablemigrations"), count -> count >= inCluster);
    namespace.eventually(() -> reconcilesOf("integrationruntimes"), count -> count >= runtimes + 3);
    assertThat(versions()).isEqualTo(before);
  }

  private double reconcilesOf(String resources) {
    return metric("tableferry_reconciles_total\\{controller=\"" + resources + ".*");
  }

  private Map<String, String> versions() {
    return Stream.<List<? extends HasMetadata>>of(
            namespace.resources("TableMigration").list().getItems(),
            namespace.resources("IntegrationRuntime").list().getItems(),
            namespace.resources("MigrationRun").list().getItems(),
            namespace.client.resources(Job.class).inNamespace(namespace.name).list().getItems(),
            namespace.client.pods().inNamespace(namespace.name).list().getItems(),
            namespace.client.configMaps().inNamespace(namespace.name).list().getItems())
        .flatMap(List::stream)
        .collect(
            Collectors.toMap(
                resource -> resource.getKind() + "/" + resource.getMetadata().getName(),
                resource -> resource.getMetadata().getResourceVersion()));
  }

  /** The sum of this namespace's series, or of those that have none. */
  private double metric(String series) {
    return namespace
        .sandbox
        .operator()
        .metrics()
        .lines()
        .filter(line -> line.matches(series + " \\S+"))
        .filter(line -> !line.contains("namespace=") || line.contains("\"" + namespace.name + "\""))
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
        .sum();
  }

  private Map<String, Long> reasons() {
    return migrations().stream()
        .collect(
            Collectors.groupingBy(
                migration ->
                    String.valueOf(migration.<Object>get("status", "conditions", 0, "reason")),
                Collectors.counting()));
  }

  private List<GenericKubernetesResource> migrations() {
    return migrations.getStore().list();
  }

  private String runtimeReady() {
    return namespace
        .resources("IntegrationRuntime")
        .withName("default")
        .require()
        .get("status", "conditions", 0, "status");
  }
}
