package io.tableferry.worker.engine.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.worker.contract.CliProcess;
import io.tableferry.worker.contract.RouteTest;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.support.tsql.TSqlErrors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Azure's outages, as the stand-in's logins give them. RetryBudgetTest has the long waits. */
@Tag("slow")
class OutageTest extends RouteTest {
  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  @Override
  protected TestServer target() {
    return SqlServer.SERVER;
  }

  @Test
  void aPauseIsWaitedForUntilSigtermAndAFailoverUntilItEnds() throws Exception {
    it.sourceTable("t", "n int", "1");
    it.targetLogin = TdsServer.shared().newDatabase();

    TdsServer.shared().failLogins(it.targetLogin, 42108);
    try (CliProcess run = it.start("name: t")) {
      run.awaitOutput("Waiting up to 24 hours: connection to: the pool or capacity is paused");
      run.terminate();
    }

    Runnable endOutage = TdsServer.shared().failLogins(it.targetLogin, 40613);
    try (CliProcess run = it.start("name: t")) {
      run.awaitOutput("Waiting up to 10 minutes: connection to: error 40613");
      endOutage.run();
      assertThat(run.finish().exitCode()).isZero();
    }
    assertThat(it.targetLogin.column("SELECT n FROM " + it.inTarget("t"))).containsExactly("1");
  }

  @Test
  void aPauseIsKnownByItsWordsWhateverItsNumber() {
    assertThat(TSqlErrors.diagnose(1, 20, "Cannot connect to database when it is paused.").reason())
        .isEqualTo(Reason.ServerPaused);
    assertThat(
            TSqlErrors.diagnose(
                    1,
                    16,
                    "Unable to complete the action because this Fabric capacity is currently paused.")
                .reason())
        .isEqualTo(Reason.ServerPaused);
    assertThat(
            TSqlErrors.diagnose(
                    245, 16, "Failed to convert 'Cannot connect to database when it is paused'.")
                .reason())
        .isEqualTo(Reason.ValueDoesNotFit);
  }
}
