package io.tableferry.operator.decide;

import com.google.common.base.Ascii;
import io.tableferry.contract.Failure;
import io.tableferry.resource.Condition;
import io.tableferry.resource.Phase;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The state of a migration or run. Its phase and all of its conditions are derived from this. */
public record PhaseAndReason(Phase phase, String reason, String message) {
  /** The reason of a sync that goes on without some of its tables. */
  static final String TABLE_STALLED = "TableStalled";

  private static final int MAX_MESSAGE = 4000;

  public PhaseAndReason {
    message = Ascii.truncate(message, MAX_MESSAGE, "...");
  }

  static PhaseAndReason of(Phase phase, String message) {
    return new PhaseAndReason(phase, phase.name(), message);
  }

  static PhaseAndReason of(Phase phase, Failure failure) {
    return new PhaseAndReason(phase, failure.reason().name(), failure.message());
  }

  /** Reads the state back from a status that was written earlier. */
  public static Optional<PhaseAndReason> recorded(
      @Nullable Phase phase, List<Condition> conditions) {
    if (phase == null) {
      return Optional.empty();
    }
    return conditions.stream()
        .filter(condition -> condition.type().equals(Condition.READY))
        .findFirst()
        .map(ready -> new PhaseAndReason(phase, ready.reason(), ready.message()));
  }

  private boolean ready() {
    return phase == Phase.Succeeded || (phase == Phase.Syncing && reason.equals(phase.name()));
  }

  boolean stalled() {
    return phase == Phase.Stalled || reason.equals(TABLE_STALLED);
  }

  /**
   * The conditions. Ready is always present. Reconciling and Stalled are present only while true,
   * and never together.
   */
  public List<Condition> conditions(List<Condition> before, long generation, Instant now) {
    Map<String, String> statuses = new LinkedHashMap<>();
    statuses.put(Condition.READY, ready() ? "True" : "False");
    if (stalled()) {
      statuses.put(Condition.STALLED, "True");
    } else if (!ready() && !phase.ended() && phase != Phase.Suspended) {
      statuses.put(Condition.RECONCILING, "True");
    }
    List<Condition> conditions = new ArrayList<>();
    statuses.forEach(
        (type, status) -> {
          String since =
              before.stream()
                  .filter(old -> old.type().equals(type) && old.status().equals(status))
                  .map(Condition::lastTransitionTime)
                  .findFirst()
                  .orElse(now.truncatedTo(ChronoUnit.SECONDS).toString());
          conditions.add(new Condition(type, status, reason, message, generation, since));
        });
    return conditions;
  }
}
