package io.tableferry.operator.decide;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Comparators;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.api.Schedule;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.contract.CronSchedule;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.RunPlan;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.Phase;
import io.tableferry.resource.ScheduleStatus;
import io.tableferry.resource.TableMigrationStatus;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the scheduled time for a migration's run. Choosing a later time starts a new run, so the
 * time does not advance while a run is unfinished. It is empty unless the migration repeats.
 */
final class Scheduling {
  /** The longest wait for a scheduled time. A timer would not notice a change of the clock. */
  private static final Duration LONGEST_SLEEP = Duration.ofHours(1);

  private final Observed seen;
  private final TableMigrationSpec spec;
  private final List<MigrationRun> runs;
  private final Optional<ScheduleStatus> before;
  private final Optional<CronSchedule> cronSchedule;
  private final RunRequests requests;
  private final Optional<Instant> last;
  private final Optional<Instant> wanted;

  Scheduling(Observed seen) {
    this.seen = seen;
    spec = seen.migration().getSpec();
    runs = seen.newestRunsFirst();
    before = Optional.ofNullable(seen.migration().getStatus().schedule());
    cronSchedule = Optional.ofNullable(spec.schedule()).flatMap(Scheduling::read);
    requests = new RunRequests(seen);
    last = latestOf(before.map(ScheduleStatus::lastScheduledAt), runs.stream());
    wanted = spec.repeats() ? choose() : Optional.empty();
  }

  private Optional<Instant> choose() {
    if (runs.stream().findFirst().filter(run -> !reachedItsEnd(run)).isPresent()) {
      // Keep the time of an unfinished run. If an edit replaces the run, the new one resumes the
      // same copies.
      return last.or(this::latestOccurrence);
    }
    if (requests.pending().isPresent()) {
      Instant now = seen.now().truncatedTo(ChronoUnit.SECONDS);
      return Optional.of(Comparators.max(now, last.orElse(Instant.EPOCH).plusSeconds(1)));
    }
    return Stream.concat(last.stream(), latestOccurrence().stream()).max(Comparator.naturalOrder());
  }

  private Optional<Instant> latestOccurrence() {
    return cronSchedule.map(times -> times.latest(seen.now()));
  }

  /** Whether the last written status is for the scheduled time that is due now. */
  boolean isUpToDate() {
    return wanted.equals(before.map(ScheduleStatus::lastScheduledAt).map(Instant::parse));
  }

  boolean isServedBy(MigrationRun run) {
    return wanted.equals(timeOf(run));
  }

  Migration timed(Migration migration) {
    return wanted.map(migration::at).orElse(migration);
  }

  /**
   * The run-now value that a new run would serve. A run that resumes an earlier scheduled time
   * serves none.
   */
  Optional<String> requestServed() {
    return requests.pending().filter(request -> wanted.isPresent() && !wanted.equals(last));
  }

  @Nullable Duration lookAgain(@Nullable Duration otherwise) {
    return next()
        .map(
            next ->
                Comparators.min(
                    Duration.between(seen.now(), next).plusMillis(1),
                    requireNonNullElse(otherwise, LONGEST_SLEEP)))
        .orElse(otherwise);
  }

  TableMigrationStatus noteIn(TableMigrationStatus status) {
    if (!spec.repeats()) {
      return status;
    }
    Optional<Instant> succeeded =
        latestOf(
            before.map(ScheduleStatus::lastSucceededAt),
            runs.stream().filter(run -> run.getStatus().phase() == Phase.Succeeded));
    return status.withSchedule(
        new ScheduleStatus(
            text(last), text(succeeded), text(next()), requests.lastHandled(), requests.handled()));
  }

  /**
   * Whether the last finished run succeeded with the same spec and URLs as the migration has now.
   */
  boolean staysReady() {
    return spec.repeats()
        && runs.stream().limit(1).noneMatch(Scheduling::goesOnAfterFailure)
        && runs.stream()
            .filter(Scheduling::reachedItsEnd)
            .findFirst()
            .filter(run -> run.getStatus().phase() == Phase.Succeeded)
            .filter(
                run ->
                    run.getSpec()
                        .migration()
                        .spec()
                        .withoutLiveFields()
                        .equals(spec.withoutLiveFields()))
            .filter(run -> connectionsLeadWhereTheyDid(run.getSpec().migration()))
            .isPresent();
  }

  private static boolean goesOnAfterFailure(MigrationRun run) {
    RunPlan plan = run.getStatus().plan();
    return !reachedItsEnd(run)
        && ((plan != null && !plan.problems().isEmpty())
            || run.getStatus().reports().values().stream().anyMatch(unit -> unit.failed() != null));
  }

  private boolean connectionsLeadWhereTheyDid(Migration proved) {
    IntegrationRuntimeSpec runtime = seen.runtime();
    return runtime == null
        || Stream.of(proved.source(), proved.target())
            .allMatch(
                was ->
                    runtime.connections().stream()
                        .noneMatch(
                            now -> now.name().equals(was.name()) && !now.url().equals(was.url())));
  }

  private Optional<Instant> next() {
    return cronSchedule.filter(times -> !spec.suspended()).map(times -> times.next(seen.now()));
  }

  private static boolean reachedItsEnd(MigrationRun run) {
    Phase phase = run.getStatus().phase();
    return phase != null && phase.ended() && phase != Phase.Superseded;
  }

  private static Optional<Instant> latestOf(Optional<String> recorded, Stream<MigrationRun> runs) {
    return Stream.concat(
            recorded.map(Instant::parse).stream(), runs.flatMap(run -> timeOf(run).stream()))
        .max(Comparator.naturalOrder());
  }

  private static Optional<Instant> timeOf(MigrationRun run) {
    return Optional.ofNullable(run.getSpec().migration().scheduledAt()).map(Instant::parse);
  }

  private static @Nullable String text(Optional<Instant> time) {
    return time.map(Instant::toString).orElse(null);
  }

  private static Optional<CronSchedule> read(Schedule schedule) {
    try {
      return Optional.of(CronSchedule.of(schedule));
    } catch (MigrationException e) {
      return Optional.empty(); // DesiredRun reports the invalid schedule
    }
  }
}
