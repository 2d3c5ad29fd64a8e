package io.tableferry.worker.runtime;

import io.tableferry.contract.RunLifecycle;
import java.time.Duration;

/**
 * The intervals at which a run waits or checks. Tests give shorter ones; users cannot set them.
 *
 * @param betweenPlans the least time from one plan of a sync to the next
 * @param tableCheck how often a sync checks its tables' definitions, and that none was truncated
 * @param warehouseTableCheck how often it checks the definitions if the target is a warehouse,
 *     where each query costs more
 * @param slotCheck how often the command checks how much log a replication slot retains
 * @param cutOverQuiet how long the source must have no writes before a cut-over compares it
 * @param firstOutagePause the first pause after a server has become unavailable. Microsoft asks for
 *     5 s.
 * @param preflight whether a run first loads invented rows, which takes as long as a small table
 * @param summing when the target sums a table itself, in place of a read-back
 */
public record Timings(
    Duration betweenPlans,
    Duration tableCheck,
    Duration warehouseTableCheck,
    Duration slotCheck,
    Duration cutOverQuiet,
    Duration firstOutagePause,
    boolean preflight,
    Summing summing) {

  /** The usual choice depends on a measured time, so tests fix it. */
  public enum Summing {
    WHERE_FASTER,
    ALWAYS,
    NEVER
  }

  public static final Timings DEFAULT =
      new Timings(
          RunLifecycle.BETWEEN_PLANS,
          Duration.ofSeconds(10),
          Duration.ofSeconds(60),
          Duration.ofSeconds(5),
          Duration.ofSeconds(3),
          Duration.ofSeconds(5),
          true,
          Summing.WHERE_FASTER);

  public Timings withoutPreflight() {
    return new Timings(
        betweenPlans,
        tableCheck,
        warehouseTableCheck,
        slotCheck,
        cutOverQuiet,
        firstOutagePause,
        false,
        summing);
  }

  public Timings with(Summing choice) {
    return new Timings(
        betweenPlans,
        tableCheck,
        warehouseTableCheck,
        slotCheck,
        cutOverQuiet,
        firstOutagePause,
        preflight,
        choice);
  }
}
