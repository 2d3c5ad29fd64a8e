package io.tableferry.contract;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The state of a sync, as its worker last saw it. Times are ISO instants by its clock. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record SyncReport(
    @JsonPropertyDescription("What the worker is doing, or why it ended.") State state,
    @JsonPropertyDescription("When this was reported.") String reportedAt,
    @JsonPropertyDescription("Tables whose changes are being applied.") int flowing,
    @JsonPropertyDescription("Tables that are being loaded, or are catching up after their load.")
        int loading,
    @JsonPropertyDescription("Tables that are stalled until someone fixes a problem.") int stalled,
    @JsonPropertyDescription(
            "Every table has all changes that the source committed before this time.")
        @Nullable String currentAsOf,
    @JsonPropertyDescription("When a change was last applied.") @Nullable String lastAppliedAt,
    @JsonPropertyDescription("Changes applied since the sync began.") long changes,
    @JsonPropertyDescription("The problems of the first few stalled tables.")
        List<Failure> problems,
    @JsonPropertyDescription(
            "What the sync waits for: tables that are loading, or writes that delay the cut-over.")
        @Nullable String waitingFor) {

  public static final int MAX_PROBLEMS = 5;

  /** The first three states are reported while the Sync step runs, and the others when it ends. */
  public enum State {
    Following,
    /** The cut-over waits for writes to the source to stop. */
    AwaitingQuiet,
    /** The cut-over compares source and target. */
    Comparing,
    /** A batch has been applied, and the next is due after sync.interval. */
    Resting,
    /** The source's tables or columns have changed, so the migration must be planned again. */
    NeedsPlan,
    /** The sync is cut over. The step's {@link Tally} says what was compared. */
    Finished
  }

  public SyncReport {
    problems = requireNonNullElse(problems, List.of());
  }
}
