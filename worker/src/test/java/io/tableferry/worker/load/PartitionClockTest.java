package io.tableferry.worker.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.model.CopyTiming;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.RowReader;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On clocks that the test moves. */
class PartitionClockTest {
  private long wall;
  private long cpu;

  /** With too few processors all work takes longer, and no server is to blame. */
  @ParameterizedTest
  @ValueSource(ints = {1, 4})
  void onlyTimeWithoutWorkIsAWait(int slowdown) {
    PartitionClock clock = new PartitionClock(() -> wall, () -> cpu);
    pass(500, 0, slowdown); // the query
    RowReader source = clock.reading(reader(batch -> pass(30, 5, slowdown)));
    RowReader converted =
        clock.loading(
            reader(
                batch -> {
                  source.read(batch);
                  pass(0, 2, slowdown);
                }));
    for (int batch = 0; batch < 10; batch++) {
      converted.read(new Batch(1));
      pass(7, 3, slowdown);
    }

    CopyTiming timing = clock.timing();

    assertThat(List.of(timing.source(), timing.worker(), timing.target()))
        .containsExactly(800L, 100L * slowdown, 70L);
    assertThat(timing.end() - timing.start()).isEqualTo(timing.spent());
  }

  private void pass(long waiting, long working, int slowdown) {
    wall += (waiting + working * slowdown) * 1_000_000;
    cpu += working * 1_000_000;
  }

  private static RowReader reader(Consumer<Batch> work) {
    return new RowReader() {
      @Override
      public boolean read(Batch batch) {
        work.accept(batch);
        return true;
      }

      @Override
      public void close() {}
    };
  }
}
