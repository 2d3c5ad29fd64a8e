package io.tableferry.contract;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Comparator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How far a source that is a replica was behind its primary. */
public record ReplicaLag(
    @JsonPropertyDescription(
            "CaughtUp: it was connected to its primary, and had applied all that it had received. Behind: it had not, or was paused or disconnected, or is a database snapshot. Unknown: it does not tell, so the rows may be older than asOf.")
        State state,
    @JsonPropertyDescription(
            "If Behind, the age of the last change that it had applied. Otherwise 0.")
        long seconds) {

  /** From best to worst. */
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

  /** Completes "read from …". */
  public String describe() {
    return switch (state) {
      case CaughtUp -> "a standby with no known lag";
      case Behind -> "a standby or replica that lags up to " + seconds + " s behind its primary";
      case Unknown -> "a replica that does not tell its lag, so the rows may be older";
    };
  }
}
