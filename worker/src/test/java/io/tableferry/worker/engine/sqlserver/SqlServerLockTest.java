package io.tableferry.worker.engine.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.testkit.Database;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.testkit.tds.tsql.OnPremises;
import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.concurrent.atomic.AtomicInteger;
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

  @Test
  void manyRowsFillAnEmptyTableInBulkUnlessThatWouldBlockSnapshotReaders(@TempDir Path folder)
      throws Exception {
    Database database = TdsServer.shared().newDatabase(new OnPremises());
    Scenario it = new Scenario(Postgres.SERVER, new SqlServer(database), folder);
    String rows = ", partitioning: {count: 1}, query: 'SELECT n FROM generate_series(1, 10000) n'";
    it.targetTable("bulk_loaded", "n int");
    it.targetTable("versioned", "n int");
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      AtomicInteger inBulk = new AtomicInteger();
      proxy.tap(passage -> inBulk.addAndGet(passage.mentions("] WITH (TABLOCK) ([n])") ? 1 : 0));

      it.run("name: bulk_loaded" + rows).assertSucceeded();
      assertThat(inBulk).hasValue(1);

      TdsServer.shared()
          .storageOf(database)
          .execute("UPDATE sys.databases SET snapshot_isolation_state = 1");
      it.run("name: versioned" + rows).assertSucceeded();
      assertThat(inBulk).hasValue(1);
    }
    assertThat(database.number("SELECT COUNT(*) FROM " + it.inTarget("bulk_loaded")))
        .isEqualTo(10_000);
  }
}
