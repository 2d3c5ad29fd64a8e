package io.tableferry.resource;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import org.jspecify.annotations.Nullable;

/** A run's current parallelism, timeout and time spent suspended. Fixed once the run ends. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record InForce(
    @JsonPropertyDescription("The migration's spec.parallelism.") int parallelism,
    @JsonPropertyDescription("The migration's spec.timeout.") @Nullable String timeout,
    @JsonPropertyDescription("When the present suspension began.") @Nullable String suspendedSince,
    @JsonPropertyDescription("How long earlier suspensions lasted.") long suspendedSeconds) {}
