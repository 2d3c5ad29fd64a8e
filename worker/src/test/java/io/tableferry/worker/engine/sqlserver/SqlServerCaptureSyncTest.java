package io.tableferry.worker.engine.sqlserver;

import static io.tableferry.worker.TestMain.TIMINGS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.contract.Demand;
import io.tableferry.contract.Migration;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.SyncReport;
import io.tableferry.contract.Task;
import io.tableferry.contract.Unit;
import io.tableferry.testkit.CdcStandIn;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.worker.commands.Steps;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.CountedSockets.Count;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.TSqlDialect;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A whole sync from the stand-in for SQL Server's CDC, one step at a time. */
@Tag("slow")
class SqlServerCaptureSyncTest {
  private static final Duration SCAN_EVERY = Duration.ofMillis(100);
  private static final String STOCK = "name: stock";

  private final ScheduledExecutorService job = Executors.newSingleThreadScheduledExecutor();
  private final Map<Step.Kind, Integer> mostConnections = new HashMap<>();
  private Scenario it;
  private CdcStandIn cdc;
  private Count connections;
  private final Secrets secrets =
      (secret, key) ->
          Optional.ofNullable(
              (secret.equals("from") ? it.sourceLogin : it.targetLogin).secret().get(key));

  @BeforeEach
  void open(@TempDir Path folder) {
    it = new Scenario(SqlServer.newStandIn(), Postgres.SERVER, folder);
    cdc = new CdcStandIn(it.sourceLogin, it.sourceSchema);
    connections = new Count(it.sourceLogin);
    it.sourceLogin = connections.database;
    Future<?> unused =
        job.scheduleAtFixedRate(
            () -> {
              cdc.pass(SCAN_EVERY);
              cdc.scan();
            },
            0,
            SCAN_EVERY.toMillis(),
            TimeUnit.MILLISECONDS);
  }

  @AfterEach
  void close() {
    job.shutdownNow();
  }

  @Test
  void changesWithOneLsnArriveAcrossARestartASwitchIsAGapAndTheCutOverEndsIt() throws IOException {
    it.sourceTable("stock", "id int PRIMARY KEY, q int", "1, 10");
    it.sourceTable("filled", "id int PRIMARY KEY");
    cdc.enable("stock", "stock", "id int, q int");
    cdc.enable("filled", "filled", "id int");
    it.spec.put("sync", "{mode: Batch, interval: 1h}");
    assertThat(run(STOCK, "name: filled").flowing()).isEqualTo(2);
    assertThat(it.targetRows("stock")).containsExactly("1|10");

    it.sourceLogin.execute(
        "UPDATE " + it.inSource("stock") + " SET q = 14",
        "INSERT INTO " + it.inSource("filled") + " VALUES (5)"); // with no change, as by SWITCH
    cdc.log("stock", 3, 1, "1, 10");
    cdc.log("stock", 4, 1, "1, 11");
    cdc.log("stock", 3, 2, "1, 11");
    cdc.log("stock", 4, 2, "1, 12");
    cdc.log("stock", 1, 3, "1, 12");
    cdc.log("stock", 2, 4, "1, 13");
    cdc.log("stock", 3, 5, "1, 13");
    cdc.log("stock", 4, 5, "1, 14");
    cdc.commit();
    SyncReport second = run(STOCK, "name: filled");
    assertThat(it.targetRows("stock")).containsExactly("1|14");
    assertThat(second.flowing()).isOne();
    assertThat(second.problems())
        .singleElement()
        .satisfies(
            problem -> {
              assertThat(problem.reason()).isEqualTo(Reason.ChangesLost);
              assertThat(problem.message()).contains("filled", "SWITCH");
            });

    assertThat(mostConnections).containsEntry(Step.Kind.Plan, 2).containsEntry(Step.Kind.Sync, 2);

    it.spec.put("sync", "{mode: Batch, interval: 1h, finish: true}");
    SyncReport last = run(STOCK, "name: filled, reload: again");
    assertThat(last.state()).isEqualTo(SyncReport.State.Finished);
    assertThat(last.changes()).as("none was applied twice").isEqualTo(second.changes());
    assertThat(it.targetRows("stock")).containsExactly("1|14");
    assertThat(it.targetRows("filled")).containsExactly("5");
  }

  @Test
  void anOpenWriteIsFoundWithNoRightButToReadItsTable() throws Exception {
    it.sourceTable("stock", "id int PRIMARY KEY, q int", "1, 10");
    List<TableName> tables = List.of(new TableName(it.sourceSchema, "stock"));
    try (ChangeCapture capture = captureAs(TdsServer.shared().newReader(it.sourceLogin));
        ChangeCapture owner = captureAs(it.sourceLogin);
        Connection writer = it.sourceLogin.connect();
        Statement statement = writer.createStatement()) {
      writer.setAutoCommit(false);
      statement.execute("SELECT * FROM " + it.inSource("stock"));
      assertThat(capture.openTransactions(tables)).isEmpty();
      statement.execute("UPDATE " + it.inSource("stock") + " SET q = 11");
      assertThat(capture.openTransactions(tables))
          .singleElement()
          .satisfies(write -> assertThat(write.name()).contains("stock", "VIEW SERVER STATE"));
      assertThat(owner.openTransactions(tables))
          .singleElement()
          .satisfies(
              write -> {
                assertThat(write.name())
                    .startsWith("session ")
                    .contains(it.sourceLogin.secret().get("username"));
                assertThat(write.age()).isNotNull();
              });
      writer.commit();
      assertThat(capture.openTransactions(tables)).isEmpty();
    }
  }

  private ChangeCapture captureAs(Database login) throws IOException {
    return new SqlServerCapture(
        new Session(
            migration(STOCK).source(),
            (secret, key) -> Optional.ofNullable(login.secret().get(key)),
            new TSqlDialect()));
  }

  /** Plans, loads and syncs, each step as a new worker would. */
  private SyncReport run(String... tables) throws IOException {
    Migration migration = migration(tables);
    RunPlan plan = perform(migration, Step.PLAN, 0).plan();
    for (Unit unit : plan.units()) {
      for (Step step : List.of(plan.copy(unit), plan.publish(unit))) {
        for (int index = 0; index < plan.indexesOf(step); index++) {
          perform(migration, step, index);
        }
      }
    }
    return perform(migration, new Step(Step.Kind.Sync, "", 0), 0).sync();
  }

  private Report perform(Migration migration, Step step, int index) {
    connections.takeMost();
    Report report = Steps.run(new Task(migration, step, index), secrets, TIMINGS, soFar -> {});
    assertThat(report.failure()).isNull();
    int demand = Demand.of(migration, step.kind()).get("from");
    int most = connections.takeMost();
    assertThat(most).as("source connections, %s", step).isLessThanOrEqualTo(demand);
    mostConnections.merge(step.kind(), most, Math::max);
    return report;
  }

  private Migration migration(String... tables) throws IOException {
    YAMLMapper yaml = new YAMLMapper();
    Map<String, JsonNode> specs = new HashMap<>();
    yaml.readerFor(JsonNode.class)
        .<JsonNode>readValues(it.manifest(tables).toFile())
        .readAll()
        .forEach(document -> specs.put(document.get("kind").asText(), document.get("spec")));
    return Migration.resolve(
        "default",
        it.name,
        yaml.treeToValue(specs.get("TableMigration"), TableMigrationSpec.class),
        yaml.treeToValue(specs.get("IntegrationRuntime"), IntegrationRuntimeSpec.class));
  }
}
