package io.tableferry.worker.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RunningCli;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One manifest, run by two commands at the same moment. */
class StartedTwiceTest extends OwnSourceTest {

  @BeforeEach
  void aParentAndItsChild() {
    it.sourceTable("a", "id serial PRIMARY KEY, v text UNIQUE");
    it.sourceTable("b", "id int PRIMARY KEY REFERENCES " + it.inSource("a"));
    from.database()
        .execute(
            "INSERT INTO " + it.inSource("a") + " (v) SELECT generate_series(1, 3000)",
            "INSERT INTO " + it.inSource("b") + " VALUES (1)");
  }

  @Test
  void oneSyncGoesOnAndTheOtherSaysThatItWasTakenOver() throws Exception {
    it.spec.put("sync", "{mode: Continuous}");
    Path manifest = manifest();
    try (RunningCli one = new RunningCli(manifest);
        RunningCli other = new RunningCli(manifest)) {
      await().atMost(Duration.ofMinutes(1)).until(() -> one.ended() || other.ended());
      RunningCli winner = one.ended() ? other : one;
      // The message depends on the step in which the loser finds out.
      assertThat((one.ended() ? one : other).outcome().assertFailed(Reason.Superseded).err())
          .containsAnyOf("has claimed the sync", "Another run of this migration");
      from.database().execute("INSERT INTO " + it.inSource("b") + " VALUES (2)");
      winner.untilOutput("2 tables flowing");
      winner.until(() -> assertThat(it.targetRows("b")).containsExactlyInAnyOrder("1", "2"));
    }
    Outcome.ofCli("clean", "--abandon", "-f", manifest.toString()).assertSucceeded();
  }

  @Test
  void bothCopiesSucceedAndEveryRowArrivesOnce() throws Exception {
    Path manifest = manifest();
    try (RunningCli one = new RunningCli(manifest);
        RunningCli other = new RunningCli(manifest)) {
      one.outcome().assertSucceeded();
      other.outcome().assertSucceeded();
    }
    assertThat(it.targetRows("a")).hasSize(3000);
    assertThat(it.workTables()).isEmpty();
  }

  private Path manifest() {
    return it.manifest("name: a, partitioning: {count: 3}", "name: b");
  }
}
