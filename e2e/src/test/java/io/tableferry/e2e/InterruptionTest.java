package io.tableferry.e2e;

import static io.tableferry.testkit.FaultPoints.STORE_RECEIPT;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.FaultProxy.Hold;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.testkit.tds.synapse.Synapse;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;

/**
 * Processes are killed at chosen moments; every row lands once, and finished work is not redone.
 */
@Order(1)
class InterruptionTest extends ClusterCase {
  /** Only the read of a partition selects this column from a range. */
  private static final String READ = "\"name\" FROM \"hr\".\"people\" WHERE (";

  private static final String THREE_PARTITIONS =
      "tables: [{schema: hr, name: people, partitioning: {count: 3}}]";

  private final FaultProxy sourceProxy = new FaultProxy(source.url());
  private final FaultProxy targetProxy = new FaultProxy(target.url());

  @BeforeEach
  void growSource() {
    namespace.runNoProbes();
    source.execute(
        "INSERT INTO hr.people SELECT n, md5(n::text) FROM generate_series(301, 60000) n",
        "ANALYZE hr.people");
    runtime
        .with("source", source.withUrl(sourceProxy.url()))
        .with("target", target.withUrl(targetProxy.url()));
  }

  @AfterEach
  void closeProxies() throws IOException {
    sourceProxy.close();
    targetProxy.close();
  }

  @Test
  @ResourceLock("operator")
  void sigkillOfWorkersTheOperatorAndThePublisher() throws Exception {
    Hold verifying = holdVerification();

    Hold midPartition = startAndHoldMidPartition(1);
    Hold committed = targetProxy.holdReply(STORE_RECEIPT, 1, 0); // set after the preflight's
    namespace.awaitStatus(status -> status.at("/progress/rows").asLong() > 0);
    namespace.sandbox.operator().kill();
    kill("copy", midPartition);
    namespace.sandbox.operator().start();

    committed.awaitReached();
    assertThat(target.number("SELECT count(*) FROM tableferry.receipts WHERE row_count > 100"))
        .isEqualTo(1);
    kill("copy", committed);

    verifying.awaitReached();
    namespace.client.resourceList(namespace.pods("copy")).delete();
    Runnable release = namespace.holdBack("publish");
    kill("publish", verifying);
    JsonNode waiting =
        namespace.awaitStatus(
            status -> status.at("/conditions/0/message").asText().contains("-publish-"));
    assertThat(waiting.at("/conditions/0/message").asText()).contains("Retrying", "exit code 137");
    assertThat(waiting.at("/progress/rows").asLong()).isEqualTo(60_000);
    release.run();

    assertThat(namespace.awaitReason("Succeeded").at("/proof/rows").asLong()).isEqualTo(60_000);
    assertPeopleArrived(target);
    assertThat(sourceProxy.timesSent(READ))
        .as("three partitions, and the one cut short")
        .isEqualTo(4);
    assertThat(namespace.runs())
        .singleElement()
        .satisfies(
            run -> assertThat(run.path("status").toString()).doesNotContain("copying", "copied"));
  }

  @Test
  void sigkillOfAWorkerAndThePublisherOfAStagedRun() throws Exception {
    Database pool = TdsServer.shared().newDatabase(new Synapse());
    Hold midPartition = sourceProxy.holdReply(READ, 0, 600_000);
    Hold verifying = holdVerification();
    namespace.apply(runtime.with("target", pool).withNewContainer("lake", Azurite.shared()).all());
    namespace.migrate(
        "staging: {connection: lake}, consistency: Frozen, parallelism: 1, " + THREE_PARTITIONS);

    midPartition.awaitReached();
    kill("copy", midPartition);
    verifying.awaitReached();
    kill("publish", verifying);

    namespace.awaitReason("Succeeded");
    assertPeopleArrived(pool);
    assertThat(sourceProxy.timesSent(READ))
        .as("three partitions, and the one cut short")
        .isEqualTo(4);
  }

  @Test
  void anEditInMidRunLosesNoFinishedPartitionAndADeletionLeavesNothing() throws Exception {

    Hold midPartition = startAndHoldMidPartition(2);
    namespace.awaitStatus(status -> status.at("/progress/partitions").asText().equals("2/3"));
    ProcessHandle held = theRunning("copy");

    Hold verifying = holdVerification();
    // A copy that is resumed keeps the partitions that it began with.
    namespace.migrate("consistency: Frozen, " + THREE_PARTITIONS.replace("count: 3", "count: 5"));
    namespace.awaitAttempt(2);
    assertThat(held.isAlive()).isFalse();
    assertThat(namespace.sandbox.kubelet().logs(namespace.name)).contains("A worker was stopped");
    assertThat(namespace.runs().get(0).at("/status/phase").asText()).isEqualTo("Superseded");
    midPartition.cut();

    verifying.awaitReached();
    ProcessHandle publisher = theRunning("publish");
    namespace.resources("TableMigration").withName(Namespace.MIGRATION).delete();
    namespace.eventually(publisher::isAlive, alive -> !alive);
    verifying.cut();
    namespace.eventually(
        () -> namespace.resources("TableMigration").list().getItems(), List::isEmpty);
    assertThat(targetTables()).noneMatch(table -> table.startsWith("hr."));
    assertThat(sourceProxy.timesSent(READ))
        .as("three partitions, and the one cut short")
        .isEqualTo(4);

    namespace.migrate(PEOPLE);
    namespace.awaitReason("Succeeded");
    assertPeopleArrived(target);
  }

  @Test
  void sigkillOfTheHolderWhileMoneyMovesStillPublishesOneState() throws Exception {
    source.execute("CREATE TABLE hr.accounts AS SELECT n, 100 AS v FROM generate_series(1, 300) n");
    Hold reading = sourceProxy.holdRequest("\"v\" FROM \"hr\".\"accounts\" WHERE (", 0);
    namespace.apply(runtime.all());
    namespace.migrate(
        "parallelism: 1, tables: [{schema: hr, name: accounts, partitioning: {column: n, count: 2}}]");
    reading.awaitReached();
    Hold committed = targetProxy.holdReply(STORE_RECEIPT, 1, 0); // set after the preflight's
    reading.release();
    committed.awaitReached();

    ProcessHandle holder = theRunning("hold");
    holder.destroyForcibly();
    holder.onExit().join();
    source.execute("UPDATE hr.accounts SET v = v + n + n - 301");
    committed.release();

    JsonNode status = namespace.awaitReason("Succeeded");
    assertThat(status.at("/proof/consistency/guarantee").asText()).isEqualTo("Snapshot");
    assertThat(status.at("/progress/partitions").asText()).isEqualTo("1/1");
    assertThat(target.query("SELECT sum(v), max(v) FROM hr.accounts"))
        .containsExactly(List.of("30000", "399"));
  }

  /** Applies the migration, and holds the first partition that is read, half way through. */
  private Hold startAndHoldMidPartition(int parallelism) throws InterruptedException {
    Hold hold = sourceProxy.holdReply(READ, 0, 600_000);
    namespace.apply(runtime.all());
    migrate(parallelism);
    hold.awaitReached();
    return hold;
  }

  private void migrate(int parallelism) {
    // Under Frozen each partition is read once, and the source is counted by the publisher.
    namespace.migrate("consistency: Frozen, parallelism: " + parallelism + ", " + THREE_PARTITIONS);
  }

  private Hold holdVerification() {
    return sourceProxy.holdRequest("SELECT count(*) FROM \"hr\"", 0);
  }

  private void kill(String step, Hold at) {
    ProcessHandle worker = theRunning(step);
    worker.destroyForcibly();
    worker.onExit().join();
    at.cut();
  }

  private ProcessHandle theRunning(String step) {
    List<ProcessHandle> running =
        namespace.pods(step).stream()
            .flatMap(pod -> namespace.sandbox.kubelet().process(pod).stream())
            .toList();
    assertThat(running).hasSize(1);
    return running.get(0);
  }
}
