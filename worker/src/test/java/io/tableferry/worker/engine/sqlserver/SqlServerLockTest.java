package io.tableferry.worker.engine.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.testkit.Database;
import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class SqlServerLockTest {
  @Test
  void aPublishNamesWhoBlocksItAndLetsOtherWritersPass(@TempDir Path folder) throws Exception {
    Scenario it = new Scenario(Postgres.SERVER, SqlServer.SERVER, folder);
    it.sourceTable("t", "id int NOT NULL", "1", "2");
    it.targetTable("t", "id int NOT NULL", "7");
    it.mode = "Replace";
    Database database = it.target.database();
    try (Connection batch =
            database.withUrl(database.url() + ";applicationName=nightly").connect();
        Statement statement = batch.createStatement()) {
      batch.setAutoCommit(false);
      statement.execute("INSERT INTO " + it.inTarget("t") + " VALUES (8)");
      try (RunningCli cli = new RunningCli(it.manifest("name: t"))) {
        cli.untilOutput("t is locked by session", "nightly");
        database.execute(
            "SET LOCK_TIMEOUT 20000", "INSERT INTO " + it.inTarget("t") + " VALUES (9)");
        batch.commit();

        cli.outcome().assertSucceeded();
      }
    }
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "2");
  }
}
