package io.tableferry.resource;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The status of a migration's latest run, or the reason why it has no run. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record TableMigrationStatus(
    @JsonPropertyDescription(Condition.OBSERVED_GENERATION) long observedGeneration,
    @JsonPropertyDescription(Condition.ALL) List<Condition> conditions,
    @JsonPropertyDescription("The conditions in one word, for display.") @Nullable Phase phase,
    @JsonPropertyDescription("Totals so far, once there is a plan.") @Nullable Progress progress,
    @JsonPropertyDescription("What was verified, once every table is published.")
        @Nullable Proof proof,
    @JsonPropertyDescription("The name of the current MigrationRun.") @Nullable String run,
    @JsonPropertyDescription("The last value seen of the annotation tableferry.io/retry.")
        @Nullable String lastHandledRetry,
    @JsonPropertyDescription(
            "The values that spec.runId has had, oldest first, so that a return to an earlier value is recognized.")
        @JsonInclude(JsonInclude.Include.NON_EMPTY)
        List<String> runIds,
    @JsonPropertyDescription("The ledger that records what the migration has published.")
        @Nullable LedgerInUse ledger,
    @JsonPropertyDescription("The times of spec.schedule.") @Nullable ScheduleStatus schedule,
    @JsonPropertyDescription(
            "How up to date the target is. It is present from a sync's first run until its cut-over. During that time, the source may keep log for the sync.")
        @Nullable SyncStatus sync) {

  public TableMigrationStatus {
    conditions = requireNonNullElse(conditions, List.of());
    runIds = requireNonNullElse(runIds, List.of());
  }

  public TableMigrationStatus(
      long observedGeneration,
      List<Condition> conditions,
      @Nullable Phase phase,
      @Nullable Progress progress,
      @Nullable Proof proof,
      @Nullable String run,
      @Nullable String lastHandledRetry) {
    this(
        observedGeneration,
        conditions,
        phase,
        progress,
        proof,
        run,
        lastHandledRetry,
        List.of(),
        null,
        null,
        null);
  }

  public TableMigrationStatus withRevisions(
      List<String> otherRunIds, @Nullable LedgerInUse otherLedger) {
    return new TableMigrationStatus(
        observedGeneration,
        conditions,
        phase,
        progress,
        proof,
        run,
        lastHandledRetry,
        otherRunIds,
        otherLedger,
        schedule,
        sync);
  }

  public TableMigrationStatus withSchedule(@Nullable ScheduleStatus other) {
    return new TableMigrationStatus(
        observedGeneration,
        conditions,
        phase,
        progress,
        proof,
        run,
        lastHandledRetry,
        runIds,
        ledger,
        other,
        sync);
  }

  public TableMigrationStatus withSync(@Nullable SyncStatus other) {
    return new TableMigrationStatus(
        observedGeneration,
        conditions,
        phase,
        progress,
        proof,
        run,
        lastHandledRetry,
        runIds,
        ledger,
        schedule,
        other);
  }
}
