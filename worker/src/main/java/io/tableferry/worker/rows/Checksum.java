package io.tableferry.worker.rows;

import com.google.common.base.Strings;
import java.math.BigInteger;

/**
 * A row count and the sum of the rows' hashes. The checksums of a table's partitions add up to the
 * same total, however the table is split.
 *
 * @param digest 32 hex digits; all zeros if the rows were only counted
 */
public record Checksum(long rows, String digest) {
  private static final BigInteger MODULUS = BigInteger.ONE.shiftLeft(128);
  public static final Checksum EMPTY = counted(0);

  public static Checksum counted(long rows) {
    return new Checksum(rows, "0".repeat(32));
  }

  /** False if there are no rows, or they were only counted. */
  public boolean hasDigest() {
    return !digest.equals(EMPTY.digest);
  }

  public Checksum plus(Checksum other) {
    BigInteger sum = new BigInteger(digest, 16).add(new BigInteger(other.digest, 16)).mod(MODULUS);
    return new Checksum(rows + other.rows, Strings.padStart(sum.toString(16), 32, '0'));
  }
}
