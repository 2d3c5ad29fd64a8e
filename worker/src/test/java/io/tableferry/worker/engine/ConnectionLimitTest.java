package io.tableferry.worker.engine;

import static io.tableferry.worker.TestMain.TIMINGS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.contract.Demand;
import io.tableferry.contract.Migration;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.Task;
import io.tableferry.contract.Unit;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.commands.Steps;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.CountedSockets.Count;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class ConnectionLimitTest {
  private static final String TABLE = "name: t, partitioning: {column: id, count: 6}";

  @TempDir Path folder;
  private Scenario it;
  private Count source;
  private Count target;

  private void copying(int rows, TestServer from, TestServer to) {
    it = new Scenario(from, to, folder);
    it.sourceTable("t", "id int NOT NULL, filler text(150)");
    from.database()
        .execute(
            "INSERT INTO %s SELECT generate_series(1, %d), repeat('x', 150)"
                .formatted(it.inSource("t"), rows));
    source = new Count(it.sourceLogin);
    target = new Count(it.targetLogin);
    it.sourceLogin = source.database;
    it.targetLogin = target.database;
    it.spec.put("parallelism", "6");
  }

  private Outcome run(String ofSource, String ofTarget, String command) throws IOException {
    Path file = it.manifest(TABLE);
    // The CLI has no pods, but must read a runtime that places them.
    Files.writeString(
        file,
        Files.readString(file)
            .replace(
                "\n  connections:",
                "\n  worker: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{operator: Exists}]}\n  connections:")
            .replace("secretName: from", "secretName: from, " + ofSource)
            .replace("secretName: to", "secretName: to, " + ofTarget));
    return Outcome.ofCli(command, "-f", file.toString());
  }

  private Migration migration(String moreFields) throws IOException {
    TableMigrationSpec spec =
        new ObjectMapper()
            .readValue(
                """
        {"source": {"connection": "from"}, "target": {"connection": "to", "schema": "%s", "ledgerSchema": "%s"}, "parallelism": 6, %s
         "tables": [{"schema": "%s", "name": "t", "partitioning": {"column": "id", "count": 6}}]}"""
                    .formatted(it.targetSchema, it.ledgerSchema, moreFields, it.sourceSchema),
                TableMigrationSpec.class);
    return new Migration(
        "ns",
        "it",
        spec,
        connection("from", it.sourceLogin),
        connection("to", it.targetLogin),
        null);
  }

  private static ConnectionSpec connection(String name, Database database) {
    // It leaves the publisher three of the four threads that its table is worth.
    return new ObjectMapper()
        .convertValue(
            Map.of(
                "name",
                name,
                "type",
                database.type(),
                "url",
                database.url(),
                "secretName",
                name,
                "maxConnections",
                8),
            ConnectionSpec.class);
  }

  private Report perform(Migration migration, Step step, int index) {
    Report report =
        Steps.run(
            new Task(migration, step, index),
            (secret, key) ->
                Optional.ofNullable(
                    (secret.equals("from") ? it.sourceLogin : it.targetLogin).secret().get(key)),
            TIMINGS,
            soFar -> {});
    assertThat(report.failure()).isNull();
    return report;
  }

  private void copy(Migration migration, RunPlan plan, Unit unit) throws Exception {
    CompletableFuture<Report> holder =
        CompletableFuture.supplyAsync(
            () -> perform(migration, plan.hold(unit), 0), task -> new Thread(task).start());
    IntStream.range(0, unit.indexes()).forEach(index -> perform(migration, plan.copy(unit), index));
    holder.get();
  }

  private void assertHeld(Migration migration, Step.Kind kind) {
    Map<String, Integer> demand = Demand.of(migration, kind);
    assertThat(source.takeMost()).as("source, %s", kind).isLessThanOrEqualTo(demand.get("from"));
    assertThat(target.takeMost()).as("target, %s", kind).isEqualTo(demand.get("to"));
  }

  @Test
  void noTaskOpensMoreThanItsDemand() throws Exception {
    // With a foreign table about, a reader asks whether its own rows come from one.
    Database own = PostgresServer.shared().newDatabase();
    PostgresServer.shared()
        .superuser(own.column("SELECT current_database()").get(0))
        .execute(
            "CREATE FOREIGN DATA WRAPPER nothing",
            "CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing",
            "CREATE FOREIGN TABLE public.far (id int) SERVER nowhere");
    copying(400_000, new Postgres(own), Postgres.SERVER);

    Migration migration = migration("");

    RunPlan plan = perform(migration, Step.PLAN, 0).plan();
    assertHeld(migration, Step.Kind.Plan);
    Unit unit = plan.units().get(0);
    copy(migration, plan, unit);
    assertThat(List.of(source.takeMost(), target.takeMost()))
        .as("a holder and a copier")
        .containsOnly(2);
    // Without the other verifiers' shares, the publisher reads back for itself.
    perform(migration, plan.verify(unit), 0);
    assertHeld(migration, Step.Kind.Verify);
    perform(migration, plan.publish(unit), 0);
    assertHeld(migration, Step.Kind.Publish);
  }

  @Test
  void aSyncNeedsAllOfItsDemandOnlyAtItsCutOver() throws Exception {
    copying(600, new Postgres(PostgresServer.shared().newDatabase()), Postgres.SERVER);
    it.source.database().execute("ALTER TABLE %s ADD PRIMARY KEY (id)".formatted(it.inSource("t")));
    String sync = "\"sync\": {\"mode\": \"Batch\", \"finish\": %s},";
    Migration migration = migration(sync.formatted(false));
    RunPlan plan = perform(migration, Step.PLAN, 0).plan();
    Unit unit = plan.units().get(0);
    copy(migration, plan, unit);
    perform(migration, plan.publish(unit), 0);
    int guard = 1; // the pod opens it, beside the step
    int demand = Demand.of(migration, Step.Kind.Sync).get("from");

    source.takeMost();
    perform(migration, plan.syncRound(1), 0);
    assertThat(source.takeMost() + guard).isEqualTo(demand - 1);

    Migration finishing = migration(sync.formatted(true));
    RunPlan last = perform(finishing, Step.PLAN, 0).plan();
    source.takeMost();
    perform(finishing, last.syncRound(1), 0);
    assertThat(source.takeMost() + guard).isEqualTo(demand);
  }

  @ParameterizedTest
  @CsvSource({"1, 1", "3, 100", "100, 2"})
  void theCommandsKeepBothLimits(int ofSource, int ofTarget) throws Exception {
    int rows = 600;
    copying(rows, Postgres.SERVER, ofTarget == 2 ? SqlServer.SERVER : Postgres.SERVER);

    for (String command : List.of("run", "verify")) {
      run("maxConnections: " + ofSource, "maxConnections: " + ofTarget, command).assertSucceeded();
      assertThat(source.takeMost()).as(command).isBetween(1, ofSource);
      assertThat(target.takeMost()).as(command).isBetween(1, ofTarget);
    }
    assertThat(it.target.database().number("SELECT count(*) FROM " + it.inTarget("t")))
        .isEqualTo(rows);
  }

  @Test
  void aThrottledRunOutlastsItsTimeoutAndResumes() throws Exception {
    copying(6000, Postgres.SERVER, Postgres.SERVER);
    it.spec.put("timeout", "3s");

    run("maxConnections: 1, maxRowsPerSecond: 500", "maxConnections: 1", "run")
        .assertFailed(Reason.TimedOut, "spec.timeout");
    assertThat(it.targetTables()).doesNotContain("t");

    it.spec.remove("timeout");
    it.spec.put("suspend", "true");
    it.run(TABLE).assertFailed(Reason.InvalidSpec, "spec.suspend");
    it.spec.remove("suspend");
    it.run(TABLE).assertSucceeded();
    assertThat(it.targetRows("t")).hasSize(6000);
  }
}
