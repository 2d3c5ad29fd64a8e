package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.contract.Guarantee;
import io.tableferry.contract.PointInTime;
import io.tableferry.contract.ReplicaLag;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * The time up to which a source shows all commits.
 *
 * @param at an ISO instant, rounded down to seconds
 * @param lag null unless the source is a replica
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record SourceTime(String at, @Nullable ReplicaLag lag) {

  public static SourceTime of(Instant clock) {
    return new SourceTime(text(clock), null);
  }

  /**
   * A replica is known to be current only up to the last commit that it has replayed, even if it
   * has caught up. Its primary may be idle, or the network may have failed unnoticed.
   */
  public static SourceTime ofReplica(Instant clock, Instant replayed, boolean caughtUp) {
    long seconds = Math.max(0, Duration.between(replayed, clock).toSeconds()) + 1;
    return new SourceTime(
        text(replayed),
        caughtUp
            ? new ReplicaLag(ReplicaLag.State.CaughtUp, 0)
            : new ReplicaLag(ReplicaLag.State.Behind, seconds));
  }

  public static SourceTime ofReplicaWithUnknownLag(Instant clock) {
    return new SourceTime(text(clock), new ReplicaLag(ReplicaLag.State.Unknown, 0));
  }

  public PointInTime with(Guarantee guarantee) {
    return new PointInTime(guarantee, at, at, 0, lag);
  }

  private static String text(Instant time) {
    return time.truncatedTo(ChronoUnit.SECONDS).toString();
  }
}
