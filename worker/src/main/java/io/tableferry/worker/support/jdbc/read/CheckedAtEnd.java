package io.tableferry.worker.support.jdbc.read;

import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.RowReader;

/**
 * Holds back the end of the rows until a check has passed, so that no receipt is written without
 * it.
 */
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
