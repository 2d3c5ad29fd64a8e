package io.tableferry.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.util.List;

/** How a Synapse dedicated SQL pool stores a table's rows. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record TableIndex(
    @JsonPropertyDescription("Columnstore, Heap or Clustered.") @Required Type type,
    @JsonPropertyDescription(
            "The columns to order by, by their names in the target. Clustered needs at least one, and Heap takes none.")
        @Size(max = 16)
        List<String> columns) {

  public enum Type {
    Columnstore,
    Heap,
    Clustered
  }

  public TableIndex {
    columns = requireNonNullElse(columns, List.of());
  }
}
