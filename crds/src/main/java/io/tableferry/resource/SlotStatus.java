package io.tableferry.resource;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import org.jspecify.annotations.Nullable;

/** A sync's replication slot, as its latest check found it. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record SlotStatus(
    @JsonPropertyDescription("The slot's name. Absent while the source has none.")
        @Nullable String name,
    @JsonPropertyDescription(
            "How much of its log the source keeps for the slot. The value is updated only when it changes noticeably.")
        long retainedBytes,
    @JsonPropertyDescription("The limit in force, from sync.maxRetainedLog.") long maxRetainedBytes,
    @JsonPropertyDescription(
            "When the slot was dropped for exceeding the limit. Absent once there is a new one.")
        @Nullable String droppedAt,
    @JsonPropertyDescription("Why the slot was dropped, and what to do next.")
        @Nullable String droppedBecause,
    @JsonPropertyDescription(
            "Why the latest check failed. The limit is not enforced until one succeeds.")
        @Nullable String checkFailure) {}
