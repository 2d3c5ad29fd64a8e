package io.tableferry.worker.spi;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.RowReader;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/**
 * Keeps a reader to its share of a source's maxRowsPerSecond. There are never more readers than
 * maxConnections, so equal shares keep the limit with no word between workers.
 */
public final class Throttle implements RowReader {
  private final RowReader source;
  private final double nanosPerRow;
  private final LongSupplier clock;
  private final LongConsumer sleep;
  private long lastHandedOver;

  Throttle(RowReader source, double rowsPerSecond, LongSupplier clock, LongConsumer sleep) {
    this.source = source;
    this.nanosPerRow = 1e9 / rowsPerSecond;
    this.clock = clock;
    this.sleep = sleep;
    this.lastHandedOver = clock.getAsLong();
  }

  public static RowReader of(ConnectionSpec connection, RowReader source) {
    Integer rate = connection.maxRowsPerSecond();
    return rate == null
        ? source
        : new Throttle(
            source,
            (double) rate / requireNonNull(connection.maxConnections()),
            System::nanoTime,
            nanos -> Uninterruptibles.sleepUninterruptibly(nanos, TimeUnit.NANOSECONDS));
  }

  /**
   * Even the first batch waits, or many small tables would go unchecked. Idle time is not saved up.
   */
  @Override
  public boolean read(Batch batch) {
    if (!source.read(batch)) {
      return false;
    }
    long now = clock.getAsLong();
    long wait = Math.max(0, lastHandedOver + (long) (batch.size() * nanosPerRow) - now);
    sleep.accept(wait);
    lastHandedOver = now + wait;
    return true;
  }

  @Override
  public void close() {
    source.close();
  }
}
