package io.tableferry.worker.model;

import java.util.ArrayList;
import java.util.List;

/**
 * Splits a list of weighted items into consecutive runs of about equal weight.
 *
 * @param starts the index of the first item of each run, except the first run
 * @param largest the weight of the heaviest run
 */
public record EvenSplit(List<Integer> starts, long largest, long total) {

  /** Gives fewer than {@code count} runs if too few items have a weight. */
  public static EvenSplit of(List<Long> weights, int count) {
    long total = weights.stream().mapToLong(Long::longValue).sum();
    List<Integer> starts = new ArrayList<>();
    long left = total;
    long run = 0;
    long largest = 0;
    for (int item = 0; item < weights.size(); item++) {
      long weight = weights.get(item);
      // Divide only the remaining weight, so that one heavy item does not leave later runs empty.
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

  /** Whether no run is heavier than {@code times} the average of {@code count} runs. */
  public boolean within(double times, int count) {
    return largest <= Math.ceil(times * total / count);
  }

  /** The heaviest run's fraction of the total weight. */
  public double largestShare() {
    return total == 0 ? 1 : (double) largest / total;
  }
}
