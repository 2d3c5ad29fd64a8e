package io.tableferry.worker.contract;

import static io.tableferry.testkit.FaultPoints.STORE_RECEIPT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import org.junit.jupiter.api.Test;

/** More consistency tests, for sources whose partitions share one snapshot. */
public abstract class SharedSnapshotContract extends ConsistencyContract {
  /** How many of Tableferry's snapshots are open in the source. */
  protected abstract long heldSnapshots();

  /** Ends the snapshot, as can happen when the snapshot holder dies. */
  protected abstract void loseSnapshot();

  @Override
  protected Means means() {
    return Means.SharedSnapshot;
  }

  @Test
  protected void aSnapshotThatLastsNeedsNoSecondTryAndIsLetGo() throws Exception {
    try (Transfers transfers = transfers()) {
      Outcome outcome =
          runChanging(
              TABLE,
              () -> {
                assertThat(heldSnapshots()).isOne();
                write("INSERT INTO %s VALUES (301, 1)");
                transfers.awaitMore();
              });

      assertPublishedWithTheTotal(outcome, "t");
    }
    assertThat(targetProxy.timesSent(STORE_RECEIPT)).isEqualTo(3);
    assertNoSnapshotIsLeft();
  }

  @Test
  protected void onAQuietSourceAKillCostsNoFinishedPartition() throws Exception {
    write("UPDATE %s SET v = v + n + n - 301");
    killAt(afterAPartitionCommits());

    assertThat(it.run(TABLE).assertSucceeded().out())
        .containsPattern("consistency (Snapshot|Unchanged) as of");

    assertThat(balances("t").stream().mapToInt(balance -> balance).sum()).isEqualTo(100 * ACCOUNTS);
    assertThat(targetProxy.timesSent(STORE_RECEIPT)).isEqualTo(3);
    assertNoSnapshotIsLeft();
  }

  @Test
  protected void withTheSnapshotLostWhileMoneyMovesTheTableIsReadAgain() throws Exception {
    try (Transfers transfers = transfers()) {
      Outcome outcome =
          runChanging(
              TABLE,
              () -> {
                loseSnapshot();
                transfers.awaitMore();
              });

      assertPublishedWithTheTotal(outcome, "t");
      assertThat(outcome.out()).contains("Reading it again");
    }
    assertNoSnapshotIsLeft();
  }

  @Test
  protected void killedWithItsHolderAndThenWhileReadingAgainItStillHasTheTotal() throws Exception {
    try (Transfers transfers = transfers()) {
      killAt(afterAPartitionCommits());
      transfers.awaitMore();
      // The next CREATE TABLE creates the work table of the next epoch.
      killAt(targetProxy.holdReply("CREATE TABLE", 0, 0));

      assertPublishedWithTheTotal(it.run(TABLE), "t");
    }
    assertNoSnapshotIsLeft();
  }

  protected void assertNoSnapshotIsLeft() {
    await().atMost(Duration.ofMinutes(1)).until(() -> heldSnapshots() == 0);
  }
}
