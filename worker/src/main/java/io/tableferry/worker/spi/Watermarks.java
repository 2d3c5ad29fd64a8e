package io.tableferry.worker.spi;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TransactionRange;
import io.tableferry.worker.model.WatermarkBucket;
import io.tableferry.worker.rows.Column;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What incremental loads need from a source. A watermark is the value of an ever-increasing column
 * up to which rows have been copied. Values are numbers, as in a {@code WatermarkWindow}.
 */
public interface Watermarks {
  /** The column's MAX, never rounded up. Empty if there is none, or it has no SQL literal. */
  Optional<BigDecimal> greatest(RowSelection rows, Column column);

  /**
   * The lowest value that no row should have yet, by the source's clock or the column's sequence.
   */
  BigDecimal ceiling(RowSelection rows, Column column);

  /** The current time, by the source's clock if it has one. */
  Instant now();

  /** Whether the column gets its values from a sequence that the catalog shows. */
  boolean drawsOnSequence(RowSelection rows, Column column);

  /** Why {@link #openTransactions} may miss a writer of this column. Empty if it misses none. */
  Optional<String> whyWritersAreUnknown(RowSelection rows, Column column);

  /** IDs of the transactions that are open now, whether or not they have written yet. */
  List<String> openTransactions();

  /** The open transactions that have written, or have taken a value from a sequence. */
  List<String> writingTransactions();

  /** Which of these transactions may still commit. A prepared transaction gets a new ID. */
  List<String> stillOpen(List<String> transactions);

  /**
   * The range of transaction IDs from the oldest writer that may still commit, to the first ID
   * above all finished ones. Empty unless each row shows which transaction wrote it.
   */
  Optional<TransactionRange> unfinishedWriters(RowSelection rows);

  /** Counts the rows in each range of the column, in one query. The key is an integer column. */
  List<WatermarkBucket> buckets(
      RowSelection rows, Column column, List<BigDecimal> ends, @Nullable Column key);

  /** For a rowversion column, the lowest value that an open or future transaction can write. */
  Optional<BigDecimal> leastActiveRowVersion(RowSelection rows, Column column);
}
