package io.tableferry.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** One sync from its first load to its cut-over, one to its deletion, and one to its limit. */
@Order(1)
class ClusterSyncTest extends ClusterCase {
  /** Those that only a sync has. */
  static final Set<String> METRICS =
      Set.of(
          "tableferry_migration_lag_seconds",
          "tableferry_migration_max_lag_seconds",
          "tableferry_migration_changes",
          "tableferry_migration_retained_log_bytes",
          "tableferry_migration_max_retained_log_bytes",
          "tableferry_migration_slot_dropped",
          "tableferry_migration_slot_check_failing",
          "tableferry_migration_last_applied_timestamp_seconds");

  private static final String BOTH =
      "tables: [{schema: hr, name: people}, {schema: hr, name: teams}]";

  @BeforeEach
  void runNoProbes() {
    namespace.runNoProbes();
  }

  @Test
  void aSyncOutlivesItsPodTakesATableRestsBetweenBatchesAndCutsOver() {
    source.execute("CREATE TABLE hr.teams (id int PRIMARY KEY)", "INSERT INTO hr.teams VALUES (1)");
    namespace.apply(runtime.all());
    namespace.migrate("sync: {mode: Continuous}, " + PEOPLE);
    namespace.awaitReason("Syncing");
    changeArrives("UPDATE hr.people SET name = 'first' WHERE id < 10");
    namespace.awaitStatus(status -> status.at("/sync/changes").asLong() > 0);
    assertThat(namespace.row()).matches("erp Syncing 1/1 1/1 300 \\d+s \\d+s 1 table in sync .*");

    String labels = "{migration=\"erp\",namespace=\"" + namespace.name + "\"} ";
    namespace.eventually(
        this::metrics, text -> METRICS.stream().allMatch(name -> text.contains(name + labels)));

    Pod first = namespace.pods("sync").get(0);
    namespace.sandbox.kubelet().process(first).orElseThrow().destroyForcibly();
    changeArrives("DELETE FROM hr.people WHERE id > 290");
    assertThat(namespace.pods("sync")).hasSize(2);
    assertThat(namespace.runs()).hasSize(1);

    Runnable letCopy = namespace.holdBack("copy");
    namespace.migrate("sync: {mode: Batch, interval: 1h}, " + BOTH);
    source.execute("INSERT INTO hr.teams VALUES (2)");
    namespace.awaitAttempt(2);
    // The first batch does not wait for the load, and the second follows its publish.
    namespace.eventually(
        namespace::cachedPods,
        pods ->
            pods.stream()
                .anyMatch(
                    pod ->
                        Namespace.isStep(pod, "sync")
                            && pod.getMetadata().getName().startsWith("erp-2-")
                            && pod.getStatus().getPhase().equals("Succeeded")));
    letCopy.run();
    assertThat(namespace.awaitReason("Syncing").at("/conditions/0/message").asText())
        .isEqualTo("2 tables in sync");
    assertThat(target.column("SELECT id FROM hr.teams ORDER BY id")).containsExactly("1", "2");
    namespace.eventually(
        namespace::cachedPods,
        pods ->
            pods.stream()
                .map(pod -> pod.getStatus().getPhase())
                .allMatch(Set.of("Succeeded", "Failed")::contains));
    assertThat(slots()).isOne();

    source.execute("UPDATE hr.people SET name = 'last' WHERE id = 1");
    namespace.migrate("sync: {mode: Batch, interval: 1h, finish: true}, " + BOTH);
    JsonNode status = namespace.awaitReason("Succeeded");
    assertThat(status.at("/proof/rows").asLong()).isEqualTo(292);
    assertThat(status.has("sync")).isFalse();
    assertPeopleArrived(target);
    assertThat(slots()).isZero();
  }

  @Test
  void deletingASyncDropsItsSlot() {
    namespace.apply(runtime.all());
    namespace.migrate("sync: {mode: Continuous}, " + PEOPLE);
    namespace.awaitReason("Syncing");
    assertThat(slots()).isOne();

    namespace.resources("TableMigration").withName(Namespace.MIGRATION).delete();
    namespace.eventually(
        () -> namespace.resources("TableMigration").list().getItems(), List::isEmpty);
    assertThat(slots()).isZero();
    assertThat(namespace.events()).noneMatch(event -> event.getReason().equals("SlotNotDropped"));
    assertPeopleArrived(target);
  }

  @Test
  void aSuspendedSyncLosesItsSlotPastTheLimit() {
    namespace.apply(runtime.all());
    namespace.migrate("sync: {mode: Continuous}, " + PEOPLE);
    namespace.awaitReason("Syncing");
    namespace.migrate("suspend: true, sync: {mode: Continuous}, " + PEOPLE);
    namespace.awaitReason("Suspended");
    namespace.awaitStatus(status -> status.at("/sync/slot/name").isTextual());
    source.execute("UPDATE hr.people SET name = 'unread'");

    namespace.migrate("suspend: true, sync: {mode: Continuous, maxRetainedLog: 1Ki}, " + PEOPLE);
    assertThat(namespace.awaitReason("ChangesLost").at("/conditions/0/message").asText())
        .contains("maxRetainedLog", "reload");
    assertThat(slots()).isZero();
    assertThat(namespace.runs()).hasSize(1);
  }

  private String metrics() {
    try {
      return namespace.sandbox.operator().metrics();
    } catch (NoSuchElementException e) {
      return ""; // another test is restarting the operator
    }
  }

  private void changeArrives(String change) {
    source.execute(change);
    String rows = "SELECT id, name FROM hr.people ORDER BY id";
    namespace.eventually(() -> target.query(rows), source.query(rows)::equals);
  }

  private long slots() {
    return source.number(
        "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()");
  }
}
