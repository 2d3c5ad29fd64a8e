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

/** Decides whether a table may be copied again. See docs/internals/ledger.md#identity. */
record CopyHistory(List<TableCopy> copies, RunLog runs, Migration migration) {

  RerunDecision decide(RerunDecision.Asked asked) {
    // If both migrations append, another migration's publish does not affect this one's rows.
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
              "the table was published by a schedule that has since been removed, so others may have written to it.",
              false)
          : new Again(latest);
    }
    WriteMode mode = migration.spec().target().mode();
    // All modes give the same rows in an empty table, so a publish into one fits any mode.
    WriteMode used = latest.keepsRowsBy().orElse(mode);
    if (sameDefinition && used == mode) {
      return new RerunDecision.AlreadyPublished(latest);
    } else if (sameRun && migration.scheduledAt() != null && latest.scheduledAt().isPresent()) {
      return new RerunDecision.ChangeAwaitsSchedule(latest);
    } else if (!sameDefinition && !runIdWasUsed(latest)) {
      return new RerunDecision.Open();
    }
    String why;
    if (sameDefinition) {
      why =
          "the table was published in mode %s, which gives other rows than %s."
              .formatted(used, mode);
    } else if (!isOwn(latest)) {
      why = "the table has since been published by migration " + latest.owner() + ".";
    } else if (!sameRun) {
      why = "the table has since been published with runId \"%s\".".formatted(latest.runId());
    } else {
      why =
          "the table was published with another source address, table, condition, range or columns.";
    }
    return new RerunDecision.NewRunIdNeeded(why, syncs);
  }

  /** A git revert must not restart a removed schedule. Append is safe: it overwrites nothing. */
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

  /** Whether the schedule asks for a new copy after the table's latest publish. */
  private boolean isDue(TableCopy latest) {
    if (migration.scheduledAt() == null || !isOwn(latest)) {
      return false;
    }
    Instant now = Instant.parse(migration.scheduledAt());
    if (latest.runId().equals(runId())) {
      // A sync may have ended in a cut-over. A git revert to a schedule must not undo that.
      return latest.plan().following() == null
          && latest.scheduledAt().map(now::isAfter).orElse(true);
    }
    // After a git revert to an old runId, copy only if the schedule would have copied anyway.
    return !runIdWasUsed(latest)
        || (latest.scheduledAt().isPresent()
            && !appends()
            && publishes()
                .filter(this::isOwn)
                .flatMap(copy -> copy.scheduledAt().stream())
                .allMatch(now::isAfter));
  }

  /** Whether the runId is an old one. It is old even if it never published a table. */
  private boolean runIdWasUsed(TableCopy latest) {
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
