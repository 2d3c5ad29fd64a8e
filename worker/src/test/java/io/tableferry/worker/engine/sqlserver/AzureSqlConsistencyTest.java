package io.tableferry.worker.engine.sqlserver;

import static io.tableferry.testkit.FaultPoints.SQL_SERVER_READ_WRITE_COUNT;
import static io.tableferry.testkit.FaultPoints.STORE_RECEIPT;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.testkit.FaultProxy;
import io.tableferry.worker.contract.ConsistencyContract;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.TestServer;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Snapshot isolation, and no database snapshots. */
class AzureSqlConsistencyTest extends ConsistencyContract {
  private static final SqlServer SERVER = SqlServer.standIn();

  @Override
  protected TestServer source() {
    return SERVER;
  }

  @Override
  protected Means means() {
    return Means.SnapshotTransaction;
  }

  @Test
  void planningThatSeesWritesReadsTheTableOnceAndWhole() throws Exception {
    try (FaultProxy sourceProxy = new FaultProxy(it.sourceLogin.url())) {
      it.sourceLogin = it.sourceLogin.withUrl(sourceProxy.url());
      FaultProxy.Hold watching = sourceProxy.holdReply(SQL_SERVER_READ_WRITE_COUNT, 0, 0);
      CompletableFuture<Outcome> run = runInBackground(TABLE);
      watching.awaitReached();
      write("UPDATE %s SET v = v + n + n - 301");
      watching.release();

      assertPublishedWithTheTotal(run.get(), "t");
      assertThat(run.get().out()).contains("is being written").doesNotContain("writers must wait");
      assertThat(targetProxy.timesSent(STORE_RECEIPT)).isOne();
    }
  }
}
