package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNull;

import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.SentinelKeys;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.KeyProbe;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Notices that all of a table's rows have come or gone without captured changes, as by Db2's
 * TRUNCATE or SQL Server's SWITCH.
 *
 * <p>It follows a few keys through the changes. Those must never insert a key that is there, or
 * delete one that is not. And what a look at the table shows must agree with them. The capture
 * process lags, so a look that surprises, or finds a new witness, is judged only at a head that is
 * later than the look.
 */
final class TruncateDetector {
  /** Commit times are rounded, and not strictly in the order of the log. */
  private static final Duration MARGIN = Duration.ofSeconds(1);

  private final KeyProbe probe;
  private final InstantSource clock;
  private SentinelKeys known;
  private @Nullable Look waiting;

  /**
   * Whether the table had each key, at a time after the witnesses' position and before this one.
   */
  private record Look(Map<List<String>, Boolean> seen, Instant by) {}

  TruncateDetector(KeyProbe probe, SentinelKeys known, InstantSource clock) {
    this.probe = probe;
    this.known = known;
    this.clock = clock;
  }

  SentinelKeys known() {
    return known;
  }

  /** Whether a look is still to be judged. */
  boolean waits() {
    return waiting != null;
  }

  boolean canJudge(ChangeCapture.Head head) {
    return waiting != null && !head.asOf().isBefore(waiting.by());
  }

  /** Judges the last look if the head allows that, or takes a new one if there is none. */
  void advance(ChangeCapture.Head head) {
    if (known.lost()) {
      return;
    }
    if (waiting == null) {
      follow(head.position(), Map.of());
      if (!known.lost()) {
        look();
      }
    } else if (canJudge(head)) {
      follow(head.position(), waiting.seen());
      waiting = null;
    }
  }

  private void follow(LogPosition head, Map<List<String>, Boolean> seen) {
    LogPosition after = known.position();
    LogPosition upTo = after.isBefore(head) ? head : after;
    if (upTo.equals(after) && seen.isEmpty()) {
      return;
    }
    Map<List<String>, Boolean> present = new LinkedHashMap<>();
    known.rows().forEach(row -> present.put(row.key(), row.present()));
    Set<List<String>> keys = new LinkedHashSet<>(present.keySet());
    keys.addAll(seen.keySet());
    boolean lost = false;
    for (List<String> key : keys) {
      List<Integer> balances = probe.balances(key, after, upTo);
      Boolean was = present.get(key);
      Boolean saw = seen.get(key);
      if (saw != null) {
        lost |= balances.isEmpty() && (was == null ? known.empty() : !was.equals(saw));
      }
      Boolean is = was;
      for (int balance : balances) {
        if (balance != 0) {
          lost |= is != null && is == (balance > 0);
          is = balance > 0;
          present.remove(key); // it is the youngest now
        }
      }
      present.put(key, is == null ? requireNonNull(saw) : is);
    }
    boolean empty = false;
    if (!present.containsValue(true)) {
      // A row that was written since may have vanished before any look could find it.
      Optional<List<String>> written = probe.firstWritten(after, upTo);
      empty = known.empty() && written.isEmpty();
      written
          .filter(key -> !key.isEmpty() && !present.containsKey(key))
          .ifPresent(
              key ->
                  probe.balances(key, after, upTo).stream()
                      .filter(balance -> balance != 0)
                      .forEach(balance -> present.put(key, balance > 0)));
    }
    // Clean-up moves its mark before it deletes, so with no gap now the answers were whole.
    known =
        probe.keeps(after)
            ? new SentinelKeys(
                upTo,
                present.entrySet().stream()
                    .map(row -> new SentinelKeys.Row(row.getKey(), row.getValue()))
                    .toList(),
                empty,
                lost)
            : SentinelKeys.none(probe.earliest(upTo));
  }

  /**
   * Asks for the oldest witness alone, unless one has been deleted, or there are fewer than two.
   */
  private void look() {
    Map<List<String>, Boolean> seen = new LinkedHashMap<>();
    List<SentinelKeys.Row> rows = new ArrayList<>(known.rows());
    List<SentinelKeys.Row> present = rows.stream().filter(SentinelKeys.Row::present).toList();
    for (SentinelKeys.Row row : known.rows()) {
      if (!row.present() || row.equals(present.get(0))) {
        probe
            .has(row.key())
            .ifPresent(
                has -> {
                  if (has != row.present()) {
                    seen.put(row.key(), has);
                  } else if (!has) {
                    rows.remove(row);
                  }
                });
      }
    }
    boolean empty = known.empty();
    if (present.size() < 2) {
      Optional<Set<List<String>>> ends = probe.ends();
      empty |= ends.filter(Set::isEmpty).isPresent();
      ends.orElse(Set.of()).stream()
          .filter(key -> !present.contains(new SentinelKeys.Row(key, true)))
          .forEach(key -> seen.put(key, true));
    }
    known = new SentinelKeys(known.position(), List.copyOf(rows), empty, false);
    waiting = seen.isEmpty() ? null : new Look(seen, clock.instant().plus(MARGIN));
  }
}
