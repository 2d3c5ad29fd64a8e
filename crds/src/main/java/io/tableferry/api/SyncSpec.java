package io.tableferry.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** How CDC keeps the target up to date after the first load. */
@JsonInclude(JsonInclude.Include.NON_NULL)
@ValidationRule(
    value = "!has(self.interval) || self.mode == 'Batch'",
    message = SpecRules.INTERVAL_NEEDS_BATCH)
public record SyncSpec(
    @JsonPropertyDescription(
            "Continuous keeps a worker running. Batch starts one at each interval.")
        @Required
        Mode mode,
    @JsonPropertyDescription(
            "For Batch, the time from the start of one batch to that of the next, such as 15m. Default: 15m.")
        @Size(max = 16)
        @Pattern(SpecRules.DURATION)
        @Nullable String interval,
    @JsonPropertyDescription(
            "The migration is Ready while the target is less than this behind the source. Default: 5m, plus two intervals for Batch.")
        @Size(max = 16)
        @Pattern(SpecRules.DURATION)
        @Nullable String maxLag,
    @JsonPropertyDescription(
            "If true, readers never see part of a source transaction, even one that changes several tables. A stalled table then stops all others. Default: false.")
        Boolean transactionConsistency,
    @JsonPropertyDescription(
            "Set this to true to cut over, once nothing writes to the source: the last changes are applied, all rows are compared, and the sync ends permanently.")
        Boolean finish,
    @JsonPropertyDescription(
            "The most log that a PostgreSQL source may keep for this sync, such as 50Gi. Above this size the replication slot is dropped, to protect the source's disk, and every table needs a reload. An edit takes effect at once. Default: 10Gi.")
        @Size(max = 16)
        @Pattern(ByteSizes.PATTERN)
        @Nullable String maxRetainedLog) {

  public static final long DEFAULT_MAX_RETAINED_BYTES = ByteSizes.parse("10Gi");

  /** Whether a worker runs all the time, or is started for each batch. */
  public enum Mode {
    Continuous,
    Batch
  }

  public SyncSpec {
    transactionConsistency = requireNonNullElse(transactionConsistency, false);
    finish = requireNonNullElse(finish, false);
  }

  public Duration batchInterval() {
    return Duration.parse("PT" + requireNonNullElse(interval, "15m"));
  }

  public long maxRetainedBytes() {
    return maxRetainedLog == null ? DEFAULT_MAX_RETAINED_BYTES : ByteSizes.parse(maxRetainedLog);
  }

  SyncSpec withoutLiveFields() {
    return new SyncSpec(mode, interval, maxLag, transactionConsistency, finish, null);
  }

  public Duration allowedLag() {
    if (maxLag != null) {
      return Duration.parse("PT" + maxLag);
    }
    return Duration.ofMinutes(5).plus(batchInterval().multipliedBy(mode == Mode.Batch ? 2 : 0));
  }
}
