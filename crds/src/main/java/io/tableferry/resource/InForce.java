package io.tableferry.resource;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import org.jspecify.annotations.Nullable;

/** The settings that may change during a run, and its suspended time. Fixed once it ends. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record InForce(
    @JsonPropertyDescription("The migration's spec.parallelism.") int parallelism,
    @JsonPropertyDescription("The migration's spec.timeout.") @Nullable String timeout,
    @JsonPropertyDescription("When the present suspension began.") @Nullable String suspendedSince,
    @JsonPropertyDescription("How long earlier suspensions lasted.") long suspendedSeconds) {}
