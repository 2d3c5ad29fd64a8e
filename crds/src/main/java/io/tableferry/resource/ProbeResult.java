package io.tableferry.resource;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.tableferry.contract.Reason;
import org.jspecify.annotations.Nullable;

/** The last test of one connection. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record ProbeResult(
    @JsonPropertyDescription("The connection's name.") String connection,
    @JsonPropertyDescription("The Job that tested it.") String job,
    @JsonPropertyDescription("How many tests failed before this one.") int round,
    @JsonPropertyDescription("When the test ended.") String time,
    @JsonPropertyDescription(
            "Why the test failed, as a name that scripts may compare; absent if it passed.")
        @Nullable Reason reason,
    @JsonPropertyDescription("Why the test failed, as a readable message.")
        @Nullable String message) {}
