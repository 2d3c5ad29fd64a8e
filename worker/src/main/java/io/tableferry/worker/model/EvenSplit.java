package io.tableferry.worker.model;

import java.util.ArrayList;
import java.util.List;

/**
 * A row of items, cut into runs of about equal weight.
 *
 * @param starts the item that starts each run but the first
 * @param largest the weight of the heaviest run
 */
public record EvenSplit(List<Integer> starts, long largest, long total) {

  /** Fewer runs than asked for where there are too few items with a weight. */
  public static EvenSplit of(List<Long> weights, int count) {
    long total = weights.stream().mapToLong(Long::longValue).sum();
    List<Integer> starts = new ArrayList<>();
    long left = total;
    long run = 0;
    long largest = 0;
    for (int item = 0; item < weights.size(); item++) {
      long weight = weights.get(item);
      // Aiming at an equal share of what is left keeps a heavy item from starving the later runs.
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

  /** Whether no run is heavier than so many times its part of the total. */
  public boolean within(double times, int count) {
    return largest <= Math.ceil(times * total / count);
  }

  /** The heaviest run's part of the total. */
  public double largestShare() {
    return total == 0 ? 1 : (double) largest / total;
  }
}
