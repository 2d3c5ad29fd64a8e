package io.tableferry.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.tableferry.testkit.cluster.Command;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.junit.jupiter.api.Test;

/** An Append, so that the target's rows count the runs that copied. */
class ScheduleTest extends ClusterCase {
  private static final ZoneId ZONE = ZoneId.of("Asia/Kolkata");

  @Test
  void itRunsWhenAppliedWhenDueAndWhenAskedButNotAgainWhenMadeAgain() {
    source.execute("CREATE TABLE hr.visits (n int)", "INSERT INTO hr.visits VALUES (1)");
    namespace.runNoProbes();
    namespace.apply(runtime.all());
    ZonedDateTime due = ZonedDateTime.now(ZONE).plusSeconds(80).truncatedTo(ChronoUnit.MINUTES);
    String manifest =
        Namespace.migrationManifest(
            "{connection: target, mode: Append}",
            "tables: [{schema: hr, name: visits}], schedule: {cron: '%d %d * * *', timeZone: %s}"
                .formatted(due.getMinute(), due.getHour(), ZONE));
    namespace.apply(manifest);

    JsonNode times = awaitSuccessFor(due.toInstant());
    assertThat(times.path("nextAt").asText()).isEqualTo(due.plusDays(1).toInstant().toString());
    assertThat(namespace.kubectl("", "get", "migrationruns").orThrow())
        .contains("SCHEDULED", due.minusDays(1).toInstant().toString(), due.toInstant().toString());
    assertThat(target.column("SELECT n FROM hr.visits")).hasSize(2);

    Runnable release = namespace.holdBack("plan");
    assertThat(
            Command.run(
                    "",
                    List.of(
                        Sandbox.DIST.resolve("bin/tableferry").toString(),
                        "run-now",
                        Namespace.MIGRATION,
                        "-n",
                        namespace.name,
                        "--kubectl",
                        namespace.sandbox.cluster().kubectlProgram().toString()))
                .orThrow())
        .contains("erp will run");
    namespace.awaitAttempt(3);
    JsonNode running = namespace.status();
    String request = running.at("/schedule/lastHandledRunNow").asText();
    assertThat(running.path("phase").asText()).isNotEqualTo("Succeeded");
    assertThat(running.at("/conditions/0/status").asText()).isEqualTo("True");
    assertThat(request).isNotEmpty();
    release.run();
    awaitSuccessFor(Instant.parse(running.at("/schedule/lastScheduledAt").asText()));
    assertThat(target.column("SELECT n FROM hr.visits")).hasSize(3);

    namespace.resources("TableMigration").withName(Namespace.MIGRATION).delete();
    namespace.eventually(
        () -> namespace.resources("TableMigration").list().getItems(), List::isEmpty);
    namespace.apply(
        manifest.replace(
            "metadata: {", "metadata: {annotations: {tableferry.io/run-now: '" + request + "'}, "));
    awaitSuccessFor(due.toInstant());
    assertThat(target.column("SELECT n FROM hr.visits")).hasSize(3);
  }

  private JsonNode awaitSuccessFor(Instant time) {
    JsonNode status =
        namespace.awaitStatus(
            seen ->
                seen.at("/schedule/lastSucceededAt").asText().equals(time.toString())
                    || seen.path("phase").asText().equals("Stalled"));
    assertThat(status.path("phase").asText()).as("%s", status).isEqualTo("Succeeded");
    return status.path("schedule");
  }
}
