package io.tableferry.contract;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What workers have reported about one unit, by patching their MigrationRun's status. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record UnitReport(
    @JsonPropertyDescription(
            "The progress of recent indexes of the copy step. It is removed when the unit is published.")
        @Nullable Map<String, Copying> copying,
    @JsonPropertyDescription("What was verified and published.") @Nullable Tally published,
    @JsonPropertyDescription("Set if one of the unit's steps has failed because of its tables.")
        @Nullable Failed failed) {

  public UnitReport(@Nullable Map<String, Copying> copying, @Nullable Tally published) {
    this(copying, published, null);
  }

  /** A failure, which is kept here because its pod may be gone before the other units end. */
  public record Failed(
      @JsonPropertyDescription("The start of the failure. The pod's log has it in full.")
          Failure failure,
      @JsonPropertyDescription("How many of the unit's tables were published nevertheless.")
          int publishedTables) {
    private static final int MAX_MESSAGE_LENGTH = 500;

    public static Failed of(Failure failure, Tally published) {
      return new Failed(failure.cutTo(MAX_MESSAGE_LENGTH), published.tables());
    }
  }

  public static final UnitReport NONE = new UnitReport(null, null);

  /** The fewest keys in {@code copying}. Spare keys are used if spec.parallelism is raised. */
  private static final int MIN_SLOTS = 32;

  /** The progress of one Copy task. */
  public record Copying(
      @JsonPropertyDescription("The index of the copy step.") int index,
      @JsonPropertyDescription("Partitions finished.") int partitions,
      @JsonPropertyDescription("Rows sent.") long rows) {}

  /** The unit's key in the status. It includes the plan, as a new plan may renumber the units. */
  public static String key(Step step) {
    return step.planId() + "-" + step.unit();
  }

  /**
   * The task's key in {@code copying}. Tasks reuse a few keys, so that 10,000 tasks do not fill the
   * status. A slow task may share its key with a later one, which only affects the displayed rows.
   */
  public static String slot(Task task) {
    return String.valueOf(
        task.index() % Math.max(MIN_SLOTS, 2 * task.migration().spec().parallelism()));
  }
}
