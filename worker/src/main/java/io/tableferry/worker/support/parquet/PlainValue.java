package io.tableferry.worker.support.parquet;

import io.tableferry.worker.rows.Bytes;

/** One value in Parquet's plain encoding. A boolean takes one byte. */
interface PlainValue {
  /** The array that holds the value, from {@link #start} on. */
  byte[] bytes();

  int start();

  int length();

  default int asInt() {
    return Bytes.getInt(bytes(), start());
  }

  default long asLong() {
    return Bytes.getLong(bytes(), start());
  }
}
