package io.tableferry.resource;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Whether a runtime's connections work, and how busy it is. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record IntegrationRuntimeStatus(
    @JsonPropertyDescription(Condition.OBSERVED_GENERATION) long observedGeneration,
    @JsonPropertyDescription(
            "Ready is true once every connection has passed its test. Reconciling is present while tests run, and Stalled while someone must fix a problem.")
        List<Condition> conditions,
    @JsonPropertyDescription("The connections that fail, or cannot be tested.")
        @Nullable String failing,
    @JsonPropertyDescription("The last test of each connection.") List<ProbeResult> probes,
    @JsonPropertyDescription("Workers and connections in use.") @Nullable Capacity capacity) {

  public IntegrationRuntimeStatus {
    conditions = requireNonNullElse(conditions, List.of());
    probes = requireNonNullElse(probes, List.of());
  }
}
