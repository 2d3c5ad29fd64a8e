package io.tableferry.worker.model;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * The rows in one range of an incremental column, below the watermark. Deletes and updates take
 * rows out of such a range, and nothing should put one in.
 *
 * @param end excluded; the range starts where the bucket before it ends
 * @param greatestKey null without rows, or without an integer key
 * @param keySum 0 without an integer key
 */
public record WatermarkBucket(
    BigDecimal end, long rows, @Nullable BigDecimal greatestKey, BigDecimal keySum) {

  /** Whether rows that only left could not have made this of the earlier one. */
  public boolean gainedRowsSince(WatermarkBucket earlier) {
    return rows > earlier.rows
        || (rows == earlier.rows && keySum.compareTo(earlier.keySum) != 0)
        || (greatestKey != null
            && earlier.greatestKey != null
            && greatestKey.compareTo(earlier.greatestKey) > 0);
  }

  /** This one and the next as one. */
  public WatermarkBucket plus(WatermarkBucket next) {
    BigDecimal greatest =
        greatestKey == null || next.greatestKey == null
            ? (greatestKey == null ? next.greatestKey : greatestKey)
            : greatestKey.max(next.greatestKey);
    return new WatermarkBucket(next.end, rows + next.rows, greatest, keySum.add(next.keySum));
  }
}
