package io.tableferry.worker.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * {@code tableferry run} on files with two syncs, of which neither would ever let the other start.
 */
@Tag("slow")
class SeveralSyncsTest {
  @TempDir Path folder;
  private Scenario it;

  @BeforeEach
  void twoTables() {
    it = new Scenario(new Postgres(PostgresServer.shared().newDatabase()), Postgres.SERVER, folder);
    it.sourceTable("a", "id int PRIMARY KEY", "1");
    it.sourceTable("b", "id int PRIMARY KEY", "1");
  }

  @Test
  void bothRunUntilTheyAreStoppedAndFinishCutsBothOver() throws Exception {
    Path both = manifests(14);
    try (RunningCli run = new RunningCli(both)) {
      run.untilOutput("steady: Syncing: 1 table flowing", "batches: Syncing: 1 table flowing");
      it.source.insert(it.inSource("a"), List.of("2"));
      it.source.insert(it.inSource("b"), List.of("2"));
      run.until(() -> assertThat(it.targetRows("a")).hasSize(2).hasSameSizeAs(it.targetRows("b")));
    }
    it.source.insert(it.inSource("b"), List.of("3"));

    assertThat(Outcome.ofCli("run", "--finish", "-f", both.toString()).assertSucceeded().out())
        .contains("steady: Succeeded. 1 table, 2 rows", "batches: Succeeded. 1 table, 3 rows");
    assertThat(
            it.source
                .database()
                .column(
                    "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()"))
        .isEmpty();
  }

  @Test
  void limitsThatAreTooSmallToShareAndAFinishOfNothingAreRefused() throws IOException {
    Outcome plain = Outcome.ofCli("run", "--finish", "-f", it.manifest("name: a").toString());
    assertThat(plain.err()).contains("no migration in the files has spec.sync");
    assertThat(plain.exitCode()).isEqualTo(2);

    Outcome shared = Outcome.ofCli("run", "-f", manifests(9).toString());
    assertThat(shared.err()).contains("share their runtime's limits", "5 of from");
    assertThat(shared.exitCode()).isEqualTo(2);
    assertThat(Outcome.ofCli("run", "-f", manifests(4).toString()).err())
        .contains("up to 5 connections to from");
  }

  private Path manifests(int sourceConnections) throws IOException {
    it.name = "steady";
    it.spec.put("sync", "{mode: Continuous}");
    String first =
        Files.readString(it.manifest("name: a"))
            .replace("secretName: from", "secretName: from, maxConnections: " + sourceConnections);
    it.name = "batches";
    it.spec.put("sync", "{mode: Batch, interval: 2s}");
    String second = Files.readString(it.manifest("name: b"));
    return Files.writeString(
        folder.resolve("both.yaml"), first + second.substring(second.lastIndexOf("\n---\n")));
  }
}
