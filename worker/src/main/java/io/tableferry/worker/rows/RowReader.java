package io.tableferry.worker.rows;

/** A stream of rows. */
public interface RowReader extends AutoCloseable {

  /** Clears the batch and fills it with the next rows. Returns false once no rows are left. */
  boolean read(Batch batch);

  @Override
  void close();
}
