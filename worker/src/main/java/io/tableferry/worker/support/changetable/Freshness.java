package io.tableferry.worker.support.changetable;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.List;

/** Tracks the time, on the worker's clock, up to which the server's capture process has read. */
public final class Freshness {
  private List<LocalDateTime> seen = List.of();
  private Instant asOf = Instant.EPOCH;

  /**
   * Returns the worker's time up to which changes are captured. The two clocks need not agree:
   * server times are compared only with each other. Local times repeat when daylight saving time
   * ends, so a time counts only when first seen, and never if it is in the server's future.
   *
   * @param reached times on the server's clock up to which the capture process has read
   * @param asked the time on the worker's clock just before {@code serverNow} was read
   */
  public Instant asOf(List<LocalDateTime> reached, LocalDateTime serverNow, Instant asked) {
    for (LocalDateTime time : reached) {
      Instant ours = asked.minus(Duration.between(time, serverNow));
      if (!seen.contains(time) && !time.isAfter(serverNow) && ours.isAfter(asOf)) {
        asOf = ours;
      }
    }
    seen = List.copyOf(reached);
    return asOf;
  }
}
