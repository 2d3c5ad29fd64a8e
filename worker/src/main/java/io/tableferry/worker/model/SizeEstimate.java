package io.tableferry.worker.model;

import io.tableferry.api.Partitioning;

/** About how much there is to copy. The bytes are the size in the source, without indexes. */
public record SizeEstimate(long rows, long bytes) {
  private static final long BYTES_PER_ROW = 500;
  private static final long MIN_WORK = 100_000;
  private static final long USUAL_WORK = 2_000_000;

  /** The size in rows of ordinary width. A wide row counts as several. */
  public long work() {
    return Math.max(rows, bytes / BYTES_PER_ROW);
  }

  /** A partition count that uses all workers, with partitions that are cheap to retry. */
  public int partitions(int parallelism) {
    long rounds = (work() + USUAL_WORK * parallelism - 1) / (USUAL_WORK * parallelism);
    long count = Math.min(rounds * parallelism, Math.min(work() / MIN_WORK, rows));
    return (int) Math.max(1, Math.min(count, Partitioning.MAX_COUNT));
  }
}
