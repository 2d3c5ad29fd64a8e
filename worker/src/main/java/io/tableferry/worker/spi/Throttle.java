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
 * Slows a reader to maxRowsPerSecond divided by maxConnections. There are never more readers than
 * maxConnections, so the source's limit holds without coordination between workers.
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

  /** Waits after the first batch too, or many small tables together would exceed the limit. */
  @Override
  public boolean read(Batch batch) {
    if (!source.read(batch)) {
      return false;
    }
    long now = clock.getAsLong();
    // A reader that was idle may not read faster afterwards.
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
