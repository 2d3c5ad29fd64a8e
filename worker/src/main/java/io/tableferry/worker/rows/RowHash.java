package io.tableferry.worker.rows;

import org.jspecify.annotations.Nullable;

/**
 * Hashes a row as a target's server hashes it once it is stored. It shares no code with the load's
 * encoder, because an error that both make would not be found. One thread uses it.
 */
public interface RowHash {

  /**
   * The row's hash, of which the first 16 bytes count. Null if a value has no exact form, such as a
   * time with more digits than the column holds. A value is never rounded or cut to fit.
   */
  byte @Nullable [] of(Batch batch, int row);
}
