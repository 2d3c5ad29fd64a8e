package io.tableferry.worker.rows;

import java.math.BigInteger;
import java.util.HexFormat;
import java.util.Optional;

/**
 * Sums {@link RowHash}es modulo 2^128. SQL has no integer of that size, so a hash counts as two
 * signed, big-endian numbers of 64 bits, which a server sums separately.
 */
public final class HashSum {
  private long rows;
  private long high;
  private long low;
  private boolean complete = true;

  /** The checksum for a server's row count, and its sums of the hashes' bytes 1-8 and 9-16. */
  public static Checksum of(long rows, BigInteger firstHalves, BigInteger secondHalves) {
    BigInteger sum = firstHalves.shiftLeft(Long.SIZE).add(secondHalves);
    return checksum(rows, sum.shiftRight(Long.SIZE).longValue(), sum.longValue());
  }

  private static Checksum checksum(long rows, long high, long low) {
    return new Checksum(rows, HexFormat.of().toHexDigits(high) + HexFormat.of().toHexDigits(low));
  }

  public void add(Batch batch, RowHash hash) {
    for (int row = 0; row < batch.size(); row++) {
      add(batch, row, hash);
    }
  }

  public void add(Batch batch, int row, RowHash hash) {
    byte[] bytes = complete && isExact(batch, row) ? hash.of(batch, row) : null;
    if (bytes == null) {
      complete = false;
      return;
    }
    long second = Bytes.getBigLong(bytes, Long.BYTES);
    add(1, Bytes.getBigLong(bytes, 0) - (second < 0 ? 1 : 0), second);
  }

  private static boolean isExact(Batch batch, int row) {
    for (int column = 0; column < batch.width(); column++) {
      if (batch.column(column).isUnreadable(row) || batch.column(column).isCut(row)) {
        return false;
      }
    }
    return true;
  }

  public void add(HashSum other) {
    complete &= other.complete;
    add(other.rows, other.high, other.low);
  }

  private void add(long moreRows, long moreHigh, long moreLow) {
    long sum = low + moreLow;
    high += moreHigh + (Long.compareUnsigned(sum, low) < 0 ? 1 : 0);
    low = sum;
    rows += moreRows;
  }

  /** Empty if a row could not be hashed. */
  public Optional<Checksum> checksum() {
    return complete ? Optional.of(checksum(rows, high, low)) : Optional.empty();
  }
}
