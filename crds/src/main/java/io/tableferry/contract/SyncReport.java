package io.tableferry.contract;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a sync stands, as its worker last saw it. Times are ISO instants on the worker's clock. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record SyncReport(
    @JsonPropertyDescription("What the worker is doing, or why it ended.") State state,
    @JsonPropertyDescription("When this was reported.") String reportedAt,
    @JsonPropertyDescription("Tables whose changes are being applied.") int flowing,
    @JsonPropertyDescription("Tables that are being loaded, or are catching up after their load.")
        int loading,
    @JsonPropertyDescription("Tables that need a person.") int stalled,
    @JsonPropertyDescription(
            "Every table holds all that the source had committed before this time.")
        @Nullable String currentAsOf,
    @JsonPropertyDescription("When a change was last applied.") @Nullable String lastAppliedAt,
    @JsonPropertyDescription("Changes applied since the sync began.") long changes,
    @JsonPropertyDescription("Why the first few of the stalled tables are.") List<Failure> problems,
    @JsonPropertyDescription("The tables that load, or the writes that hold the cut-over up.")
        @Nullable String waitingFor) {

  public static final int MAX_PROBLEMS = 5;

  /** The first three are reported while a Sync step runs, and the others as it ends. */
  public enum State {
    Following,
    /** The cut-over waits, since the source is still being written. */
    AwaitingQuiet,
    /** The cut-over compares source and target. */
    Comparing,
    /** One batch is applied; the next is due after the interval. */
    Resting,
    /** The source's tables or columns have changed in a way that a new run takes care of. */
    NeedsPlan,
    /** Cut over. The step's tally is what was compared. */
    Finished
  }

  public SyncReport {
    problems = requireNonNullElse(problems, List.of());
  }
}
