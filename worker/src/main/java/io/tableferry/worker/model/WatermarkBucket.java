package io.tableferry.worker.model;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * A summary of the rows in one range of the incremental column, below the watermark. Deletes and
 * updates may remove rows from the range, but no row should ever be added to it.
 *
 * @param end excluded; the range starts at the end of the previous bucket
 * @param greatestKey null if there are no rows, or the table has no integer key
 * @param keySum 0 if the table has no integer key
 */
public record WatermarkBucket(
    BigDecimal end, long rows, @Nullable BigDecimal greatestKey, BigDecimal keySum) {

  /** Whether the difference from the earlier bucket cannot be explained by removed rows alone. */
  public boolean gainedRowsSince(WatermarkBucket earlier) {
    return rows > earlier.rows
        || (rows == earlier.rows && keySum.compareTo(earlier.keySum) != 0)
        || (greatestKey != null
            && earlier.greatestKey != null
            && greatestKey.compareTo(earlier.greatestKey) > 0);
  }

  /** Merges this bucket with the next. */
  public WatermarkBucket plus(WatermarkBucket next) {
    BigDecimal greatest =
        greatestKey == null || next.greatestKey == null
            ? (greatestKey == null ? next.greatestKey : greatestKey)
            : greatestKey.max(next.greatestKey);
    return new WatermarkBucket(next.end, rows + next.rows, greatest, keySum.add(next.keySum));
  }
}
