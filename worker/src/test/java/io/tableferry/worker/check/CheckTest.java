package io.tableferry.worker.check;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.google.common.collect.Streams;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.CliProcess;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.db2.Db2;
import io.tableferry.worker.engine.fabric.Warehouse;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import io.tableferry.worker.engine.synapse.Pool;
import io.tableferry.worker.model.ScratchSchema;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@code tableferry check} on each kind of source and target. Synapse has a class of its own. */
class CheckTest extends CheckCase {
  @Test
  void postgresPassesLeavesTheUsersTablesAloneAndRemovesWhatAKilledCheckLeft() throws IOException {
    Postgres target = new Postgres(PostgresServer.shared().newDatabase("checked"));
    Scenario it = new Scenario(Postgres.SERVER, target, folder);
    it.sourceTable("people", COLUMNS, ROW);
    it.targetTable("people", "id int", "7");
    it.targetOptions = ", preSql: [DROP TABLE %s.people]".formatted(it.targetSchema);
    it.spec.put("sync", "{mode: Continuous}");
    ScratchSchema killed = ScratchSchema.create(Instant.now().minus(Duration.ofDays(1)), "");
    ScratchSchema running = ScratchSchema.create(Instant.now(), "");
    Stream.of(killed.name(), killed.ledger(), running.name()).forEach(target::createSchema);
    target.createTable(killed.name() + ".modes", "id int");

    Outcome outcome = check(it, "name: people").assertSucceeded();

    assertThat(names(outcome, "pass"))
        .contains(
            "source.cdc", "planning", "values.BulkInsert", "mode.Upsert", "keys.Replace", "sync");
    assertThat(outcome.out()).contains("It has the scratch schema " + running.name() + ".");
    assertThat(target.database().column("SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_'"))
        .containsExactlyInAnyOrder("public", "information_schema", it.targetSchema, running.name());
    assertThat(it.targetRows("people")).containsExactly("7");
    assertThat(
            Postgres.SERVER
                .database()
                .column(
                    "SELECT pubname FROM pg_publication_tables WHERE schemaname = '"
                        + it.sourceSchema
                        + "'"))
        .isEmpty();
  }

  @Test
  void sqlServerPassesAsSourceAndTarget() throws IOException {
    Scenario it = new Scenario(SqlServer.SERVER, SqlServer.SERVER, folder);
    it.sourceTable("people", COLUMNS, ROW);

    Outcome outcome = check(it, "name: people").assertSucceeded();

    assertThat(names(outcome, "skipped"))
        .containsExactly("source.incremental", "source.cdc", "storage", "transform");
    assertNothingLeft(it);
  }

  @Test
  void db2IntoFabricPasses() throws IOException {
    Scenario it = new Scenario(Db2.SERVER, Warehouse.SERVER, folder);
    it.sourceTable("people", COLUMNS, ROW);

    Outcome outcome = check(it, "name: people").assertSucceeded();

    assertThat(names(outcome, "skipped"))
        .containsExactly("source.incremental", "source.cdc", "keys", "keys.Replace");
    assertNothingLeft(it);
  }

  @Test
  void aFolderPassesAsTargetWithTheCommandOfTheManualsJob() throws IOException {
    Scenario it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    it.sourceTable("people", COLUMNS, ROW);
    Path lake = Files.createDirectory(folder.resolve("lake"));
    Path manifest = it.manifest("name: people");
    Files.writeString(
        manifest,
        Files.readString(manifest)
            .replaceFirst(
                "\\{name: to, type.*?secretName: to}",
                "{name: to, type: Directory, url: '" + lake.toUri() + "'}"));

    // A kubelet mounts each key of a Secret as a link into the folder ..data.
    Path mounted = folder.resolve("mounted");
    Files.move(manifest, Files.createDirectories(mounted.resolve("..data")).resolve("all.yaml"));
    Files.createSymbolicLink(mounted.resolve("all.yaml"), Path.of("..data/all.yaml"));
    String page =
        Files.readString(Path.of(System.getProperty("tableferry.root"), "docs/reference/check.md"));
    JsonNode container =
        new YAMLMapper()
            .readTree(page.replaceFirst("(?s).*```yaml(.*?)```.*", "$1"))
            .at("/spec/template/spec/containers/0");
    String mountPath = container.at("/volumeMounts/0/mountPath").asText();
    String[] arguments =
        Streams.stream(container.get("command"))
            .skip(1)
            .map(word -> word.asText().replace(mountPath, mounted.toString()))
            .toArray(String[]::new);

    Outcome outcome = Outcome.ofCli(arguments).assertSucceeded();

    assertThat(names(outcome, "pass")).contains("values.files", "mode.Append", "clean");
    assertThat(lake).isEmptyDirectory();
  }

  @Test
  void theReportOfFailuresNamesNoTableRowHostOrSecret() throws IOException {
    Scenario it = new Scenario(Postgres.SERVER, Pool.standIn(), folder);
    it.sourceTable("people", COLUMNS, ROW);
    it.staging = new TestServer.Staging(it.staging.url() + "gone", it.staging.secret());
    String table = "name: people, where: 'CAST(name AS int) > 0'";

    Outcome outcome = checkAsJson(it, table);

    assertThat(failures(new ObjectMapper().readTree(outcome.out()).get(0)))
        .contains("source.rows", "storage");
    assertThat(outcome.out()).contains("The check storage failed.");
    assertAnonymous(it, outcome, it.staging.url().replaceFirst(".*/", ""));
    assertThat(check(it, table).out()).as("the text for the user").contains(".people: ");
  }

  @Test
  void ctrlCRemovesTheScratchSchemaAndTheStagedFiles() throws Exception {
    Scenario it = new Scenario(Postgres.SERVER, Warehouse.STAND_IN, folder);
    it.sourceTable("people", COLUMNS, ROW);
    String manifest = it.manifest("name: people").toString();

    try (CliProcess check = new CliProcess(List.of(), "check", "-f", manifest)) {
      check.awaitOutput("values.CopyInto");
      check.terminate();
      assertThat(check.finish().out())
          .contains("pass     remove-scratch")
          .doesNotContain("fabric.labels", "fail", "passed");
    }
    assertNothingLeft(it);
  }
}
