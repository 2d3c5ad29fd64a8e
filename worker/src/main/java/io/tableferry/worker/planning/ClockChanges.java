package io.tableferry.worker.planning;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/** When clocks go back, timestamps with no zone come a second time. */
final class ClockChanges {
  /** For clocks that are not quite right. */
  private static final Duration MARGIN = Duration.ofMinutes(15);

  /** No zone goes back by more. */
  private static final Duration LONGEST = Duration.ofHours(3);

  private ClockChanges() {}

  /**
   * The earliest time of day, as seconds, in a repeated hour that some zone is now passing, for the
   * first time or the second. Every zone counts, since nothing tells which one a column is in.
   */
  static Optional<BigDecimal> earliestRepeated(Instant now) {
    return ZoneId.getAvailableZoneIds().stream()
        // Java's own, with rules that no place has kept.
        .filter(zone -> !zone.startsWith("SystemV/"))
        .flatMap(
            zone ->
                Stream.ofNullable(ZoneId.of(zone).getRules().nextTransition(now.minus(LONGEST))))
        .filter(ZoneOffsetTransition::isOverlap)
        .filter(
            change ->
                Duration.between(now, change.getInstant())
                        .abs()
                        .compareTo(change.getDuration().abs().plus(MARGIN))
                    <= 0)
        .map(change -> BigDecimal.valueOf(change.getDateTimeAfter().toEpochSecond(ZoneOffset.UTC)))
        .min(Comparator.naturalOrder());
  }
}
