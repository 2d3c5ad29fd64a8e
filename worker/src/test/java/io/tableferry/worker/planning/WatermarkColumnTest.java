package io.tableferry.worker.planning;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TransactionRange;
import io.tableferry.worker.model.WatermarkBucket;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.Watermarks;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WatermarkColumnTest {
  private static final Column CHANGED =
      new Column("changed", ColumnType.temporal(ColumnType.Kind.TIMESTAMP, 6), false, "timestamp");

  @ParameterizedTest
  @CsvSource({
    "America/New_York, America/New_York",
    "America/Los_Angeles, UTC",
    "America/Santiago, UTC",
    "Atlantic/Azores, Atlantic/Azores",
    "Europe/Berlin, Europe/Berlin"
  })
  void noRowFallsBehindTheWatermarkWhenClocksGoBack(ZoneId clients, ZoneId server) {
    Instant summer =
        Instant.parse(
            clients.getId().endsWith("Santiago") ? "2024-01-01T00:00:00Z" : "2024-07-01T00:00:00Z");
    Instant change = clients.getRules().nextTransition(summer).getInstant();
    Table table = new Table(server);
    WatermarkColumn column =
        new WatermarkColumn(
            table,
            new RowSelection(null, null, null),
            CHANGED,
            KeyAxis.TIMESTAMP,
            BigDecimal.ZERO,
            false,
            false);
    BigDecimal watermark = BigDecimal.ZERO;
    for (int minute = -180; minute <= 480; minute += 10) {
      Instant written = change.plus(Duration.ofMinutes(minute));
      BigDecimal value = wallClock(written, clients);
      assertThat(value).as("written at %s", written).isGreaterThanOrEqualTo(watermark);
      table.values.add(value);
      table.now = written.plusSeconds(1);
      watermark = column.top().map(watermark::max).orElse(watermark);
    }
    assertThat(watermark)
        .as("it has moved on")
        .isGreaterThan(wallClock(change.plus(Duration.ofHours(4)), clients));
  }

  private static BigDecimal wallClock(Instant time, ZoneId zone) {
    return BigDecimal.valueOf(LocalDateTime.ofInstant(time, zone).toEpochSecond(ZoneOffset.UTC));
  }

  /** On a server whose clock the test sets, and where each transaction commits at once. */
  private static final class Table implements Watermarks {
    private final TreeSet<BigDecimal> values = new TreeSet<>();
    private final ZoneId zone;
    private Instant now;

    Table(ZoneId zone) {
      this.zone = zone;
    }

    @Override
    public Optional<BigDecimal> greatest(RowSelection rows, Column column) {
      return Optional.ofNullable(
          rows.window() == null ? values.last() : values.lower(rows.window().to()));
    }

    @Override
    public BigDecimal ceiling(RowSelection rows, Column column) {
      return wallClock(now, zone).min(wallClock(now, ZoneOffset.UTC));
    }

    @Override
    public Instant now() {
      return now;
    }

    @Override
    public boolean drawsOnSequence(RowSelection rows, Column column) {
      return false;
    }

    @Override
    public Optional<String> whyWritersAreUnknown(RowSelection rows, Column column) {
      return Optional.empty();
    }

    @Override
    public Optional<TransactionRange> unfinishedWriters(RowSelection rows) {
      return Optional.empty();
    }

    @Override
    public List<WatermarkBucket> buckets(
        RowSelection rows, Column column, List<BigDecimal> ends, Column key) {
      throw new UnsupportedOperationException();
    }

    @Override
    public List<String> openTransactions() {
      return List.of();
    }

    @Override
    public List<String> writingTransactions() {
      return List.of();
    }

    @Override
    public List<String> stillOpen(List<String> transactions) {
      return List.of();
    }

    @Override
    public Optional<BigDecimal> leastActiveRowVersion(RowSelection rows, Column column) {
      return Optional.empty();
    }
  }
}
