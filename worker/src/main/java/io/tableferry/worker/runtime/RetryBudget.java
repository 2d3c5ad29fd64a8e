package io.tableferry.worker.runtime;

import com.google.common.collect.Comparators;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Tally;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides how long to pause after each failure of one task, and when to give up. See
 * docs/reference/retries.md.
 */
public final class RetryBudget {
  /**
   * The backoff and the limit for one kind of failure. Only pauses count against the limit, since
   * one try may take hours.
   */
  enum Wait {
    /** A deadlock, a conflict with another worker, or a server that has never answered. */
    BRIEF(3, Duration.ofSeconds(6)),
    /** A server is unavailable. Microsoft asks for a first pause of 5 s, growing to a minute. */
    OUTAGE(2, Duration.ofMinutes(10)),
    /** A lock is held. An application's transaction may stay open overnight. */
    LOCK(2, Duration.ofHours(24)),
    /** A server is paused. The limit is long enough for a Synapse pool that runs once a day. */
    PAUSE(2, Duration.ofHours(24));

    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(1);

    private final int growth;
    final Duration limit;

    Wait(int growth, Duration limit) {
      this.growth = growth;
      this.limit = limit;
    }

    private Duration after(Duration waited, Timings timings) {
      Duration first =
          switch (this) {
            case BRIEF -> Duration.ofMillis(500);
            case LOCK -> Duration.ofSeconds(2);
            case OUTAGE, PAUSE -> timings.firstOutagePause();
          };
      return Comparators.min(first.plus(waited.multipliedBy(growth - 1)), LONGEST_PAUSE);
    }
  }

  /** A pause before the next try. */
  record Pause(Wait kind, Duration length) {}

  private final Map<Wait, Duration> waited = new EnumMap<>(Wait.class);
  private boolean serversHaveAnswered;
  private boolean onlyBrief;
  private int mostFinished;
  private @Nullable String currentAsOf;

  /**
   * @param serversHaveAnswered whether an earlier step has shown that the addresses are right
   */
  public RetryBudget(boolean serversHaveAnswered) {
    this.serversHaveAnswered = serversHaveAnswered;
  }

  /** A budget for quick retries only. It does not wait for an outage, a lock or a paused server. */
  public static RetryBudget brief() {
    RetryBudget budget = new RetryBudget(false);
    budget.onlyBrief = true;
    return budget;
  }

  /**
   * Renews the budget when a partition or table is finished. Rows of an unfinished partition do not
   * count, since every retry may fail at the same row.
   */
  synchronized void progress(Tally soFar) {
    int finished = soFar.tables() + soFar.partitions();
    if (finished > mostFinished) {
      mostFinished = finished;
      waited.clear();
    }
  }

  /** Renews the budget when a sync has made its tables more current. */
  synchronized void applied(@Nullable String upTo) {
    if (upTo != null && !upTo.equals(currentAsOf)) {
      currentAsOf = upTo;
      waited.clear();
    }
  }

  /** The pause after a failure. Empty if the task should give up. */
  synchronized Optional<Pause> after(Reason reason, Timings timings) {
    return switch (reason) {
      case ServerPaused -> {
        serversHaveAnswered = true;
        // Pausing a server drops connections, so those failures must not use up the other budgets.
        waited.keySet().retainAll(Set.of(Wait.PAUSE));
        yield spend(Wait.PAUSE, timings);
      }
      case ServerUnavailable -> {
        serversHaveAnswered = true;
        yield spend(Wait.OUTAGE, timings);
      }
      case Blocked -> spend(Wait.LOCK, timings);
      case ConnectionFailed ->
          spend(Wait.BRIEF, timings)
              .or(() -> serversHaveAnswered ? spend(Wait.OUTAGE, timings) : Optional.empty());
      default -> reason.isTransient() ? spend(Wait.BRIEF, timings) : Optional.empty();
    };
  }

  private Optional<Pause> spend(Wait kind, Timings timings) {
    Duration soFar = waited.getOrDefault(kind, Duration.ZERO);
    if (soFar.compareTo(kind.limit) >= 0 || (onlyBrief && kind != Wait.BRIEF)) {
      return Optional.empty();
    }
    Duration length = kind.after(soFar, timings);
    waited.put(kind, soFar.plus(length));
    return Optional.of(new Pause(kind, length));
  }
}
