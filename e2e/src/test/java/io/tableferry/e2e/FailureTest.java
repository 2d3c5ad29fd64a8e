package io.tableferry.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** What goes wrong, as it shows in kubectl get, and how a user recovers. */
@Order(1)
class FailureTest extends ClusterCase {

  /** One migration meets every failure in turn, so that only two of its runs copy. */
  @Test
  void eachFailureIsShownAndItsFixTakesEffect() throws IOException {
    target.execute(
        "CREATE SCHEMA hr",
        "CREATE TABLE hr.people (id int, name varchar(40))",
        "INSERT INTO hr.people VALUES (7, 'kept')");
    namespace.runNoProbes();

    anUnreachableHostIsShownWhileItIsRetried();
    aWrongPasswordStallsAtOnceAndTheRetryAnnotationResumes();
    anUnknownTableStallsAndItsCauseOutlivesThePod();
    aTargetWithRowsStallsUnderCreate();
    aChangedValueInTheWorkTableIsNeverPublished();

    assertThat(targetTables()).containsExactly("hr.people");
    assertThat(target.column("SELECT name FROM hr.people")).containsExactly("kept");
  }

  private void anUnreachableHostIsShownWhileItIsRetried() throws IOException {
    // Bound but not listening, so the port refuses connections and no one else can take it.
    try (Socket closed = new Socket()) {
      closed.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      namespace.apply(
          runtime
              .with(
                  "source",
                  source.withUrl("jdbc:postgresql://127.0.0.1:" + closed.getLocalPort() + "/erp"))
              .all());
      namespace.migrate("tables: [{schema: hr, name: people}, {schema: hr, name: peple}]");

      JsonNode status = namespace.awaitReason("ConnectionFailed");
      assertThat(status.path("phase").asText()).isEqualTo("Planning");
      assertThat(namespace.row()).startsWith("erp Planning Retrying: ").contains("source");
    }
  }

  private void aWrongPasswordStallsAtOnceAndTheRetryAnnotationResumes() {
    // The new URL takes effect without a retry, and reaches the server.
    namespace.apply(
        runtime.with("source", source.withLogin(source.username(), "not-the-password")).all());
    String run = namespace.awaitReason("AuthenticationFailed").path("run").asText();

    assertThat(namespace.row()).startsWith("erp Stalled ").contains("source", "password");
    assertThat(namespace.pods())
        .filteredOn(pod -> run.equals(pod.getMetadata().getLabels().get("tableferry.io/run")))
        .hasSize(1);

    namespace.apply(runtime.with("source", source).secrets());
    namespace.retry("1");
    namespace.awaitAttempt(3);
  }

  private void anUnknownTableStallsAndItsCauseOutlivesThePod() {
    JsonNode stalled = namespace.awaitReason("TableNotFound");
    assertThat(stalled.path("lastHandledRetry").asText()).isEqualTo("1");

    namespace.client.resourceList(namespace.jobs()).delete();
    namespace.eventually(namespace::pods, List::isEmpty);

    assertThat(namespace.row()).startsWith("erp Stalled ").contains("hr.peple");
    assertThat(namespace.status()).isEqualTo(stalled);
    assertThat(namespace.jobs()).isEmpty();
    assertThat(namespace.events())
        .anyMatch(
            event ->
                event.getType().equals("Warning")
                    && event.getReason().equals("AuthenticationFailed"));
  }

  private void aTargetWithRowsStallsUnderCreate() {
    namespace.migrate(PEOPLE);
    namespace.awaitReason("TargetNotEmpty");

    assertThat(namespace.row()).startsWith("erp Stalled ").contains("hr.people", "Replace");
  }

  private void aChangedValueInTheWorkTableIsNeverPublished() {
    Database empty = PostgresServer.shared().newDatabase();
    Runnable release = namespace.holdBack("publish");
    namespace.apply(runtime.with("target", empty).runtime()); // this edit alone ends the stall
    namespace.awaitAttempt(5);
    namespace.awaitReason("Publishing");
    List<String> work = tablesOf(empty).stream().filter(table -> table.startsWith("hr.")).toList();
    assertThat(work).hasSize(1).doesNotContain("hr.people");
    empty.execute("UPDATE " + work.get(0) + " SET name = 'person 71' WHERE id = 17");
    release.run();

    namespace.awaitReason("VerificationFailed");
    assertThat(namespace.row())
        .startsWith("erp Stalled 0/1 ")
        .contains("hr.people")
        .doesNotContain("person");
    assertThat(tablesOf(empty)).doesNotContain("hr.people");

    namespace.retry("again");
    namespace.awaitAttempt(6);
    namespace.awaitReason("Succeeded");
    assertPeopleArrived(empty);
  }
}
