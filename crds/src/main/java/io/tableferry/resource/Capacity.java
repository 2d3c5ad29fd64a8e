package io.tableferry.resource;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Map;

/** How much of a runtime's limits is in use. A pod counts until it has ended. */
public record Capacity(
    @JsonPropertyDescription("Workers in use, out of maxWorkers if that is set.") String workers,
    @JsonPropertyDescription("Workers in use.") int workersInUse,
    @JsonPropertyDescription("How many migrations have a pod that waits because of a limit.")
        int migrationsWaiting,
    @JsonPropertyDescription(
            "For each connection name, how many connections the admitted pods may open.")
        @JsonInclude(JsonInclude.Include.NON_EMPTY)
        Map<String, Integer> connections) {

  public Capacity {
    connections = requireNonNullElse(connections, Map.of());
  }
}
