package io.tableferry.operator.decide;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Comparators;
import io.tableferry.api.SyncSpec;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.contract.SyncReport;
import io.tableferry.contract.SyncRound;
import io.tableferry.resource.Phase;
import io.tableferry.resource.SyncStatus;
import io.tableferry.resource.TableMigrationStatus;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How far a sync's target is behind its source. While the worker keeps reporting, the lag is as the
 * worker last measured it. Once the worker is silent, the lag grows with the clock.
 */
final class Lag {
  /** A worker counts as silent after this time, in which it has missed two reports. */
  static final Duration SILENCE = SyncRound.REPORT_INTERVAL.multipliedBy(5).dividedBy(2);

  private static final Duration FINEST_STEP = Duration.ofSeconds(2);
  private static final Duration COARSEST_STEP = Duration.ofMinutes(1);

  private Lag() {}

  static boolean workerReports(SyncRounds rounds, Instant now) {
    return rounds.reporterRuns()
        && rounds
            .report()
            .filter(report -> Instant.parse(report.reportedAt()).plus(SILENCE).isAfter(now))
            .isPresent();
  }

  /** Empty until this run has reported how current its tables are. */
  static Optional<Duration> of(SyncRounds rounds, Instant now) {
    return rounds
        .report()
        .map(SyncReport::currentAsOf)
        .map(
            asOf ->
                between(
                    asOf,
                    workerReports(rounds, now)
                        ? Instant.parse(rounds.report().orElseThrow().reportedAt())
                        : now));
  }

  /**
   * Adds status.sync to a status. Values that this run has not reported yet are carried over from
   * earlier runs.
   */
  static TableMigrationStatus noted(TableMigrationStatus status, Observed seen) {
    SyncStatus before = seen.migration().getStatus().sync();
    TableMigrationSpec spec = seen.migration().getSpec();
    SyncSpec sync = spec.sync();
    if (sync == null || spec.onlyTries()) {
      return status.withSync(before == null ? null : SyncStatus.idle(Routes.inUse(seen)));
    }
    if (status.phase() == Phase.Succeeded || (before == null && status.run() == null)) {
      return status.withSync(null);
    }
    SyncStatus earlier = requireNonNullElse(before, SyncStatus.idle(null));
    Optional<SyncRounds> rounds = current(status, seen);
    Optional<SyncReport> report = rounds.flatMap(SyncRounds::report);
    String asOf = report.map(SyncReport::currentAsOf).orElse(earlier.currentAsOf());
    Duration lag =
        asOf == null
            ? null
            : rounds
                .filter(them -> workerReports(them, seen.now()))
                .flatMap(them -> of(them, seen.now()))
                .orElseGet(() -> inSteps(between(asOf, seen.now()), sync));
    return status.withSync(
        new SyncStatus(
            lag == null ? null : Throughput.brief(lag.toSeconds()),
            lag == null ? null : lag.toSeconds(),
            asOf,
            report
                .map(SyncReport::lastAppliedAt)
                .map(time -> Instant.parse(time).truncatedTo(ChronoUnit.SECONDS).toString())
                .orElse(earlier.lastAppliedAt()),
            report.map(SyncReport::changes).orElse(earlier.changes()),
            report.map(SyncReport::stalled).orElse(0),
            report.stream()
                .flatMap(said -> said.problems().stream())
                .limit(SyncReport.MAX_PROBLEMS)
                .toList(),
            Routes.inUse(seen),
            null));
  }

  /**
   * When to reconcile again. No event arrives when the lag grows, or when the next round is due.
   */
  static @Nullable Duration lookAgain(
      TableMigrationStatus status, Observed seen, @Nullable Duration otherwise) {
    SyncSpec sync = seen.migration().getSpec().sync();
    if (sync == null || status.sync() == null) {
      return otherwise;
    }
    Duration step =
        step(Duration.ofSeconds(requireNonNullElse(status.sync().lagSeconds(), 0L)), sync);
    Duration soonest =
        current(status, seen)
            .flatMap(SyncRounds::alarm)
            .filter(seen.now()::isBefore)
            .map(due -> Comparators.min(step, Duration.between(seen.now(), due)))
            .orElse(step);
    return otherwise == null ? soonest : Comparators.min(soonest, otherwise);
  }

  private static Optional<SyncRounds> current(TableMigrationStatus status, Observed seen) {
    return seen.runs().stream()
        .filter(run -> run.getMetadata().getName().equals(status.run()))
        .findFirst()
        .map(run -> new SyncRounds(run, seen));
  }

  /** Rounds the lag down. Otherwise a growing lag would cause a status write at every reconcile. */
  private static Duration inSteps(Duration lag, SyncSpec sync) {
    long step = step(lag, sync).toSeconds();
    return Duration.ofSeconds(lag.toSeconds() / step * step);
  }

  private static Duration step(Duration lag, SyncSpec sync) {
    Duration allowed = sync.allowedLag();
    boolean farBehind = lag.compareTo(allowed.plus(COARSEST_STEP.multipliedBy(2))) > 0;
    return farBehind
        ? COARSEST_STEP
        : Comparators.max(FINEST_STEP, Comparators.min(allowed.dividedBy(10), COARSEST_STEP));
  }

  private static Duration between(String asOf, Instant time) {
    return Comparators.max(Duration.ZERO, Duration.between(Instant.parse(asOf), time));
  }
}
