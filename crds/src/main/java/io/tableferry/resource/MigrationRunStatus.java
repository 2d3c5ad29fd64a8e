package io.tableferry.resource;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.tableferry.contract.Outage;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.SyncRound;
import io.tableferry.contract.UnitReport;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The progress of one run. It is only a view: the ledger in the target is authoritative. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record MigrationRunStatus(
    @JsonPropertyDescription(Condition.OBSERVED_GENERATION) long observedGeneration,
    @JsonPropertyDescription(Condition.ALL) List<Condition> conditions,
    @JsonPropertyDescription("The conditions in one word, for display.") @Nullable Phase phase,
    @JsonPropertyDescription("Totals so far, once there is a plan.") @Nullable Progress progress,
    @JsonPropertyDescription("What was verified, once every table is published.")
        @Nullable Proof proof,
    @JsonPropertyDescription(
            "What has been copied of each unit that is not yet published. The key is the plan and the unit.")
        Map<String, CopiedIndexes> copied,
    @JsonPropertyDescription("The current values of the settings that may change during a run.")
        @Nullable InForce inForce,
    @JsonPropertyDescription("The outline of the plan. Written by the plan step.")
        @Nullable RunPlan plan,
    @JsonPropertyDescription(
            "What the workers have reported about each unit. The key is the plan and the unit.")
        Map<String, UnitReport> reports,
    @JsonPropertyDescription("The server that a worker is waiting for. Written by workers.")
        @Nullable Outage outage,
    @JsonPropertyDescription("The state of the sync. Written by the Sync step.")
        @Nullable SyncRound sync) {

  public MigrationRunStatus {
    conditions = requireNonNullElse(conditions, List.of());
    copied = requireNonNullElse(copied, Map.of());
    reports = requireNonNullElse(reports, Map.of());
  }

  public MigrationRunStatus(
      long observedGeneration,
      List<Condition> conditions,
      @Nullable Phase phase,
      @Nullable Progress progress,
      @Nullable Proof proof,
      Map<String, CopiedIndexes> copied,
      @Nullable InForce inForce,
      @Nullable RunPlan plan,
      Map<String, UnitReport> reports,
      @Nullable Outage outage) {
    this(
        observedGeneration,
        conditions,
        phase,
        progress,
        proof,
        copied,
        inForce,
        plan,
        reports,
        outage,
        null);
  }

  /** The status with only the fields that the operator writes, and not those of the workers. */
  public MigrationRunStatus withoutWorkersKeys() {
    return new MigrationRunStatus(
        observedGeneration,
        conditions,
        phase,
        progress,
        proof,
        copied,
        inForce,
        null,
        Map.of(),
        null);
  }

  public UnitReport reportOf(Step step) {
    return reports.getOrDefault(UnitReport.key(step), UnitReport.NONE);
  }
}
