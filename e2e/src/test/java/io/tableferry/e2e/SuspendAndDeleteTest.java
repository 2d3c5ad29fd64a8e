package io.tableferry.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.DeletionPropagation;
import io.fabric8.kubernetes.api.model.Pod;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.FaultProxy.Hold;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Taking a run's workers away, for a while or for good. */
@Order(1)
class SuspendAndDeleteTest extends ClusterCase {
  /** Only the read of a partition selects this column from a range. */
  private static final String READ = "\"name\" FROM \"hr\".\"people\" WHERE (";

  private static final String SPEC =
      "consistency: Frozen, tables: [{schema: hr, name: people, partitioning: {count: 3}}], ";

  private final FaultProxy proxy = new FaultProxy(source.url());

  @BeforeEach
  void readThroughTheProxy() {
    runtime.with("source", source.withUrl(proxy.url()));
  }

  @AfterEach
  void closeProxy() throws IOException {
    proxy.close();
  }

  @Test
  void suspendingAnEvictionALostNodeAndANewParallelismCostNoRetryAndNoFinishedPartition()
      throws Exception {
    namespace.runNoProbes();
    Hold first = proxy.holdRequest(READ, 0);
    namespace.apply(runtime.all());
    namespace.migrate(SPEC + "parallelism: 1");
    first.awaitReached();
    ProcessHandle worker = namespace.sandbox.kubelet().process(runningCopier()).orElseThrow();

    namespace.migrate(SPEC + "parallelism: 2");
    namespace.awaitStatus(status -> status.at("/progress/partitions").asText().equals("2/3"));
    assertThat(worker.isAlive()).isTrue();

    namespace.migrate(SPEC + "parallelism: 2, suspend: true");
    namespace.awaitReason("Suspended");
    assertThat(worker.isAlive()).isFalse();
    assertThat(namespace.row()).startsWith("erp Suspended 0/1 2/3");
    first.cut();

    Hold onLostNode = proxy.holdRequest(READ, 0);
    namespace.migrate(SPEC + "parallelism: 1"); // so that a lost pod must give up its capacity
    onLostNode.awaitReached();
    Hold again = proxy.holdRequest(READ, 0);
    Pod lost = runningCopier();
    namespace.sandbox.kubelet().lose(lost);
    // Kubernetes deletes a lost node's pods. The short grace period shortens the operator's wait.
    namespace.client.resource(lost).withGracePeriod(1).delete();
    namespace.awaitStatus(status -> message(status).contains("1 worker evicted"));
    again.awaitReached();
    namespace.eventually(() -> namespace.client.resource(lost).get() == null, gone -> gone);
    onLostNode.cut();

    worker = namespace.sandbox.kubelet().process(runningCopier()).orElseThrow();
    assertThat(namespace.client.pods().resource(runningCopier()).evict()).isTrue();
    namespace.eventually(worker::isAlive, alive -> !alive);
    again.cut();
    // A run outlives its runtime.
    namespace.resources("IntegrationRuntime").delete();

    namespace.awaitReason("Succeeded");
    assertPeopleArrived(target);
    assertThat(proxy.timesSent(READ)).as("three partitions, and three cut short").isEqualTo(6);
    assertThat(namespace.runs()).hasSize(1);
    assertThat(namespace.jobs()).allMatch(job -> job.getStatus().getFailed() == null);
    assertThat(namespace.reasons()).doesNotContain("WorkerLost");
  }

  @Test
  void aDeletionInTheForegroundClearsTheWorkTableAndAMissingSecretOrNamespaceHoldsNoneUp()
      throws Exception {
    namespace.runNoProbes();
    Hold reading = proxy.holdRequest(READ, 0);
    namespace.apply(runtime.all());
    namespace.migrate(SPEC + "parallelism: 1");
    reading.awaitReached();
    assertThat(targetTables()).anyMatch(table -> table.startsWith("hr."));

    delete(DeletionPropagation.FOREGROUND);
    reading.cut();
    assertThat(targetTables()).noneMatch(table -> table.startsWith("hr."));
    namespace.eventually(namespace::jobs, List::isEmpty);
    assertThat(namespace.events()).noneMatch(event -> event.getReason().equals("NotCleaned"));

    namespace.client.secrets().inNamespace(namespace.name).withName("target").delete();
    namespace.migrate(SPEC + "parallelism: 1");
    namespace.awaitReason("SecretNotFound");
    delete(DeletionPropagation.BACKGROUND);
    namespace.eventually(
        namespace::events,
        events ->
            events.stream()
                .anyMatch(
                    event ->
                        event.getReason().equals("NotCleaned")
                            && event.getMessage().contains("Secret is gone")));

    reading = proxy.holdRequest(READ, 0);
    namespace.apply(runtime.secrets());
    namespace.migrate(SPEC + "parallelism: 1");
    reading.awaitReached();
    namespace.client.namespaces().withName(namespace.name).delete();
    namespace.eventually(
        () -> namespace.client.namespaces().withName(namespace.name).get() == null, gone -> gone);
  }

  @Test
  void aRuntimeNamesItsFailingConnectionAndIsProbedAgainOnRequest() {
    namespace.apply(
        runtime.with("target", target.withLogin(target.username(), "not-the-password")).all());
    namespace.awaitRuntimeStatus(
        status ->
            status.at("/conditions/1/reason").asText().equals("AuthenticationFailed")
                && status.at("/capacity/workersInUse").asInt() == 0);
    assertThat(namespace.eventually(namespace::runtimeRow, row -> row.contains(" 0 0 target ")))
        .startsWith("default False 0 0 target");

    namespace.apply(runtime.with("target", target).secrets());
    namespace.kubectl("", "annotate", "ir", "default", "tableferry.io/retry=1").orThrow();
    namespace.awaitRuntimeStatus(
        status -> status.at("/conditions/0/status").asText().equals("True"));
    namespace.eventually(
        namespace::runtimeRow, row -> row.startsWith("default True 0 0 Every connection works"));
  }

  private void delete(DeletionPropagation how) {
    namespace
        .resources("TableMigration")
        .withName(Namespace.MIGRATION)
        .withPropagationPolicy(how)
        .delete();
    namespace.eventually(
        () -> namespace.resources("TableMigration").list().getItems(), List::isEmpty);
  }

  private Pod runningCopier() {
    return namespace
        .eventually(
            () ->
                namespace.cachedPods().stream()
                    .filter(pod -> Namespace.isStep(pod, "copy"))
                    .filter(pod -> pod.getStatus().getPhase().equals("Running"))
                    .filter(pod -> namespace.sandbox.kubelet().process(pod).isPresent())
                    .findFirst(),
            Optional::isPresent)
        .orElseThrow();
  }
}
