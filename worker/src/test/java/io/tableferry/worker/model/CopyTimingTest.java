package io.tableferry.worker.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.rows.Checksum;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CopyTimingTest {
  @Test
  void tenThousandPartitionsFitAProofWithTheirSumsAndTheirPause() {
    long weekend = Duration.ofDays(2).toMillis();
    Random random = new Random(6);
    List<CopyTiming> all =
        IntStream.range(0, 10_000)
            .mapToObj(
                index -> {
                  long start = 1_800_000_000_000L + index * 5_000L + (index >= 7_777 ? weekend : 0);
                  return new CopyTiming(
                      start,
                      start + 40_000,
                      1,
                      400_000_000,
                      random.nextInt(20_000),
                      10_000,
                      10_000);
                })
            .toList();

    List<CopyTiming> kept =
        CopyTiming.of(all.stream().map(Receipt.exact(Checksum.EMPTY)::timed).toList());

    assertThat(kept).hasSizeBetween(CopyTiming.MAX_IN_PROOF / 2, CopyTiming.MAX_IN_PROOF);
    assertThat(LedgerJson.write(kept)).hasSizeLessThan(10_000);
    assertThat(CopyTiming.stretches(kept, 0)).hasSize(2).isEqualTo(CopyTiming.stretches(all, 0));
  }

  @Test
  void anyNumberOfPausesStaysWithinTheBound() {
    Random random = new Random(7);
    for (int count = 1; count < 400; count++) {
      List<CopyTiming> all =
          random
              .longs(count, 0, 10_000_000)
              .mapToObj(start -> new CopyTiming(start, start + 10, 1, 1, 2, 3, 5))
              .toList();
      List<CopyTiming> kept = CopyTiming.condense(all, 16);
      assertThat(kept).hasSizeLessThanOrEqualTo(16);
      assertThat(kept.stream().reduce(CopyTiming::plus))
          .isEqualTo(all.stream().reduce(CopyTiming::plus));
    }
  }

  @Test
  void receiptsOfEarlierReleasesHaveNone() {
    assertThat(CopyTiming.of(List.of(Receipt.exact(Checksum.EMPTY)))).isEmpty();
  }
}
