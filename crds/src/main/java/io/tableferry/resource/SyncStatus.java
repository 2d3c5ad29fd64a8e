package io.tableferry.resource;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.tableferry.contract.Failure;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How up to date the target is. Times are ISO instants. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record SyncStatus(
    @JsonPropertyDescription("How far the target is behind the source, for display.")
        @Nullable String lag,
    @JsonPropertyDescription(
            "The lag in seconds. It grows while no worker runs, or while the worker does not report.")
        @Nullable Long lagSeconds,
    @JsonPropertyDescription(
            "Every table has all changes that the source committed before this time.")
        @Nullable String currentAsOf,
    @JsonPropertyDescription("When a change was last applied.") @Nullable String lastAppliedAt,
    @JsonPropertyDescription("Changes applied since the sync began.") long changes,
    @JsonPropertyDescription("Tables that are stalled until someone fixes a problem.") int stalled,
    @JsonPropertyDescription("The problems of the first few stalled tables.")
        @JsonInclude(JsonInclude.Include.NON_EMPTY)
        List<Failure> problems,
    @JsonPropertyDescription(
            "The settings that must not be edited until the sync has released its source.")
        @Nullable SyncRoute route,
    @JsonPropertyDescription("The log that a PostgreSQL source keeps for the sync.")
        @Nullable SlotStatus slot) {

  /** The status of a sync that has not reported yet, or was removed without a cut-over. */
  public static SyncStatus idle(@Nullable SyncRoute route) {
    return new SyncStatus(null, null, null, null, 0, 0, List.of(), route, null);
  }

  public SyncStatus {
    problems = requireNonNullElse(problems, List.of());
  }

  public SyncStatus withSlot(@Nullable SlotStatus other) {
    return new SyncStatus(
        lag, lagSeconds, currentAsOf, lastAppliedAt, changes, stalled, problems, route, other);
  }
}
