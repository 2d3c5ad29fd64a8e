package io.tableferry.operator.decide;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.api.TableMigrationSpec;
import io.tableferry.resource.InForce;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.Phase;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Measures a run against spec.timeout. The time for which it was suspended does not count. */
final class RunClock {
  private RunClock() {}

  /** The parallelism, timeout and suspended time that the run's status should record now. */
  static InForce inForce(MigrationRun run, TableMigrationSpec live, Instant now) {
    InForce before = recorded(run);
    Phase phase = run.getStatus().phase();
    if (phase != null && phase.ended()) {
      return before;
    }
    String since = before.suspendedSince();
    long seconds = before.suspendedSeconds();
    if (live.suspended()) {
      since = requireNonNullElse(since, now.toString());
    } else if (since != null) {
      seconds += Duration.between(Instant.parse(since), now).toSeconds();
      since = null;
    }
    return new InForce(live.parallelism(), live.timeout(), since, seconds);
  }

  static InForce recorded(MigrationRun run) {
    TableMigrationSpec frozen = run.getSpec().migration().spec();
    return requireNonNullElse(
        run.getStatus().inForce(), new InForce(frozen.parallelism(), frozen.timeout(), null, 0));
  }

  /** When the run times out. Empty if there is no timeout, or the migration is suspended. */
  static Optional<Instant> deadline(MigrationRun run, TableMigrationSpec live, Instant now) {
    return live.timeLimit()
        .filter(limit -> !live.suspended())
        .map(
            limit ->
                Instant.parse(run.getMetadata().getCreationTimestamp())
                    .plus(limit)
                    .plusSeconds(inForce(run, live, now).suspendedSeconds()));
  }
}
