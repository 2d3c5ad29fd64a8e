package io.tableferry.worker.sync;

import org.jspecify.annotations.Nullable;

/**
 * The final state of one key after a batch of changes.
 *
 * @param row the packed values; empty if the row was deleted
 * @param origin set if the source did not send some values: the key of the target row that has them
 */
@SuppressWarnings("ArrayRecordComponent") // never compared, and a wrapper would cost memory per row
record NetChange(byte[] row, @Nullable String origin) {
  static final NetChange GONE = new NetChange(new byte[0], null);

  boolean gone() {
    return row.length == 0;
  }
}
