package io.tableferry.resource;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.tableferry.contract.Failure;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How current the target is. Times are ISO instants. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record SyncStatus(
    @JsonPropertyDescription("How far the target is behind the source, for display.")
        @Nullable String lag,
    @JsonPropertyDescription(
            "The same in seconds. It grows while no worker runs, or one is silent.")
        @Nullable Long lagSeconds,
    @JsonPropertyDescription(
            "Every table holds all that the source had committed before this time.")
        @Nullable String currentAsOf,
    @JsonPropertyDescription("When a change was last applied.") @Nullable String lastAppliedAt,
    @JsonPropertyDescription("Changes applied since the sync began.") long changes,
    @JsonPropertyDescription("Tables that need a person, as the sync's worker last counted them.")
        int stalled,
    @JsonPropertyDescription("Why the first few of those do.")
        @JsonInclude(JsonInclude.Include.NON_EMPTY)
        List<Failure> problems,
    @JsonPropertyDescription("What must not be edited until the sync has let go of its source.")
        @Nullable SyncRoute route,
    @JsonPropertyDescription("The log that a PostgreSQL source keeps for the sync.")
        @Nullable SlotStatus slot) {

  /** Of a sync that has yet to report, or that was taken out of the spec without a cut-over. */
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
