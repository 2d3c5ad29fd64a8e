package io.tableferry.worker.support.changetable;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Where a stream's change rows come from, in the order of their commits. */
interface Events extends AutoCloseable {
  /** Null if none came in time. */
  @Nullable Event poll(Duration patience);

  @Override
  void close();

  /** It stands for one row of a change table for each image that it has. */
  record Event(
      ChangeTable table, String lsn, @Nullable RowImage before, @Nullable RowImage after) {}
}
