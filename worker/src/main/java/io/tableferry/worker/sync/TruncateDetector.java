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
 * Detects that all rows of a table have appeared or disappeared without captured changes, as with
 * Db2's TRUNCATE or SQL Server's SWITCH.
 *
 * <p>It tracks the keys of a few source rows, called sentinel keys. The changes must never insert a
 * key that exists, or delete one that does not. A lookup in the source table must agree with the
 * changes. CDC lags, so that comparison waits until CDC has passed the time of the lookup.
 */
final class TruncateDetector {
  /** Added to a lookup's time, because commit times are rounded and not strictly in log order. */
  private static final Duration MARGIN = Duration.ofSeconds(1);

  private final KeyProbe probe;
  private final InstantSource clock;
  private SentinelKeys known;
  private @Nullable Lookup waiting;

  /** Whether the table had each key, at some time between the known position and {@code by}. */
  private record Lookup(Map<List<String>, Boolean> seen, Instant by) {}

  TruncateDetector(KeyProbe probe, SentinelKeys known, InstantSource clock) {
    this.probe = probe;
    this.known = known;
    this.clock = clock;
  }

  SentinelKeys known() {
    return known;
  }

  /** Whether a lookup still has to be compared with the captured changes. */
  boolean waits() {
    return waiting != null;
  }

  boolean canJudge(ChangeCapture.Head head) {
    return waiting != null && !head.asOf().isBefore(waiting.by());
  }

  /** Checks the last lookup once CDC has passed its time. If none is waiting, makes a new one. */
  void advance(ChangeCapture.Head head) {
    if (known.lost()) {
      return;
    }
    if (waiting == null) {
      follow(head.position(), Map.of());
      if (!known.lost()) {
        lookUp();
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
          present.remove(key); // moves the key to the end, as the newest
        }
      }
      present.put(key, is == null ? requireNonNull(saw) : is);
    }
    boolean empty = false;
    if (!present.containsValue(true)) {
      // Track a row that was inserted since: it may have been truncated before any lookup saw it.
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
    // Check for a gap last: the source's CDC cleanup shows the gap before it deletes changes.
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

  /** Looks up the oldest sentinel key and deleted ones. Finds new keys if fewer than two exist. */
  private void lookUp() {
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
    waiting = seen.isEmpty() ? null : new Lookup(seen, clock.instant().plus(MARGIN));
  }
}
