package io.tableferry.worker.engine.synapse;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class SynapseLockTest {
  private static final Duration LONG_RUNNING = Duration.ofSeconds(5);

  @Test
  void aSwitchDoesNotQueueBehindALongTransaction(@TempDir Path folder) throws Exception {
    Scenario it = new Scenario(Postgres.SERVER, Pool.standIn(), folder);
    it.sourceTable("t", "id int", "1", "2");
    it.targetTable("t", "id int", "7");
    it.mode = "Replace";
    try (Connection report = it.target.database().connect();
        Statement statement = report.createStatement()) {
      report.setAutoCommit(false);
      statement.execute("SELECT id FROM " + it.inTarget("t"));
      Thread.sleep(LONG_RUNNING.toMillis());
      try (RunningCli cli = new RunningCli(it.manifest("name: t"))) {
        cli.untilOutput(it.targetSchema + ".t is locked by session SID");
        assertThat(it.targetRows("t")).containsExactly("7");
        report.commit();

        cli.outcome().assertSucceeded();
      }
    }
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "2");
  }
}
