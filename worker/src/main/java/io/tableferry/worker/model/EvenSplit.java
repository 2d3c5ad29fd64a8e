package io.tableferry.worker.model;

import java.util.ArrayList;
import java.util.List;

/**
 * Splits a list of weighted items into consecutive groups of about equal weight.
 *
 * @param starts the index of the first item of each group, except the first group
 * @param largest the weight of the heaviest group
 */
public record EvenSplit(List<Integer> starts, long largest, long total) {

  /** Gives fewer than {@code count} groups if too few items have a weight. */
  public static EvenSplit of(List<Long> weights, int count) {
    long total = weights.stream().mapToLong(Long::longValue).sum();
    List<Integer> starts = new ArrayList<>();
    long left = total;
    long run = 0;
    long largest = 0;
    for (int item = 0; item < weights.size(); item++) {
      long weight = weights.get(item);
      // Divide only the remaining weight, so that a heavy item leaves no later group empty.
      double share = (double) left / (count - starts.size());
      if (run > 0 && weight > 0 && run + weight / 2.0 > share) {
        starts.add(item);
        left -= run;
        run = 0;
      }
      run += weight;
      largest = Math.max(largest, run);
    }
    return new EvenSplit(starts, largest, total);
  }

  /** Whether no group is heavier than {@code times} the average of {@code count} groups. */
  public boolean within(double times, int count) {
    return largest <= Math.ceil(times * total / count);
  }

  /** The heaviest group's fraction of the total weight. */
  public double largestShare() {
    return total == 0 ? 1 : (double) largest / total;
  }
}
