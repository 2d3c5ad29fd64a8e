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
 * When some partitions were copied, and what their workers spent the time on. It is for people, and
 * no proof rests on it. All times are in milliseconds; docs/reference/report.md says how they are
 * measured.
 *
 * @param start since 1970, by the worker's clock
 * @param bytes about how much the values take
 * @param source waiting for the source, and for the network to it
 * @param worker computing, or waiting for a processor
 * @param target waiting for the target or its staging, and for the network to it
 */
public record CopyTiming(
    long start, long end, int partitions, long bytes, long source, long worker, long target) {
  /** Keeps a table's proof under 10 kB, however many partitions it has. */
  public static final int MAX_IN_PROOF = 64;

  /** A longer time in which nothing was copied is a pause, such as between two runs. */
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

  /** By all of its workers together. */
  public long spent() {
    return source + worker + target;
  }

  /** The timings that these receipts have, few enough for a proof. */
  public static List<CopyTiming> of(Collection<Receipt> receipts) {
    return condense(
        receipts.stream().flatMap(receipt -> Stream.ofNullable(receipt.timing())).toList(),
        MAX_IN_PROOF);
  }

  /**
   * At most so many, with the same sums: neighbours in time are joined, but not across the longest
   * pauses.
   */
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

  /** Joins all that overlap, or that no more than this idle time parts. */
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
