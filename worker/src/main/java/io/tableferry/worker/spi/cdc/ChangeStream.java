package io.tableferry.worker.spi.cdc;

import io.tableferry.worker.model.LogPosition;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A source's changes. It reads only a bounded number of bytes ahead, and outlasts hours of not
 * being asked.
 */
public interface ChangeStream extends AutoCloseable {
  /**
   * Null if nothing came in time. It never carries on by itself after a lost connection, but
   * throws.
   */
  @Nullable Change next(Duration patience);

  /**
   * Lets the source forget all up to a position, which may be far behind the stream. Nothing else
   * does. The source has heard of it by the time that {@link #close} returns.
   */
  void acknowledge(LogPosition position);

  @Override
  void close();
}
