package io.tableferry.worker.model;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * When some partitions were copied, and where the time went. It is only for reports. All times are
 * in milliseconds; docs/reference/report.md says how they are measured.
 *
 * @param start since 1970, on the worker's clock
 * @param bytes the approximate size of the values
 * @param source time spent waiting for the source and its network
 * @param worker time spent computing, or waiting for a processor
 * @param target time spent waiting for the target or staging, and their network
 */
public record CopyTiming(
    long start, long end, int partitions, long bytes, long source, long worker, long target) {
  /** Keeps a {@link VerificationResult} under 10 kB, however many partitions the table has. */
  public static final int MAX_IN_PROOF = 64;

  /** In milliseconds. A longer time without copying is a pause, such as between two runs. */
  public static final long MAX_IDLE = 60_000;

  public CopyTiming plus(CopyTiming other) {
    return new CopyTiming(
        Math.min(start, other.start),
        Math.max(end, other.end),
        partitions + other.partitions,
        bytes + other.bytes,
        source + other.source,
        worker + other.worker,
        target + other.target);
  }

  /** The total time of all workers. */
  public long spent() {
    return source + worker + target;
  }

  /** The timings of these receipts, condensed to fit into a {@link VerificationResult}. */
  public static List<CopyTiming> of(Collection<Receipt> receipts) {
    return condense(
        receipts.stream().flatMap(receipt -> Stream.ofNullable(receipt.timing())).toList(),
        MAX_IN_PROOF);
  }

  /** Merges adjacent timings until at most {@code most} are left. Keeps the longest pauses. */
  public static List<CopyTiming> condense(List<CopyTiming> timings, int most) {
    List<CopyTiming> sorted = byStart(timings);
    if (sorted.size() <= most) {
      return sorted;
    }
    List<CopyTiming> stretches = stretches(sorted, MAX_IDLE);
    Set<Long> afterPauses =
        IntStream.range(1, stretches.size())
            .boxed()
            .sorted(
                Comparator.comparingLong(
                    next -> stretches.get(next - 1).end - stretches.get(next).start))
            .limit(most / 2)
            .map(next -> stretches.get(next).start)
            .collect(Collectors.toCollection(HashSet::new));
    int groups = most - afterPauses.size();
    int size = (sorted.size() + groups - 1) / groups;
    List<CopyTiming> joined = new ArrayList<>();
    for (int index = 0; index < sorted.size(); index++) {
      CopyTiming next = sorted.get(index);
      if (afterPauses.remove(next.start) || index % size == 0) {
        joined.add(next);
      } else {
        joined.add(joined.remove(joined.size() - 1).plus(next));
      }
    }
    return List.copyOf(joined);
  }

  /** Merges the timings that overlap, or that are at most {@code idle} milliseconds apart. */
  public static List<CopyTiming> stretches(List<CopyTiming> timings, long idle) {
    List<CopyTiming> joined = new ArrayList<>();
    for (CopyTiming next : byStart(timings)) {
      boolean apart = joined.isEmpty() || next.start - joined.get(joined.size() - 1).end > idle;
      joined.add(apart ? next : joined.remove(joined.size() - 1).plus(next));
    }
    return joined;
  }

  private static List<CopyTiming> byStart(List<CopyTiming> timings) {
    return timings.stream().sorted(Comparator.comparingLong(CopyTiming::start)).toList();
  }
}
