package io.tableferry.contract;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.time.Instant;

/** A worker's notice that it waits for a server. It expires, in case the worker is killed. */
public record Outage(
    @JsonPropertyDescription("Why the worker waits.") Reason reason,
    @JsonPropertyDescription("What the server said, and how long the worker will wait.")
        String message,
    @JsonPropertyDescription("When this notice expires, unless it is renewed.") String until) {
  public boolean holdsAt(Instant now) {
    return now.isBefore(Instant.parse(until));
  }
}
