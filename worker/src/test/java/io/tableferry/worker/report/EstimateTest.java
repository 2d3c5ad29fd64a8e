package io.tableferry.worker.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.api.ConnectionType;
import io.tableferry.api.Verify;
import io.tableferry.worker.load.Rehearsal.Sample;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.CopyTiming;
import io.tableferry.worker.model.Partitions;
import io.tableferry.worker.model.ReadSpec;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Checksum;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EstimateTest {
  @Test
  void theLargeTableDecidesTheDurationAndTheLimit() {
    Sample large = sample(1_000_000, 8, 2_000, 500);
    Sample small = sample(1_000, 1, 0, 9_000);

    assertThat(text(4, large, small))
        .contains(
            "about 1,001,000 rows takes from 13 min, if 4 workers",
            "to 50 min",
            "limit: the source",
            "is rough")
        .doesNotContain("under 2 s", "too low");
  }

  @Test
  void onePartitionGainsNothingFromMoreWorkers() {
    assertThat(text(4, sample(1_000_000, 1, 2_000, 500))).contains("takes about 50 min.");
  }

  @Test
  void aShortSampleAndAnUnknownSizeAreSaid() {
    assertThat(text(4, sample(1_000_000, 1, 20, 5), sample(0, 1, 20, 5)))
        .contains("under 2 s", "too low for 1 table");
  }

  private static String text(int workers, Sample... samples) {
    return String.join("\n", Estimate.lines(List.of(samples), workers));
  }

  /** The first 1,000 rows of a table, which took 500 ms to read back. */
  private static Sample sample(long estimatedRows, int partitions, long source, long target) {
    TableName name = new TableName("s", "t");
    ReadSpec reading =
        new ReadSpec(
            ConnectionType.valueOf("PostgreSQL"),
            new SourceRelation(name, null, Map.of()),
            null,
            "",
            new Partitions.ByFile(Collections.nCopies(partitions - 1, 0)),
            estimatedRows,
            0,
            null);
    long spent = source + target;
    return new Sample(
        TablePlan.of(reading, new ColumnMapping(List.of(), 0), name, Verify.Checksum),
        Receipt.exact(Checksum.counted(1_000))
            .timed(new CopyTiming(0, spent, 1, 50_000, source, 0, target)),
        false,
        500,
        spent + 600);
  }
}
