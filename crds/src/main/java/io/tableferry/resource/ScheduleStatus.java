package io.tableferry.resource;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The last and next scheduled times of a migration that repeats, as ISO instants. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record ScheduleStatus(
    @JsonPropertyDescription("The scheduled time of the latest run.")
        @Nullable String lastScheduledAt,
    @JsonPropertyDescription("The scheduled time of the latest successful run.")
        @Nullable String lastSucceededAt,
    @JsonPropertyDescription("When the next run is due. Absent while suspended.")
        @Nullable String nextAt,
    @JsonPropertyDescription(
            "The last value of the annotation tableferry.io/run-now that has been handled.")
        @Nullable String lastHandledRunNow,
    @JsonPropertyDescription(
            "Hashes of that annotation's latest values, so that going back to an earlier value starts no run.")
        List<String> handledRunNow) {

  public ScheduleStatus {
    handledRunNow = requireNonNullElse(handledRunNow, List.of());
  }
}
