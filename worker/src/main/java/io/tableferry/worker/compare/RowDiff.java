package io.tableferry.worker.compare;

import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Digest;
import io.tableferry.worker.rows.RowReader;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The second pass of a comparison: pairs the rows of the differing buckets by their keys. */
final class RowDiff {
  /** Limits the column hashes in memory. Above it, only some differing buckets are examined. */
  private static final int MAX_VALUES = 4_000_000;

  private static final int MAX_ROWS = 300_000;

  private final HashLayout layout;
  private final BucketSums source;
  private final BucketSums target;
  private final int differingBuckets;
  private final BitSet buckets = new BitSet();

  /** The rows with one key. A column's balance is source hashes minus target hashes: 0 if equal. */
  private static final class Entry {
    final KeyRanges.Key key;
    final long[] balance;
    long inSource;
    long inTarget;

    Entry(KeyRanges.Key key, int columns) {
      this.key = key;
      this.balance = new long[columns];
    }

    Entry plus(Entry more) {
      inSource += more.inSource;
      inTarget += more.inTarget;
      Arrays.setAll(balance, column -> balance[column] + more.balance[column]);
      return this;
    }
  }

  private final Map<Long, Entry> all = new HashMap<>();

  RowDiff(HashLayout layout, BucketSums source, BucketSums target) {
    this.layout = layout;
    this.source = source;
    this.target = target;
    int[] differing = source.bucketsDifferingFrom(target);
    differingBuckets = differing.length;
    long room = room(layout);
    for (int index = 0; index < differing.length && room > 0; index++) {
      buckets.set(differing[index]);
      room -= source.rowsIn(differing[index]) + target.rowsIn(differing[index]);
    }
  }

  /** For a table with a key, whose rows to examine the caller chooses. */
  static RowDiff ofChosenRows(HashLayout layout) {
    BucketSums none = new BucketSums(layout);
    return new RowDiff(layout, none, none);
  }

  /** How many rows of both sides together can be examined. */
  static long room(HashLayout layout) {
    return Math.min(MAX_ROWS, MAX_VALUES / layout.columns().size());
  }

  boolean any() {
    return differingBuckets > 0;
  }

  /** Reads rows, and returns the action that adds them. So a retried read adds none twice. */
  Runnable scan(RowReader reader, boolean isSource) {
    Digest digest = new Digest(layout.columns());
    int[] key = layout.identifying();
    return scan(
        reader,
        isSource,
        (batch, row) -> buckets.get(BucketSums.bucket(digest.hash(batch, row, key).getAsLong())));
  }

  Runnable scan(RowReader reader, boolean isSource, BiPredicate<Batch, Integer> chosen) {
    Map<Long, Entry> seen = new HashMap<>();
    Digest digest = new Digest(layout.columns());
    int[] key = layout.identifying();
    int compared = layout.key().isEmpty() ? 0 : layout.columns().size();
    Batch batch = new Batch(layout.columns().size());
    while (reader.read(batch)) {
      for (int row = 0; row < batch.size(); row++) {
        if (chosen.test(batch, row)) {
          var keyHash = digest.hash(batch, row, key);
          int at = row;
          // Use the other half of the hash, since the first half chose the bucket.
          Entry entry =
              seen.computeIfAbsent(
                  keyHash.getMostSignificantBits(),
                  hash -> new Entry(KeyRanges.of(layout, batch, at), compared));
          entry.inSource += isSource ? 1 : 0;
          entry.inTarget += isSource ? 0 : 1;
          for (int column = 0; column < compared; column++) {
            entry.balance[column] +=
                (isSource ? 1 : -1) * digest.hash(batch, row, column).getAsLong();
          }
        }
      }
    }
    return () -> add(seen);
  }

  private synchronized void add(Map<Long, Entry> seen) {
    seen.forEach((hash, entry) -> all.merge(hash, entry, Entry::plus));
  }

  Difference difference() {
    Collection<Entry> entries = all.values();
    // Count duplicate target rows apart from extra rows: all rows of such a key may be wrong. In a
    // table without a key, the whole row serves as the key.
    Predicate<Entry> doubled = entry -> entry.inSource > 0 && entry.inTarget > entry.inSource;
    List<Entry> changed =
        entries.stream()
            .filter(
                entry ->
                    entry.inSource == entry.inTarget
                        && LongStream.of(entry.balance).anyMatch(sum -> sum != 0))
            .toList();
    List<String> columns =
        layout.key().isEmpty()
            // Missing or extra rows change every column's sum, so the row counts must be equal.
            ? source.rows() == target.rows() ? source.columnsDifferingFrom(target) : List.of()
            : IntStream.range(0, layout.columns().size())
                .filter(column -> changed.stream().anyMatch(entry -> entry.balance[column] != 0))
                .mapToObj(column -> layout.columns().get(column).name())
                .toList();
    return new Difference(
        rows(entries, entry -> entry.inSource - entry.inTarget),
        rows(
            entries.stream().filter(doubled.negate()).toList(),
            entry -> entry.inTarget - entry.inSource),
        rows(changed, entry -> entry.inSource),
        rows(entries.stream().filter(doubled).toList(), entry -> entry.inTarget - entry.inSource),
        columns,
        buckets.cardinality() == differingBuckets);
  }

  private Difference.Rows rows(Collection<Entry> entries, ToLongFunction<Entry> count) {
    List<Entry> found = entries.stream().filter(entry -> count.applyAsLong(entry) > 0).toList();
    return new Difference.Rows(
        found.stream().mapToLong(count).sum(),
        layout.key().isEmpty()
            ? List.of()
            : KeyRanges.ranges(found.stream().map(entry -> entry.key).toList()));
  }
}
