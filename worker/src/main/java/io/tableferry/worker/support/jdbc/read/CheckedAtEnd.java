package io.tableferry.worker.support.jdbc.read;

import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.RowReader;

/** Runs a check after the last row, so that a failed check stops the partition from committing. */
record CheckedAtEnd(RowReader rows, Runnable check) implements RowReader {

  @Override
  public boolean read(Batch batch) {
    boolean more = rows.read(batch);
    if (!more) {
      check.run();
    }
    return more;
  }

  @Override
  public void close() {
    rows.close();
  }
}
