package io.tableferry.contract;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The latest report of a run's Sync step. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record SyncRound(
    @JsonPropertyDescription(
            "The round that reported. Each start of the Sync step is a round, counted from 0.")
        int round,
    @JsonPropertyDescription("What the Sync step reported.") SyncReport report,
    @JsonPropertyDescription("What the cut-over compared, once that has ended.")
        @Nullable Tally compared) {

  /** How often a worker reports while the state of its sync does not change. */
  public static final Duration REPORT_INTERVAL = Duration.ofSeconds(10);
}
