package io.tableferry.worker.support.changetable;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.List;

/**
 * Turns times on the server's clock, up to which its capture process has come, into one on ours.
 */
public final class Freshness {
  private List<LocalDateTime> seen = List.of();
  private Instant asOf = Instant.EPOCH;

  /**
   * Only the server's times are compared with each other, so the two clocks need not agree. They
   * are local times, which repeat when summer time ends; so each counts only when it is new, and
   * none that lies ahead.
   *
   * @param asked on our clock, before the server's was read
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
