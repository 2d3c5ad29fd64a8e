package io.tableferry.resource;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import org.jspecify.annotations.Nullable;

/** Totals for display. They include what earlier runs finished. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Progress(
    @JsonPropertyDescription("Tables published, out of all.") String tables,
    @JsonPropertyDescription("Partitions copied, out of all.") String partitions,
    @JsonPropertyDescription(
            "Rows copied. The number goes down if a worker dies in the middle of a partition.")
        long rows,
    @JsonPropertyDescription("The recent rate, while rows are copied.")
        @Nullable Long rowsPerSecond,
    @JsonPropertyDescription(
            "How long copying will take at that rate, by the source's estimate of its rows.")
        @Nullable String eta,
    @JsonPropertyDescription("The sample from which the next rate is measured.")
        @Nullable Sample sample) {

  /** The number of rows copied at one point in time. */
  public record Sample(
      @JsonPropertyDescription("When the sample was taken.") String time,
      @JsonPropertyDescription("Rows copied by then.") long rows) {}
}
