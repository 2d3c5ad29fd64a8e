package io.tableferry.contract;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Comparator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How far the source was behind its primary, if the source is a replica. */
public record ReplicaLag(
    @JsonPropertyDescription(
            "CaughtUp: the replica was connected to its primary, and had applied everything that it had received. Behind: it had changes left to apply, was paused or disconnected, or is a database snapshot. Unknown: it does not report its lag, so the rows may be older than asOf.")
        State state,
    @JsonPropertyDescription(
            "If Behind, the age of the last change that the replica had applied. Otherwise 0.")
        long seconds) {

  /** Ordered from best to worst. */
  public enum State {
    CaughtUp,
    Behind,
    Unknown
  }

  static @Nullable ReplicaLag worse(@Nullable ReplicaLag one, @Nullable ReplicaLag other) {
    return Stream.concat(Stream.ofNullable(one), Stream.ofNullable(other))
        .max(Comparator.comparing(ReplicaLag::state).thenComparing(ReplicaLag::seconds))
        .orElse(null);
  }

  /** Names the replica and its lag, as in "a standby with no known lag". */
  public String describe() {
    return switch (state) {
      case CaughtUp -> "a standby with no known lag";
      case Behind -> "a standby or replica that lags up to " + seconds + " s behind its primary";
      case Unknown -> "a replica that does not tell its lag, so the rows may be older";
    };
  }
}
