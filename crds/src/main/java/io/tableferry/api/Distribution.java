package io.tableferry.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.util.List;

/** How a Synapse dedicated SQL pool distributes a table's rows. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Distribution(
    @JsonPropertyDescription("RoundRobin, Hash or Replicate.") @Required Type type,
    @JsonPropertyDescription("For Hash, the columns to hash, by their names in the target.")
        @Size(max = 8)
        List<String> columns) {

  public enum Type {
    RoundRobin,
    Hash,
    Replicate
  }

  public Distribution {
    columns = requireNonNullElse(columns, List.of());
  }
}
