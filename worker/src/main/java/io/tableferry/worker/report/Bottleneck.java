package io.tableferry.worker.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.worker.model.CopyTiming;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What limited the speed of copying.
 *
 * @param busyMillis the time during which at least one partition was being copied
 * @param megabitsPerSecond the size of the copied values, divided by that time
 * @param linkMegabits the speed that the user gave for the slowest network link
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Bottleneck(
    Cause cause,
    CopyTiming total,
    long busyMillis,
    double megabitsPerSecond,
    @Nullable Integer linkMegabits) {
  /** A link counts as full at this fraction of its speed, since we do not count packet headers. */
  private static final double FULL_LINK = 0.7;

  /** Source and Target include the network to that server. Network means that the link is full. */
  public enum Cause {
    Source,
    Network,
    Target,
    Worker,
    Mixed
  }

  /** Finds the bottleneck, or returns empty if no partition has timings. */
  public static Optional<Bottleneck> of(List<CopyTiming> timings, @Nullable Integer linkMegabits) {
    long busy =
        CopyTiming.stretches(timings, 0).stream()
            .mapToLong(stretch -> stretch.end() - stretch.start())
            .sum();
    return timings.stream()
        .reduce(CopyTiming::plus)
        .filter(total -> busy > 0)
        .map(
            total -> {
              double megabits = Math.round(total.bytes() * 0.8 / busy) / 100.0;
              boolean linkFull = linkMegabits != null && megabits >= FULL_LINK * linkMegabits;
              return new Bottleneck(cause(total, linkFull), total, busy, megabits, linkMegabits);
            });
  }

  private static Cause cause(CopyTiming total, boolean linkFull) {
    long half = total.spent() / 2;
    if (total.worker() > half) {
      return Cause.Worker;
    } else if (linkFull) {
      return Cause.Network;
    }
    return total.source() > half
        ? Cause.Source
        : total.target() > half ? Cause.Target : Cause.Mixed;
  }
}
