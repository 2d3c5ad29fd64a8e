package io.tableferry.operator.decide;

import io.tableferry.resource.Progress;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The recent rate of copying. Its samples are kept in the status, so it survives an operator
 * restart. A resumed run reports its old rows at once, which makes only one sample too high.
 */
public record Throughput(@Nullable Long rowsPerSecond, Progress.@Nullable Sample sample) {
  public static final Duration WINDOW = Duration.ofSeconds(10);
  private static final Duration FIRST_WINDOW = Duration.ofSeconds(3);

  static Throughput after(@Nullable Progress before, long rows, Instant now) {
    Progress.Sample fresh = new Progress.Sample(now.toString(), rows);
    if (before == null || before.sample() == null) {
      // Measuring begins with the first rows, so the wait for pods does not count.
      return new Throughput(null, before == null || before.rows() == rows ? null : fresh);
    }
    Progress.Sample last = before.sample();
    Long rate = before.rowsPerSecond();
    Duration elapsed = Duration.between(Instant.parse(last.time()), now);
    boolean moving = rate != null && rate > 0;
    boolean due =
        moving
            ? elapsed.compareTo(WINDOW) >= 0
            : rows != last.rows() && elapsed.compareTo(FIRST_WINDOW) >= 0;
    return due
        ? new Throughput(Math.max(0, rows - last.rows()) * 1000 / elapsed.toMillis(), fresh)
        : new Throughput(rate, last);
  }

  /** The same totals, with no rate. */
  static @Nullable Progress atRest(@Nullable Progress progress) {
    return progress == null
        ? null
        : new Progress(progress.tables(), progress.partitions(), progress.rows(), null, null, null);
  }

  @Nullable String eta(long rowsLeft) {
    if (rowsPerSecond == null || rowsPerSecond == 0 || rowsLeft == 0) {
      return null;
    }
    return brief(Math.max(1, rowsLeft / rowsPerSecond));
  }

  static String brief(long seconds) {
    if (seconds < 120) {
      return seconds + "s";
    }
    return seconds < 3600
        ? seconds / 60 + "m"
        : "%dh%dm".formatted(seconds / 3600, seconds / 60 % 60);
  }
}
