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

/** Finds the local times that occur twice when daylight saving time ends. */
final class ClockChanges {
  /** Allows for server clocks that are slightly wrong. */
  private static final Duration MARGIN = Duration.ofMinutes(15);

  /** No time zone sets its clocks back by more than this. */
  private static final Duration LONGEST = Duration.ofHours(3);

  private ClockChanges() {}

  /**
   * If some time zone is now in its repeated hour (the first or the second time), returns the local
   * start of that hour in epoch seconds. All zones are checked, since a column's zone is unknown.
   */
  static Optional<BigDecimal> earliestRepeated(Instant now) {
    return ZoneId.getAvailableZoneIds().stream()
        // Java's legacy SystemV zones have rules that no country follows.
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
