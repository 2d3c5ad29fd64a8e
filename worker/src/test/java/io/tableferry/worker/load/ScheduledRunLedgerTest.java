package io.tableferry.worker.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.cli.Nights;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the worker makes of scheduled times. */
@Tag("slow")
class ScheduledRunLedgerTest {
  private static final String T = "name: t";

  @TempDir Path folder;

  @Test
  void eachTimeCopiesOnceAndNoEarlierTimeOrRevertCopiesOverIt() throws Exception {
    Scenario it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    Nights nights = new Nights(it);
    it.sourceTable("t", "n int", "1");
    it.targetTable("log", "what text(9)");
    it.targetOptions =
        ", preSql: [%s], postSql: [%s]"
            .formatted(
                Scenario.yaml("INSERT INTO " + it.inTarget("log") + " VALUES ('pre')"),
                Scenario.yaml("INSERT INTO " + it.inTarget("log") + " VALUES ('post')"));
    nights.run(1, T).assertSucceeded();
    it.source.insert(it.inSource("t"), List.of("2"));
    nights.run(3, T).assertSucceeded();
    it.source.insert(it.inSource("t"), List.of("3"));

    nights.run(3, T).assertSucceeded();
    nights.run(2, T).assertSucceeded();
    it.run(T).assertSucceeded();
    String narrowed = T + ", where: n > 1";
    assertThat(nights.run(3, narrowed).assertSucceeded().out()).contains("next scheduled time");
    it.run(narrowed).assertFailed(Reason.NewRunIdNeeded);
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "2");
    assertThat(it.targetRows("log")).containsExactly("pre", "post", "pre", "post");

    nights.run(4, T + ", where: 1 / (n - 3) = 0").assertFailed(Reason.StatementFailed);
    nights.run(5, narrowed).assertSucceeded();
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("2", "3");

    // A last one-off copy is not undone by a revert to the schedule.
    it.mode = "Replace";
    it.spec.put("runId", "cut-over");
    it.run(T).assertSucceeded();
    it.spec.remove("runId");
    nights.run(6, narrowed).assertFailed(Reason.NewRunIdNeeded);

    it.name = "other";
    it.run(T).assertSucceeded();
    it.name = "test";
    it.spec.put("runId", "cut-over");
    nights.run(7, T).assertFailed(Reason.NewRunIdNeeded, "default/other");
  }

  @Test
  void createNeverReplacesRowsThatItDidNotPutThere() throws Exception {
    Scenario it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    Nights nights = new Nights(it);
    it.sourceTable("t", "n int PRIMARY KEY", "1");
    it.targetTable("t", "n int", "9");
    it.mode = "Upsert";
    nights.next(T).assertSucceeded();
    it.mode = "Create";
    nights.next(T).assertFailed(Reason.TargetNotEmpty);
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "9");
  }

  @Test
  void theLedgerStopsGrowing() throws Exception {
    Scenario it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    Nights nights = new Nights(it);
    it.sourceTable("t", "n int", "1");
    it.targetTable("log", "n int");
    it.targetOptions =
        ", postSql: [%s]"
            .formatted(Scenario.yaml("INSERT INTO " + it.inTarget("log") + " VALUES (1)"));
    int runs = 2 * Retention.RECENT + 2;
    for (int night = 0; night < runs; night++) {
      nights.next(T).assertSucceeded();
    }
    for (String table : List.of("copies", "units", "chores", "finishes")) {
      assertThat(it.targetQuery("SELECT COUNT(*) FROM " + it.ledgerSchema + "." + table))
          .as(table)
          .containsExactly(
              String.valueOf((Retention.RECENT + 2) * (table.equals("chores") ? 2 : 1)));
    }
    it.source.insert(it.inSource("t"), List.of("2"));
    nights.run(3, T).assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("1");
    assertThat(it.targetRows("log")).hasSize(runs);
    Outcome.ofCli("report", "-o", "json", "-f", it.manifest(T).toString()).assertSucceeded();
  }
}
