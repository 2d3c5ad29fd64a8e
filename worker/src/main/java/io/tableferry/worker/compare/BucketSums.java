package io.tableferry.worker.compare;

import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Digest;
import io.tableferry.worker.rows.RowReader;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * The first pass over one side: rows are dealt into buckets by key, and each bucket is summed.
 * Buckets whose sums differ between the sides say which rows are worth a second look.
 */
public final class BucketSums {
  private static final int BUCKETS = 1 << 16;

  private final HashLayout layout;
  private final long[] rows = new long[BUCKETS];
  private final long[] low = new long[BUCKETS];
  private final long[] high = new long[BUCKETS];

  /** Only without a key, where no row can be paired with its changed self. */
  private final long[] columnSums;

  public BucketSums(HashLayout layout) {
    this.layout = layout;
    columnSums = new long[layout.key().isEmpty() ? layout.columns().size() : 0];
  }

  public static BucketSums of(HashLayout layout, RowReader reader) {
    BucketSums sketch = new BucketSums(layout);
    Digest digest = new Digest(layout.columns());
    int[] all = layout.all();
    int[] key = layout.identifying();
    Batch batch = new Batch(all.length);
    while (reader.read(batch)) {
      for (int row = 0; row < batch.size(); row++) {
        var hash = digest.hash(batch, row, all);
        int bucket =
            bucket((layout.key().isEmpty() ? hash : digest.hash(batch, row, key)).getAsLong());
        sketch.rows[bucket]++;
        sketch.low[bucket] += hash.getLeastSignificantBits();
        sketch.high[bucket] += hash.getMostSignificantBits();
        for (int column = 0; column < sketch.columnSums.length; column++) {
          sketch.columnSums[column] += digest.hash(batch, row, column).getAsLong();
        }
      }
    }
    return sketch;
  }

  static int bucket(long keyHash) {
    return (int) keyHash & (BUCKETS - 1);
  }

  public synchronized void add(BucketSums part) {
    Arrays.setAll(rows, bucket -> rows[bucket] + part.rows[bucket]);
    Arrays.setAll(low, bucket -> low[bucket] + part.low[bucket]);
    Arrays.setAll(high, bucket -> high[bucket] + part.high[bucket]);
    Arrays.setAll(columnSums, column -> columnSums[column] + part.columnSums[column]);
  }

  public long rows() {
    return LongStream.of(rows).sum();
  }

  long rowsIn(int bucket) {
    return rows[bucket];
  }

  int[] bucketsUnlike(BucketSums other) {
    return IntStream.range(0, BUCKETS)
        .filter(
            bucket ->
                rows[bucket] != other.rows[bucket]
                    || low[bucket] != other.low[bucket]
                    || high[bucket] != other.high[bucket])
        .toArray();
  }

  List<String> columnsUnlike(BucketSums other) {
    return IntStream.range(0, columnSums.length)
        .filter(column -> columnSums[column] != other.columnSums[column])
        .mapToObj(column -> layout.columns().get(column).name())
        .toList();
  }
}
