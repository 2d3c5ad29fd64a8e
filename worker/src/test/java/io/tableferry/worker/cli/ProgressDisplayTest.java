package io.tableferry.worker.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ProgressDisplayTest {
  @Test
  void aLineHasATimeLeftOnlyWhileTheEstimateHolds() {
    assertThat(ProgressDisplay.line(1_000, 4_000, 1, 4, 10))
        .isEqualTo(
            "1,000 of about 4,000 rows (25%), 1 of 4 partitions, 10 rows/s, about 5 min left to copy");
    assertThat(ProgressDisplay.line(1_000, 0, 1, 4, 10))
        .isEqualTo("1,000 rows, 1 of 4 partitions, 10 rows/s");
    assertThat(ProgressDisplay.line(1_000, 4_000, 1, 4, 0)).endsWith("0 rows/s");
    assertThat(ProgressDisplay.line(1_000, 4_000, 4, 4, 10))
        .isEqualTo("1,000 rows, 4 of 4 partitions, 10 rows/s; verifying");
  }
}
