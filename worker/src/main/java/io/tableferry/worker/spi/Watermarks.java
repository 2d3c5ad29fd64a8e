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

/** What a source can tell of how far a rising column has got. Values are as in a {@code Window}. */
public interface Watermarks {
  /** The greatest value, not rounded up; empty if there is none that a literal can say. */
  Optional<BigDecimal> greatest(RowSelection rows, Column column);

  /** The least value that cannot have been given out yet, by the clock or the column's sequence. */
  BigDecimal ceiling(RowSelection rows, Column column);

  /** By the source's clock, if it can tell. */
  Instant now();

  /** Whether a sequence that the source knows of gives the column its values. */
  boolean drawsOnSequence(RowSelection rows, Column column);

  /**
   * Why {@link #openTransactions} does not show all who may yet commit an old value; empty if it
   * does.
   */
  Optional<String> whyWritersAreUnknown(RowSelection rows, Column column);

  /** Names for the transactions that are open now, whether or not they have written yet. */
  List<String> openTransactions();

  /** Those of them that have written, or have drawn on a sequence. */
  List<String> writingTransactions();

  /** Those of them that may still commit, perhaps under other names. */
  List<String> stillOpen(List<String> transactions);

  /**
   * The IDs from that of the oldest transaction that may still commit a write, to the first that no
   * finished transaction has reached. Empty unless these rows show which transaction wrote them.
   */
  Optional<TransactionRange> unfinishedWriters(RowSelection rows);

  /** One for each of the ascending ends, by a single query. The key is an integer column. */
  List<WatermarkBucket> buckets(
      RowSelection rows, Column column, List<BigDecimal> ends, @Nullable Column key);

  /** If the column is a row version: the least that an open or a future transaction can have. */
  Optional<BigDecimal> leastActiveRowVersion(RowSelection rows, Column column);
}
