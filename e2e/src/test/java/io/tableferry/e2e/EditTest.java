package io.tableferry.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.DeletionPropagation;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Edits, deletions and re-creations never copy over what was published. */
class EditTest extends ClusterCase {

  @BeforeEach
  void runNoProbes() {
    namespace.runNoProbes();
  }

  @Test
  void aFinishedMigrationSurvivesRuntimeEditsNewTablesAndBeingAppliedAgain() {
    String replace = "{connection: target, mode: Replace}";
    namespace.apply(runtime.all());
    assertThatADryRunIsNotReadyAndChangesNothing(replace);
    namespace.migrate(replace, PEOPLE);
    JsonNode finished = namespace.awaitReason("Succeeded");
    assertPeopleArrived(target);
    int runs = namespace.runs().size();
    assertThat(namespace.row())
        .startsWith("erp Succeeded 1/1 1/1 300 Published 1 table, 300 rows, verified by Checksum");
    target.execute("INSERT INTO hr.people VALUES (999, 'written since')");

    Database elsewhere = PostgresServer.shared().newDatabase();
    namespace.apply(runtime.with("target", elsewhere).runtime());
    namespace.retry("1");
    namespace.awaitStatus(status -> status.has("lastHandledRetry"));
    assertThat(namespace.status().path("conditions")).isEqualTo(finished.path("conditions"));
    assertThat(namespace.runs()).hasSize(runs);
    namespace.apply(runtime.with("target", target).runtime());

    source.execute("CREATE TABLE hr.teams AS SELECT 1 AS id");
    String both = "tables: [{schema: hr, name: '*'}], verify: Count";
    namespace.migrate(replace, both);
    JsonNode proof = namespace.awaitReason("Succeeded").path("proof");
    assertThat(proof.toString())
        .contains(
            "\"guarantee\":\"Snapshot\"",
            "\"asOf\":\"2",
            "\"rows\":301,\"tables\":2,\"verifiedBy\":\"Count\"}");

    deleteMigration();
    assertThat(namespace.runs()).isEmpty();
    assertThat(namespace.jobs()).isEmpty();

    namespace.migrate(replace, both);
    assertThat(namespace.awaitReason("Succeeded").path("proof")).isEqualTo(proof);
    assertThat(namespace.pods("copy")).isEmpty();
    assertThat(target.column("SELECT name FROM hr.people WHERE id = 999"))
        .containsExactly("written since");
  }

  @Test
  void goingBackToEarlierRevisionsLeavesRowsWrittenSince() {
    String replace = "{connection: target, mode: Replace}";
    String failed = "runId: first, tables: [{schema: hr, name: people}, {schema: hr, name: teams}]";
    String published = "runId: second, " + PEOPLE;
    namespace.apply(runtime.all());
    namespace.migrate(replace, failed);
    namespace.awaitReason("TableNotFound");
    namespace.migrate(replace, published);
    JsonNode proof = namespace.awaitReason("Succeeded").path("proof");
    target.execute("INSERT INTO hr.people VALUES (999, 'written since')");

    // The first revision would now get past planning, and the cluster has forgotten that it ever
    // ran.
    source.execute("CREATE TABLE hr.teams AS SELECT 1 AS id");
    deleteMigration();
    namespace.migrate(replace, failed);
    assertThat(namespace.awaitReason("NewRunIdNeeded").at("/conditions/0/message").asText())
        .contains("hr.people", "runId \"second\"");

    namespace.migrate(
        replace, "runId: second, tables: [{schema: hr, name: people, where: id < 9}]");
    namespace.awaitReason("NewRunIdNeeded");

    namespace.migrate(replace, published);
    assertThat(namespace.awaitReason("Succeeded").path("proof")).isEqualTo(proof);
    assertThat(namespace.pods("copy")).isEmpty();
    assertThat(target.query("SELECT count(*), max(id) FROM hr.people"))
        .containsExactly(List.of("301", "999"));
  }

  @Test
  void aMigrationThatIsMadeAgainAtOnceIsNotOverlooked() {
    for (int round = 0; round < 8; round++) {
      namespace.migrate("{connection: target}", PEOPLE);
      namespace.awaitReason("RuntimeNotFound");
      namespace.resources("TableMigration").withName(Namespace.MIGRATION).delete();
    }
  }

  private void assertThatADryRunIsNotReadyAndChangesNothing(String into) {
    namespace.migrate(into, PEOPLE + ", dryRun: true");

    String run = namespace.awaitReason("Tried").path("run").asText();

    assertThat(namespace.row()).contains("Tried", "Dry run: 1 table to copy, about 300 rows");
    assertThat(
            namespace
                .kubectl(
                    "", "get", "migrationrun", run, "-o", "jsonpath={.status.plan.trial.report}")
                .orThrow())
        .contains("CREATE TABLE");
    assertThat(targetTables()).isEmpty();
  }

  private void deleteMigration() {
    namespace
        .resources("TableMigration")
        .withName(Namespace.MIGRATION)
        .withPropagationPolicy(DeletionPropagation.FOREGROUND)
        .delete();
    namespace.eventually(
        () -> namespace.resources("TableMigration").list().getItems(), List::isEmpty);
  }
}
