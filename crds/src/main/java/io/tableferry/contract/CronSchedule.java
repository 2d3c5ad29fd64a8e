package io.tableferry.contract;

import com.cronutils.model.Cron;
import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.field.CronFieldName;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import io.tableferry.api.Schedule;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.Set;

/**
 * The times at which a schedule is due. The cron library gets only local times without a zone,
 * because it would skip a run that falls in the hour lost to daylight saving.
 */
public final class CronSchedule {
  private static final CronParser PARSER =
      new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX));

  /** The longest gap between two runs. From one 29 February to the next can be eight years. */
  private static final Duration LONGEST_PAUSE = Duration.ofDays(9 * 365);

  private final ExecutionTime wallClock;
  private final ZoneRules zone;
  private final boolean everyHour;

  private CronSchedule(Cron cron, ZoneId zone) {
    this.wallClock = ExecutionTime.forCron(cron);
    this.zone = zone.getRules();
    this.everyHour =
        Set.of("*", "*/1", "0-23")
            .contains(cron.retrieve(CronFieldName.HOUR).getExpression().asString());
  }

  /** Parses a schedule. Throws if it is invalid or is never due. */
  public static CronSchedule of(Schedule schedule) {

    try {
      CronSchedule cronSchedule =
          new CronSchedule(PARSER.parse(schedule.cron()), ZoneId.of(schedule.timeZone()));
      if (cronSchedule.wallClock.nextExecution(Instant.EPOCH.atZone(ZoneOffset.UTC)).isPresent()) {
        return cronSchedule;
      }
    } catch (DateTimeException e) {
      throw invalid(
          "schedule.timeZone \"%s\" is not a known time zone. Use a name such as Europe/Berlin, America/New_York or UTC."
              .formatted(schedule.timeZone()));
    } catch (IllegalArgumentException e) {
      throw invalid(
          "schedule.cron \"%s\" cannot be read: %s. Give minute, hour, day of month, month and day of week, as in \"30 2 * * *\"."
              .formatted(schedule.cron(), e.getMessage()));
    }
    throw invalid(
        "schedule.cron \"%s\" never comes. Check its day of month against its month."
            .formatted(schedule.cron()));
  }

  /**
   * The first due time after the given time. Times in an hour that daylight saving skips become one
   * run, when the clocks go forward. A repeated hour counts once, unless the schedule is hourly.
   */
  public Instant next(Instant after) {
    Instant from = after.truncatedTo(ChronoUnit.SECONDS);
    ZoneOffset offset = zone.getOffset(from);
    ZoneOffsetTransition change = zone.nextTransition(from);
    while (true) {
      LocalDateTime local = nextLocalTime(LocalDateTime.ofInstant(from, offset));
      Instant candidate = local.toInstant(offset);
      if (change != null && !candidate.isBefore(change.getInstant())) {
        if (change.isGap() && local.isBefore(change.getDateTimeAfter())) {
          return change.getInstant();
        }
        from = change.getInstant().minusSeconds(1);
        offset = change.getOffsetAfter();
        change = zone.nextTransition(change.getInstant());
      } else if (everyHour || zone.getValidOffsets(local).indexOf(offset) == 0) {
        return candidate;
      } else {
        from = candidate;
      }
    }
  }

  /** The last due time up to now. A binary search over {@link #next} keeps the two consistent. */
  public Instant latest(Instant now) {
    Instant followedByOne = now.minus(LONGEST_PAUSE);
    Instant followedByNone = now;
    while (Duration.between(followedByOne, followedByNone).toMinutes() > 0) {
      Instant middle =
          followedByOne.plus(Duration.between(followedByOne, followedByNone).dividedBy(2));
      if (next(middle).isAfter(now)) {
        followedByNone = middle;
      } else {
        followedByOne = middle;
      }
    }
    return next(followedByOne);
  }

  private LocalDateTime nextLocalTime(LocalDateTime after) {
    ZonedDateTime minute = after.withSecond(0).withNano(0).atZone(ZoneOffset.UTC);
    return wallClock.nextExecution(minute).orElseThrow().toLocalDateTime();
  }

  private static MigrationException invalid(String message) {
    return new MigrationException(Reason.InvalidSpec, message);
  }
}
