package io.tableferry.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import org.jspecify.annotations.Nullable;

/** How long workers wait for an answer before they treat a connection as hung. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Timeouts(
    @JsonPropertyDescription(
            "How long to wait for an answer that should come quickly: in a login, a commit, a bulk load, a stream of rows, or a request to storage. Default: 300, and 60 for AzureBlob.")
        @Min(1)
        @Max(MAX_SECONDS)
        @Nullable Integer stallSeconds,
    @JsonPropertyDescription(
            "How long to wait for a statement that can normally take hours, such as a count, an index build or a publish. Default: 86400.")
        @Min(1)
        @Max(MAX_SECONDS)
        @Nullable Integer statementSeconds) {
  /** Two weeks. Drivers keep a timeout as milliseconds in an int, which overflows at 24 days. */
  public static final int MAX_SECONDS = 1_209_600;
}
