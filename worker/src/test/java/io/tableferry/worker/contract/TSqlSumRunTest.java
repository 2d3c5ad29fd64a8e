package io.tableferry.worker.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.FaultProxy.Hold;
import io.tableferry.worker.TestMain;
import io.tableferry.worker.engine.fabric.Warehouse;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import io.tableferry.worker.engine.synapse.Pool;
import io.tableferry.worker.runtime.Timings.Summing;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs in which SQL Server, Synapse or Fabric sums the rows. */
@Tag("slow")
class TSqlSumRunTest {
  private static final String SUM = ") AS hashes";
  private static final String READ_BACK = "SELECT [id], ";

  @TempDir Path folder;

  static List<TestServer> targets() {
    return List.of(SqlServer.standIn(), Pool.standIn(), Warehouse.STAND_IN);
  }

  private Scenario into(TestServer target) {
    Scenario it = new Scenario(Postgres.SERVER, target, folder);
    it.sourceTable(
        "t",
        "id int, name varchar(9), note text, n numeric(9,2), f float8, u uuid, b bytea, at timestamptz",
        "1, 'é🙂', '', 0.5, 0.1, gen_random_uuid(), '\\x00', '2001-02-03 04:05:06.007+00'",
        "2, 'a', NULL, NULL, NULL, NULL, NULL, NULL");
    return it;
  }

  private static CompletableFuture<Outcome> start(Scenario it, FaultProxy proxy) {
    it.targetLogin = it.targetLogin.withUrl(proxy.url());
    String manifest = it.manifest("name: t").toString();
    return CompletableFuture.supplyAsync(
        () -> Outcome.ofCli(TestMain.TIMINGS.with(Summing.ALWAYS), "run", "-f", manifest),
        task -> new Thread(task).start());
  }

  @ParameterizedTest
  @MethodSource("targets")
  void aDamagedValueIsCaughtAndAnIntactTableIsNotReadBack(TestServer target) throws Exception {
    Scenario it = into(target);
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      Hold sum = proxy.holdRequest(SUM, 0);
      CompletableFuture<Outcome> run = start(it, proxy);
      sum.awaitReached();
      String workTable = it.workTables().get(0);
      target.database().execute("UPDATE " + workTable + " SET name = 'a ' WHERE id = 2");
      sum.release();
      run.get().assertFailed(Reason.VerificationFailed);
      assertThat(it.targetTables()).doesNotContain("t");
      int readBacks = proxy.timesSent(READ_BACK);
      assertThat(readBacks).isPositive();

      assertThat(start(it, proxy).get().assertSucceeded().out())
          .contains("checksum verified in the target");
      assertThat(proxy.timesSent(READ_BACK)).isEqualTo(readBacks);
    }
  }

  @Test
  void aRefusedSumLeadsToTheReadBack() throws Exception {
    Scenario it = into(SqlServer.standIn());
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      Hold sum = proxy.holdRequest(SUM, 0);
      Hold readBack = proxy.holdRequest(READ_BACK, 0);
      CompletableFuture<Outcome> run = start(it, proxy);
      sum.awaitReached();
      String workTable = it.targetTables().get(0);
      String rename = "EXEC sp_rename '" + it.targetSchema + ".%s', '%s', 'OBJECT'";
      it.target.database().execute(rename.formatted(workTable, "hidden"));
      sum.release();
      readBack.awaitReached();
      it.target.database().execute(rename.formatted("hidden", workTable));
      readBack.release();

      assertThat(run.get().assertSucceeded().out())
          .contains("checksum verified")
          .doesNotContain("verified in the target");

      it.spec.put("parallelism", "1"); // the stand-in cannot find the longest varbinary(max)
      String encoding = "CAST(N'x' AS varbinary(2))";
      int asked = proxy.timesSent(encoding);
      String manifest = it.manifest("name: t").toString();
      Outcome verify =
          Outcome.ofCli(TestMain.TIMINGS.with(Summing.ALWAYS), "verify", "-f", manifest);
      assertThat(verify.assertSucceeded().out()).contains("summed in the target");
      assertThat(proxy.timesSent(encoding) - asked)
          .as("no reader of the source connects to the target")
          .isOne();
    }
  }
}
