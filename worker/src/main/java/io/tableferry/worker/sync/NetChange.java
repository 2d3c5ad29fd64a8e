package io.tableferry.worker.sync;

import org.jspecify.annotations.Nullable;

/**
 * What a key has come to.
 *
 * @param row packed; empty if the key is gone
 * @param origin set if some values are absent: the key under which the target has them
 */
@SuppressWarnings("ArrayRecordComponent") // never compared, and a wrapper would cost memory per row
record NetChange(byte[] row, @Nullable String origin) {
  static final NetChange GONE = new NetChange(new byte[0], null);

  boolean gone() {
    return row.length == 0;
  }
}
