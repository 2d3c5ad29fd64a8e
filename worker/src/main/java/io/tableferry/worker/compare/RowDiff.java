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
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The second pass over both sides: the rows of buckets that differ, paired by key. */
public final class RowDiff {
  /** Bounds the memory; past it, a sample of the differing buckets is looked at. */
  private static final int MAX_VALUES = 4_000_000;

  private static final int MAX_ROWS = 300_000;

  private final HashLayout layout;
  private final BucketSums source;
  private final BucketSums target;
  private final int differingBuckets;
  private final BitSet buckets = new BitSet();

  /**
   * The rows of one key. The source's hashes are added and the target's taken away, so equal
   * columns end at 0.
   */
  private static final class Entry {
    final KeyRanges.Key key;
    final long[] balance;
    long inSource;
    long inTarget;

    Entry(KeyRanges.Key key, int columns) {
      this.key = key;
      this.balance = new long[columns];
    }
  }

  /**
   * What was seen of one stream. Only a stream that was read to its end is added, so a retry counts
   * once.
   */
  public static final class Seen {
    private final Map<Long, Entry> entries = new HashMap<>();
  }

  private final Seen all = new Seen();

  public RowDiff(HashLayout layout, BucketSums source, BucketSums target) {
    this.layout = layout;
    this.source = source;
    this.target = target;
    int[] differing = source.bucketsUnlike(target);
    differingBuckets = differing.length;
    long room = Math.min(MAX_ROWS, MAX_VALUES / layout.columns().size());
    for (int index = 0; index < differing.length && room > 0; index++) {
      buckets.set(differing[index]);
      room -= source.rowsIn(differing[index]) + target.rowsIn(differing[index]);
    }
  }

  public boolean any() {
    return differingBuckets > 0;
  }

  public Seen look(RowReader reader, boolean isSource) {
    Seen seen = new Seen();
    Digest digest = new Digest(layout.columns());
    int[] key = layout.identifying();
    int compared = layout.key().isEmpty() ? 0 : layout.columns().size();
    Batch batch = new Batch(layout.columns().size());
    while (reader.read(batch)) {
      for (int row = 0; row < batch.size(); row++) {
        var keyHash = digest.hash(batch, row, key);
        if (buckets.get(BucketSums.bucket(keyHash.getAsLong()))) {
          int at = row;
          // The half of the hash that did not choose the bucket.
          Entry entry =
              seen.entries.computeIfAbsent(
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
    return seen;
  }

  public synchronized void add(Seen seen) {
    seen.entries.forEach(
        (hash, entry) ->
            all.entries.merge(
                hash,
                entry,
                (sum, more) -> {
                  sum.inSource += more.inSource;
                  sum.inTarget += more.inTarget;
                  Arrays.setAll(sum.balance, column -> sum.balance[column] + more.balance[column]);
                  return sum;
                }));
  }

  public Difference difference() {
    Collection<Entry> entries = all.entries.values();
    // A key that the target has too often is no mere extra row: none of its rows may be the right
    // one. Without a key, the whole row serves as one.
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
            // Rows that are only missing or extra change the sum of every column.
            ? source.rows() == target.rows() ? source.columnsUnlike(target) : List.of()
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
