package io.tableferry.worker.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ScheduledRunTest {
  /** Rare, so that none comes while a test runs. */
  private static final String LEAP_DAYS = "{cron: '0 0 29 2 *', timeZone: Europe/Berlin}";

  private Scenario it;

  @BeforeEach
  void servers(@TempDir Path folder) {
    it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
  }

  @Test
  void anOccurrenceRunsOnceAndNowMakesAnother() {
    it.sourceTable("t", "n int", "1");
    it.mode = "Append";
    assertThat(runNow().err()).contains("--now needs a schedule");
    it.spec.put("schedule", LEAP_DAYS);

    assertThat(it.run("name: t").assertSucceeded().out()).contains("-02-28T23:00:00Z");
    it.run("name: t").assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("1");

    runNow().assertSucceeded();
    it.run("name: t").assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("1", "1");
  }

  @Test
  void aScheduleThatWasRemovedComesBackOnlyWithANewRunId() {
    it.sourceTable("t", "n int", "1");
    it.mode = "Replace";
    it.spec.put("schedule", LEAP_DAYS);
    it.run("name: t").assertSucceeded();
    it.spec.remove("schedule");
    it.run("name: t").assertSucceeded();
    it.target.insert(it.inTarget("t"), List.of("99"));

    it.spec.put("schedule", LEAP_DAYS);
    runNow().assertFailed(Reason.NewRunIdNeeded, "schedule that has since been removed");
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "99");
    it.spec.put("runId", "again");
    runNow().assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("1");
  }

  @Test
  void aScheduleThatALaterRunIdEndedIsNotBroughtBackByARevert() {
    it.sourceTable("t", "n int", "1");
    it.mode = "Replace";
    it.spec.put("schedule", LEAP_DAYS);
    runNow().assertSucceeded();
    assertThat(
            Outcome.ofCli("report", "-o", "json", "-f", it.manifest("name: t").toString())
                .exitCode())
        .isZero();
    it.target.insert(it.inTarget("t"), List.of("98"));
    it.spec.remove("schedule");
    it.run("name: t").assertSucceeded();
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "98");

    it.spec.put("runId", "cut-over");
    it.run("name: t").assertSucceeded();
    it.target.insert(it.inTarget("t"), List.of("99"));
    it.spec.remove("runId");
    it.spec.put("schedule", LEAP_DAYS);
    runNow().assertFailed(Reason.NewRunIdNeeded);
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "99");
  }

  @Test
  void whatCannotGoTogetherIsRefusedBeforeAnythingIsContacted() {
    assertRefused("name: t, reload: a", "reload needs sync");
    it.targetOptions = ", onSchemaChange: Recreate";
    assertRefused("name: t", "onSchemaChange needs");
    it.spec.put("schedule", "{cron: '0 2 * * *', timeZone: Mars}");
    assertRefused("name: t", "is not a known time zone");
    it.spec.put("sync", "{mode: Continuous}");
    assertRefused("name: t", "schedule or sync");
    it.spec.remove("schedule");
    assertRefused("name: t, where: 'n > 1'", "sync follows whole tables");
    assertRefused("name: t, incremental: {column: n}", "sync follows whole tables");
    assertRefused("name: t, columns: [{name: n, expression: n + 1}]", "with an expression");
    it.mode = "Upsert";
    it.spec.put("maxRejectedRows", "1");
    assertRefused("name: t", "Create or Replace", "remove maxRejectedRows");
    it.spec.put("sync", "{mode: Continuous, interval: 5m}");
    assertRefused("name: t", "interval needs mode: Batch");
  }

  private Outcome runNow() {
    return Outcome.ofCli("run", "--now", "-f", it.manifest("name: t").toString());
  }

  private void assertRefused(String table, String... causes) {
    Outcome outcome = it.run(table);
    assertThat(outcome.err()).contains(causes);
    assertThat(outcome.exitCode()).isEqualTo(2);
  }
}
