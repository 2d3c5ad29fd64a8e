package io.tableferry.worker.model;

import com.google.common.base.CharMatcher;
import io.tableferry.worker.rows.Column;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The keys of some rows, in the order in which the source sorted them. Only it knows that order, so
 * they are only ever tested for being the same text.
 */
public final class KeySample {
  /** Stands for a value that could not be read as text. */
  public static final String UNREADABLE = "\ufffd";

  /** Leaves room for the sample's own error below the 1.5 that is promised. */
  private static final double EVEN = 1.2;

  private static final int MAX_BOUND_LENGTH = 1000;

  /** What a driver puts for what it cannot decode, and what some literals do not keep. */
  private static final CharMatcher UNFAITHFUL =
      CharMatcher.inRange('\0', '\u001f').or(CharMatcher.anyOf(UNREADABLE));

  private final List<Column> key;
  private final int count;
  private final int room;
  private List<List<@Nullable String>> kept = new ArrayList<>();
  private long step = 1;
  private long seen;

  /** A way to cut a table, and how well it would. */
  public record Cut(Partitions partitions, double largestShare, boolean even) {}

  /** For cutting into so many partitions. */
  public KeySample(List<Column> key, int count) {
    this.key = key;
    this.count = count;
    this.room = Math.max(4096, 32 * count);
  }

  /**
   * Every n-th of sorted keys says as much as all of them, so memory does not grow with the sample.
   */
  public void add(List<@Nullable String> values) {
    if (seen++ % step != 0) {
      return;
    }
    kept.add(values);
    if (kept.size() == room) {
      List<List<@Nullable String>> half = new ArrayList<>();
      for (int index = 0; index < room; index += 2) {
        half.add(kept.get(index));
      }
      kept = half;
      step *= 2;
    }
  }

  public long seen() {
    return seen;
  }

  /**
   * On as few of the key's columns as give even partitions, or else as give the best.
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

  /** A bound that came back changed could be out of order, and its neighbours would overlap. */
  private static boolean canBound(List<@Nullable String> values) {
    for (String value : values) {
      if (value != null && (value.length() > MAX_BOUND_LENGTH || UNFAITHFUL.matchesAnyOf(value))) {
        return false;
      }
    }
    return !values.isEmpty();
  }
}
