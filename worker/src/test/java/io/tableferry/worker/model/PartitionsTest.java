package io.tableferry.worker.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PartitionsTest {
  @Test
  void everyKeyIsInExactlyOnePartitionUnlessItIsOutOfRange() {
    Random random = new Random(2);
    for (int round = 0; round < 500; round++) {
      int scale = random.nextInt(2) * 2;
      Column column = new Column("k", ColumnType.decimal(9, scale), true, "decimal");
      BigDecimal lower = BigDecimal.valueOf(random.nextInt(200) - 100, scale);
      BigDecimal upper = lower.add(BigDecimal.valueOf(random.nextInt(60), scale));
      boolean inRangeOnly = random.nextBoolean();
      Partitions partitions =
          Partitions.cut(
              column, new Partitions.Bounds(lower, upper), 1 + random.nextInt(80), inRangeOnly);

      assertThat(holders(partitions, null)).isEqualTo(inRangeOnly ? 0 : 1);
      for (int unscaled = -110; unscaled < 170; unscaled++) {
        BigDecimal key = BigDecimal.valueOf(unscaled, scale);
        boolean wanted = !inRangeOnly || (key.compareTo(lower) >= 0 && key.compareTo(upper) <= 0);
        assertThat(holders(partitions, key)).isEqualTo(wanted ? 1 : 0);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "0, 4, 1",
    "199999, 4, 1",
    "300000, 4, 3",
    "5000000, 4, 4",
    "29360128, 8, 16",
    "900000000000, 4, 10000"
  })
  void theCountGrowsWithTheTable(long rows, int parallelism, int expected) {
    assertThat(new SizeEstimate(rows, 100 * rows).partitions(parallelism)).isEqualTo(expected);
  }

  @Test
  void aFewHugeRowsAreCutToo() {
    assertThat(new SizeEstimate(5000, 8_000_000_000L).partitions(4)).isEqualTo(8);
    assertThat(new SizeEstimate(2, 8_000_000_000L).partitions(4)).isEqualTo(2);
  }

  @Test
  void aHeavyItemGetsARunOfItsOwnAndTheRestStayEven() {
    EvenSplit split = EvenSplit.of(List.of(0L, 90L, 0L, 1L, 1L, 1L, 1L, 1L, 1L, 0L), 4);
    assertThat(split).isEqualTo(new EvenSplit(List.of(3, 5, 7), 90, 96));
  }

  @ParameterizedTest
  @CsvSource({
    "WHOLE_NUMBER, 1e3, 1000",
    "NUMBER, ' -0.50', -0.5",
    "DATE, 2024-02-29, 2024-02-29",
    "TIMESTAMP, 2024-01-31, 2024-01-31 00:00:00",
    "TIMESTAMP, 1969-12-31T23:59:59.5, 1969-12-31 23:59:59.5",
    "INSTANT, 2024-01-31 18:00:00+01:00, 2024-01-31 17:00:00"
  })
  void readsBounds(KeyAxis axis, String bound, String literal) {
    assertThat(axis.parse(bound).map(axis::format)).contains(literal);
  }

  @ParameterizedTest
  @CsvSource({
    "NUMBER, '1,000'",
    "NUMBER, 1e999999999",
    "NUMBER, 1; DROP TABLE t",
    "DATE, 01/02/2024",
    "DATE, 2023-02-29",
    "TIMESTAMP, 2024-01-31 18:00+01:00"
  })
  void refusesAmbiguousBounds(KeyAxis axis, String bound) {
    assertThat(axis.parse(bound)).isEmpty();
  }

  private static long holders(Partitions partitions, BigDecimal key) {
    return IntStream.range(0, partitions.count())
        .filter(partition -> holds((KeyRange) partitions.range(partition), key))
        .count();
  }

  private static boolean holds(KeyRange range, BigDecimal key) {
    if (range == null || key == null) {
      return range == null || range.includesNull();
    }
    return (range.from() == null || key.compareTo(range.from()) >= 0)
        && (range.to() == null || key.compareTo(range.to()) < (range.includesTo() ? 1 : 0));
  }
}
