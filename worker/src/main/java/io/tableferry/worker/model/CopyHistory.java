package io.tableferry.worker.model;

import io.tableferry.api.SchemaChange;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.Migration;
import io.tableferry.worker.model.RerunDecision.Again;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A table's copies as one migration sees them. See docs/internals/ledger.md#identity. */
record CopyHistory(List<TableCopy> copies, RunLog runs, Migration migration) {

  RerunDecision standing(RerunDecision.Asked asked) {
    // Migrations that append to one table leave each other's rows alone.
    TableCopy latest =
        publishes()
            .filter(
                copy ->
                    isOwn(copy)
                        || !appends()
                        || !copy.keepsRowsBy().equals(Optional.of(WriteMode.Append)))
            .reduce((older, newer) -> newer)
            .orElse(null);
    if (latest == null) {
      return new RerunDecision.Open();
    }
    boolean sameRun = isOwn(latest) && latest.runId().equals(runId());
    boolean sameDefinition = latest.definition().equals(asked.definition());
    boolean syncs = sameRun && migration.spec().sync() != null;
    boolean followsNewColumns =
        sameDefinition
            && !latest.plan().reading().shape().equals(asked.shape())
            && migration.spec().target().schemaChange() != SchemaChange.Stall;
    if (syncs && (isNewReload(asked.reload()) || followsNewColumns)) {
      return new Again(latest);
    } else if (isDue(latest)) {
      return wasScheduleRemoved()
          ? new RerunDecision.NewRunIdNeeded(
              "was published by a schedule that has since been removed, so others may have written to it",
              false)
          : new Again(latest);
    }
    WriteMode mode = migration.spec().target().mode();
    // A table that has only the source's rows is what every mode makes of an empty one.
    WriteMode used = latest.keepsRowsBy().orElse(mode);
    if (sameDefinition && used == mode) {
      return new RerunDecision.AlreadyPublished(latest);
    } else if (sameRun && migration.scheduledAt() != null && latest.scheduledAt().isPresent()) {
      return new RerunDecision.ChangeAwaitsSchedule(latest);
    } else if (!sameDefinition && !runIdIsSpent(latest)) {
      return new RerunDecision.Open();
    }
    String why;
    if (sameDefinition) {
      why = "was published in mode " + used + ", which leaves other rows than " + mode + " does";
    } else if (!isOwn(latest)) {
      why = "has since been published by migration " + latest.owner();
    } else if (!sameRun) {
      why = "has since been published with runId \"" + latest.runId() + "\"";
    } else {
      why = "was published with another source address, table, condition, range or columns";
    }
    return new RerunDecision.NewRunIdNeeded(why, syncs);
  }

  /** A revert would otherwise start it again. An Append copies over nothing. */
  private boolean wasScheduleRemoved() {
    return migration.spec().schedule() != null
        && !appends()
        && runs.has(RunLog.scheduleEnded(runId()));
  }

  private boolean isNewReload(@Nullable String reload) {
    return reload != null
        && !reload.isEmpty()
        && publishes()
            .flatMap(copy -> Stream.ofNullable(copy.plan().following()))
            .noneMatch(following -> following.reload().equals(reload));
  }

  /** Whether a schedule asks for the table to be copied over its latest publish. */
  private boolean isDue(TableCopy latest) {
    if (migration.scheduledAt() == null || !isOwn(latest)) {
      return false;
    }
    Instant now = Instant.parse(migration.scheduledAt());
    if (latest.runId().equals(runId())) {
      // A sync may have ended in a cut-over, which a revert to a schedule must not undo.
      return latest.plan().following() == null
          && latest.scheduledAt().map(now::isAfter).orElse(true);
    }
    // After a revert to an old runId, go on only where the schedule would have copied anyway.
    return !runIdIsSpent(latest)
        || (latest.scheduledAt().isPresent()
            && !appends()
            && publishes()
                .filter(this::isOwn)
                .flatMap(copy -> copy.scheduledAt().stream())
                .allMatch(now::isAfter));
  }

  /** Tries that never published count too: a git revert to one must not copy over its successor. */
  private boolean runIdIsSpent(TableCopy latest) {
    return copies.stream()
        .filter(this::isOwn)
        .filter(copy -> copy.epoch() <= latest.epoch())
        .anyMatch(
            copy ->
                copy.runId().equals(runId())
                    || (copy.published() && runs.cameAfter(copy.runId(), runId())));
  }

  private Stream<TableCopy> publishes() {
    return copies.stream().filter(TableCopy::published);
  }

  private boolean isOwn(TableCopy copy) {
    return copy.owner().equals(migration.qualifiedName());
  }

  private boolean appends() {
    return migration.spec().target().mode() == WriteMode.Append;
  }

  private String runId() {
    return migration.spec().runId();
  }
}
