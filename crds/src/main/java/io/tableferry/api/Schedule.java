package io.tableferry.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;

/** When a migration runs again. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Schedule(
    @JsonPropertyDescription(
            "Five fields, as in a crontab: minute, hour, day of month, month, day of week.")
        @Required
        @Size(min = 1, max = 128)
        String cron,
    @JsonPropertyDescription(
            "The time zone of the cron expression, such as Europe/Berlin. Default: UTC.")
        @Size(min = 1, max = 64)
        String timeZone) {
  public Schedule {
    timeZone = requireNonNullElse(timeZone, "UTC");
  }
}
