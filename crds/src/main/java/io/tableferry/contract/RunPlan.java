package io.tableferry.contract;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The outline of a plan, for scheduling its steps. The ledger holds the full plan. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record RunPlan(
    @JsonPropertyDescription("The plan's key in the ledger.") String id,
    @JsonPropertyDescription("What is left to copy and publish.") List<Unit> units,
    @JsonPropertyDescription("What earlier runs published, and is not copied again.")
        Tally alreadyPublished,
    @JsonPropertyDescription("Set by a dry run or a rehearsal, which leave nothing to copy.")
        @Nullable Trial trial,
    @JsonPropertyDescription("Whether a Sync step keeps the published tables current.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        boolean sync,
    @JsonPropertyDescription("The sync's replication slot, if its source has one.")
        @Nullable String slot,
    @JsonPropertyDescription(
            "Set if some tables could not be planned. The run then ends as failed.")
        @Nullable LeftOut leftOut) {

  /** The tables that a plan leaves out, while it copies the others. */
  public record LeftOut(
      @JsonPropertyDescription(
              "How many tables have a problem, or must be published with one that has.")
          int tables,
      @JsonPropertyDescription("Their problems. The plan step's log has them in full.")
          List<Failure> problems) {}

  /** Limits the size of the status, which lists the units, however many tables there are. */
  public static final int MAX_UNITS = 200;

  public static RunPlan of(String id, List<Unit> units, Tally alreadyPublished) {
    return new RunPlan(id, units, alreadyPublished, null, false, null, null);
  }

  public static RunPlan ofTrial(Trial trial) {
    return new RunPlan("", List.of(), Tally.NONE, trial, false, null, null);
  }

  public RunPlan withUnits(List<Unit> otherUnits) {
    return new RunPlan(id, otherUnits, alreadyPublished, trial, sync, slot, leftOut);
  }

  /** The plan without these units. The remaining units keep their numbers. */
  public RunPlan without(Set<Integer> unitNumbers) {
    return withUnits(units.stream().filter(unit -> !unitNumbers.contains(unit.number())).toList());
  }

  public RunPlan withSync() {
    return new RunPlan(id, units, alreadyPublished, trial, true, slot, leftOut);
  }

  public RunPlan withSlot(@Nullable String name) {
    return new RunPlan(id, units, alreadyPublished, trial, sync, name, leftOut);
  }

  public RunPlan leavingOut(int tables, List<Failure> problems) {
    return new RunPlan(
        id, units, alreadyPublished, trial, sync, slot, new LeftOut(tables, problems));
  }

  /** The plan with only a summary of its problems, so that it fits into a status. */
  public RunPlan summarized() {
    return leftOut == null
        ? this
        : leavingOut(leftOut.tables(), List.of(Failure.summary(leftOut.problems())));
  }

  /** The problems of the tables that are left out. */
  public List<Failure> problems() {
    return leftOut == null ? List.of() : leftOut.problems();
  }

  /** How many tables the migration has, whether or not this plan copies them. */
  public int allTables() {
    return alreadyPublished.tables()
        + units.stream().mapToInt(Unit::tables).sum()
        + (leftOut == null ? 0 : leftOut.tables());
  }

  public Step hold(Unit unit) {
    return new Step(Step.Kind.Hold, id, unit.number());
  }

  public Step copy(Unit unit) {
    return new Step(Step.Kind.Copy, id, unit.number());
  }

  public Step verify(Unit unit) {
    return new Step(Step.Kind.Verify, id, unit.number());
  }

  public Step publish(Unit unit) {
    return new Step(Step.Kind.Publish, id, unit.number());
  }

  /** Each start of the Sync step is a round, counted from 0. */
  public Step syncRound(int round) {
    return new Step(Step.Kind.Sync, id, round);
  }

  public Unit unitOf(Step step) {
    return units.stream().filter(unit -> unit.number() == step.unit()).findFirst().orElseThrow();
  }

  /** How many tasks a step of this plan has. */
  public int indexesOf(Step step) {
    return switch (step.kind()) {
      case Copy -> unitOf(step).indexes();
      case Verify -> unitOf(step).verifiers();
      case Plan, Hold, Publish, Sync -> 1;
    };
  }
}
