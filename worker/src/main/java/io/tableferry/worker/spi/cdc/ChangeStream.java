package io.tableferry.worker.spi.cdc;

import io.tableferry.worker.model.LogPosition;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A source's changes, in commit order. A stream reads ahead only a bounded number of bytes, and
 * stays usable even if it is not read for hours.
 */
public interface ChangeStream extends AutoCloseable {
  /**
   * The next event, or null if none came within the timeout. If the connection is lost it throws,
   * and never reconnects by itself.
   */
  @Nullable Change next(Duration timeout);

  /**
   * Lets the source discard its changes up to the position, which may be far behind what was read.
   * Only this method allows that. The source is told at the latest when {@link #close} returns.
   */
  void acknowledge(LogPosition position);

  @Override
  void close();
}
