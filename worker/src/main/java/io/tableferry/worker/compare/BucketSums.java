package io.tableferry.worker.compare;

import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Digest;
import io.tableferry.worker.rows.RowReader;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * The first pass of a comparison, over source or target. Each row goes into a bucket by its key's
 * hash, and each bucket sums its rows' hashes. The second pass examines only buckets that differ.
 */
final class BucketSums {
  private static final int BUCKETS = 1 << 16;

  private final HashLayout layout;
  private final long[] rows = new long[BUCKETS];
  private final long[] low = new long[BUCKETS];
  private final long[] high = new long[BUCKETS];

  /** Sums by column, for a table without a key: they are the only way to find changed columns. */
  private final long[] columnSums;

  BucketSums(HashLayout layout) {
    this.layout = layout;
    columnSums = new long[layout.key().isEmpty() ? layout.columns().size() : 0];
  }

  static BucketSums of(HashLayout layout, RowReader reader) {
    BucketSums sums = new BucketSums(layout);
    Digest digest = new Digest(layout.columns());
    int[] all = layout.all();
    int[] key = layout.identifying();
    Batch batch = new Batch(all.length);
    while (reader.read(batch)) {
      for (int row = 0; row < batch.size(); row++) {
        var hash = digest.hash(batch, row, all);
        int bucket =
            bucket((layout.key().isEmpty() ? hash : digest.hash(batch, row, key)).getAsLong());
        sums.rows[bucket]++;
        sums.low[bucket] += hash.getLeastSignificantBits();
        sums.high[bucket] += hash.getMostSignificantBits();
        for (int column = 0; column < sums.columnSums.length; column++) {
          sums.columnSums[column] += digest.hash(batch, row, column).getAsLong();
        }
      }
    }
    return sums;
  }

  /** Reads rows, and returns the action that adds them. So a retried read adds none twice. */
  Runnable scan(RowReader reader) {
    BucketSums part = of(layout, reader);
    return () -> add(part);
  }

  static int bucket(long keyHash) {
    return (int) keyHash & (BUCKETS - 1);
  }

  synchronized void add(BucketSums part) {
    Arrays.setAll(rows, bucket -> rows[bucket] + part.rows[bucket]);
    Arrays.setAll(low, bucket -> low[bucket] + part.low[bucket]);
    Arrays.setAll(high, bucket -> high[bucket] + part.high[bucket]);
    Arrays.setAll(columnSums, column -> columnSums[column] + part.columnSums[column]);
  }

  long rows() {
    return LongStream.of(rows).sum();
  }

  long rowsIn(int bucket) {
    return rows[bucket];
  }

  int[] bucketsDifferingFrom(BucketSums other) {
    return IntStream.range(0, BUCKETS)
        .filter(
            bucket ->
                rows[bucket] != other.rows[bucket]
                    || low[bucket] != other.low[bucket]
                    || high[bucket] != other.high[bucket])
        .toArray();
  }

  List<String> columnsDifferingFrom(BucketSums other) {
    return IntStream.range(0, columnSums.length)
        .filter(column -> columnSums[column] != other.columnSums[column])
        .mapToObj(column -> layout.columns().get(column).name())
        .toList();
  }
}
