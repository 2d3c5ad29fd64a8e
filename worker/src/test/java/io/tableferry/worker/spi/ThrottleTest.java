package io.tableferry.worker.spi;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.RowReader;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ThrottleTest {
  private long now;

  /** Batches of 100 rows, each of which takes so long to come. */
  private RowReader source(long... millis) {
    Iterator<Long> times = LongStream.of(millis).iterator();
    return new RowReader() {
      @Override
      public boolean read(Batch batch) {
        batch.clear();
        if (times.hasNext()) {
          now += TimeUnit.MILLISECONDS.toNanos(times.next());
          IntStream.range(0, 100).forEach(row -> batch.endRow());
        }
        return batch.size() > 0;
      }

      @Override
      public void close() {}
    };
  }

  @Test
  void everyBatchWaitsItsTurnAndSlownessEarnsNoBurst() {
    RowReader rows = new Throttle(source(0, 200, 3000, 0), 200, () -> now, nanos -> now += nanos);
    List<Long> handedOver = new ArrayList<>();
    for (Batch batch = new Batch(1); rows.read(batch); ) {
      handedOver.add(TimeUnit.NANOSECONDS.toMillis(now));
    }
    assertThat(handedOver).containsExactly(500L, 1000L, 4000L, 4500L);
  }
}
