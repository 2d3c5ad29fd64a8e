package io.tableferry.worker.model;

import com.google.common.base.CharMatcher;
import io.tableferry.worker.rows.Column;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Chooses partition boundaries from the keys of a sample of rows. The source sorts the sample,
 * because only it knows its collation. This class only tests keys for equal text.
 */
public final class KeySample {
  /** Stands for a value that could not be read as text. */
  public static final String UNREADABLE = "\ufffd";

  /**
   * A factor: the largest partition's size in the sample, divided by the average. It is low enough
   * that the real factor stays below 1.5.
   */
  private static final double EVEN = 1.2;

  private static final int MAX_BOUND_LENGTH = 1000;

  /** Characters that a driver substitutes for bad bytes, or that a SQL literal may not keep. */
  private static final CharMatcher UNRELIABLE =
      CharMatcher.inRange('\0', '\u001f').or(CharMatcher.anyOf(UNREADABLE));

  private final List<Column> key;
  private final int count;
  private final int capacity;
  private final List<List<@Nullable String>> kept = new ArrayList<>();
  private long step = 1;
  private long seen;

  /** Proposed partitions, with the fraction of all rows that the largest would have. */
  public record Cut(Partitions partitions, double largestShare, boolean even) {}

  /** {@code count} is the number of partitions wanted. */
  public KeySample(List<Column> key, int count) {
    this.key = key;
    this.count = count;
    this.capacity = Math.max(4096, 32 * count);
  }

  /** Adds one row's key. Only every n-th key is kept, so that memory use stays limited. */
  public void add(List<@Nullable String> values) {
    if (seen++ % step != 0) {
      return;
    }
    kept.add(values);
    if (kept.size() == capacity) {
      for (int index = 0; index < capacity / 2; index++) {
        kept.set(index, kept.get(2 * index));
      }
      kept.subList(capacity / 2, capacity).clear();
      step *= 2;
    }
  }

  public long seen() {
    return seen;
  }

  /**
   * Splits on the fewest key columns that give even partitions, or else as evenly as possible.
   *
   * @param storage see {@link Partitions.Sampled}
   */
  public Cut cut(@Nullable String storage) {
    Cut best = cut(1, storage);
    for (int width = 2; width <= key.size() && !best.even(); width++) {
      Cut wider = cut(width, storage);
      best = wider.largestShare() < best.largestShare() ? wider : best;
    }
    return best;
  }

  private Cut cut(int width, @Nullable String storage) {
    List<List<@Nullable String>> bounds = new ArrayList<>();
    List<Long> weights = new ArrayList<>();
    List<@Nullable String> previous = null;
    for (List<@Nullable String> row : kept) {
      List<@Nullable String> bound = withoutLastNulls(row.subList(0, width));
      if (previous == null || (!bound.equals(previous) && canBound(bound))) {
        bounds.add(bound);
        weights.add(0L);
      }
      weights.set(weights.size() - 1, weights.get(weights.size() - 1) + 1);
      previous = bound;
    }
    EvenSplit split = EvenSplit.of(weights, count);
    return new Cut(
        split.starts().isEmpty()
            ? Partitions.wholeTable()
            : new Partitions.Sampled(
                key.subList(0, width), split.starts().stream().map(bounds::get).toList(), storage),
        split.largestShare(),
        split.within(EVEN, count));
  }

  private static List<@Nullable String> withoutLastNulls(List<@Nullable String> values) {
    int end = values.size();
    while (end > 0 && values.get(end - 1) == null) {
      end--;
    }
    return values.subList(0, end);
  }

  /** Whether a key can be a boundary. If its text was altered, partitions could overlap. */
  private static boolean canBound(List<@Nullable String> values) {
    for (String value : values) {
      if (value != null && (value.length() > MAX_BOUND_LENGTH || UNRELIABLE.matchesAnyOf(value))) {
        return false;
      }
    }
    return !values.isEmpty();
  }
}
