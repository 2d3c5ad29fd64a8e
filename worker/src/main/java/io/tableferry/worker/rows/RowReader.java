package io.tableferry.worker.rows;

/** A stream of rows. */
public interface RowReader extends AutoCloseable {

  /**
 * Clears the batch and fills it with the next rows. Returns false at the end, and on every later call.
 */
  boolean read(Batch batch);

  @Override
  void close();
}
