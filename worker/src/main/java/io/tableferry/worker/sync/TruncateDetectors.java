package io.tableferry.worker.sync;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.SentinelKeys;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.KeyProbe;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Keeps a {@link TruncateDetector} on each table of a source that can change without its capture's
 * knowing.
 */
public final class TruncateDetectors {
  private static final Duration LOOKS_PER_BATCH = Duration.ofMillis(200);

  /** Older witnesses are as good, while the source has the changes since. */
  private static final Duration STORE_EVERY = Duration.ofMinutes(1);

  private static final Duration ASK_EVERY = Duration.ofMillis(500);
  private static final Duration MAX_CAPTURE_LAG = Duration.ofMinutes(20);
  private static final Failure LOST =
      new Failure(
          Reason.ChangesLost,
          "there is a gap in its changes: rows have gone or come without being captured, as by TRUNCATE or SWITCH.");

  private final ChangeCapture capture;
  private final SyncLedger ledger;
  private final Duration interval;
  private final Map<String, Kept> kept;
  private final Map<SyncedTable, Optional<Watched>> watched = new HashMap<>();
  private final Stopwatch sinceStored = Stopwatch.createUnstarted();

  /**
   * @param epoch of the copy that they vouch for
   */
  record Kept(String tableKey, long epoch, SentinelKeys witnesses) {}

  private static final class Watched {
    final SyncedTable table;
    final TruncateDetector watch;
    final Stopwatch sinceLook = Stopwatch.createUnstarted();

    /** Whether a look of this step has been judged, or needed no judging. */
    boolean heard;

    Watched(SyncedTable table, TruncateDetector watch) {
      this.table = table;
      this.watch = watch;
    }

    Duration idle() {
      return sinceLook.isRunning() ? sinceLook.elapsed() : Duration.ofDays(1);
    }

    boolean due(ChangeCapture.Head head, Duration interval) {
      return watch.waits() ? watch.canJudge(head) : idle().compareTo(interval) > 0;
    }
  }

  TruncateDetectors(ChangeCapture capture, SyncLedger ledger, Duration interval) {
    this.interval = interval;
    this.capture = capture;
    this.ledger = ledger;
    kept = new TreeMap<>();
    ledger.witnesses().forEach(table -> kept.put(table.tableKey(), table));
  }

  /**
   * Finds the witnesses of tables that are about to be loaded. It waits for the capture process to
   * pass them, so a bookmark that is taken afterwards replays nothing from before they were seen.
   */
  public static Map<CapturedTable, SentinelKeys> first(
      StepContext context, ChangeCapture capture, List<CapturedTable> tables) {
    Map<CapturedTable, KeyProbe> probes = new HashMap<>();
    tables.forEach(table -> capture.probe(table).ifPresent(probe -> probes.put(table, probe)));
    if (probes.isEmpty()) {
      return Map.of();
    }
    ChangeCapture.Head start = capture.head();
    Map<CapturedTable, TruncateDetector> watches = new HashMap<>();
    probes.forEach(
        (table, probe) ->
            watches.put(
                table,
                new TruncateDetector(
                    probe,
                    SentinelKeys.none(probe.earliest(start.position())),
                    InstantSource.system())));
    watches.values().forEach(watch -> watch.advance(start));
    if (watches.values().stream().anyMatch(TruncateDetector::waits)) {
      context.listener().note("Waiting for the source's capture process to reach the present.");
    }
    Stopwatch waited = Stopwatch.createStarted();
    while (watches.values().stream().anyMatch(TruncateDetector::waits)) {
      if (waited.elapsed().compareTo(MAX_CAPTURE_LAG) > 0) {
        throw new MigrationException(
            Reason.ServerBusy,
            "the source's capture process is more than "
                + MAX_CAPTURE_LAG.toMinutes()
                + " minutes behind. See that it runs.");
      }
      Uninterruptibles.sleepUninterruptibly(ASK_EVERY);
      context.requireNotStopped();
      ChangeCapture.Head head = capture.head();
      watches.values().stream()
          .filter(TruncateDetector::waits)
          .forEach(watch -> watch.advance(head));
    }
    Map<CapturedTable, SentinelKeys> found = new HashMap<>();
    watches.forEach((table, watch) -> found.put(table, watch.known()));
    return found;
  }

  /** Looks at those that are due, and stalls any whose rows have changed unseen. */
  void check(List<SyncedTable> tables, ChangeCapture.Head head) {
    List<Watched> all =
        tables.stream()
            .filter(SyncedTable::streams)
            .flatMap(table -> watched.computeIfAbsent(table, key -> watch(key, head)).stream())
            .toList();
    Stopwatch spent = Stopwatch.createStarted();
    all.stream()
        .filter(each -> each.due(head, interval))
        .map(each -> Map.entry(each, each.idle()))
        .sorted(Map.Entry.<Watched, Duration>comparingByValue().reversed())
        .takeWhile(entry -> spent.elapsed().compareTo(LOOKS_PER_BATCH) < 0)
        .forEach(entry -> advance(entry.getKey(), head));
    List<Watched> lost = all.stream().filter(each -> each.watch.known().lost()).toList();
    if (!lost.isEmpty()
        || (!all.isEmpty()
            && allHeard()
            && (!sinceStored.isRunning() || sinceStored.elapsed().compareTo(STORE_EVERY) > 0))) {
      all.forEach(
          each ->
              kept.put(
                  each.table.copy.tableKey(),
                  new Kept(
                      each.table.copy.tableKey(), each.table.copy.epoch(), each.watch.known())));
      ledger.setWitnesses(List.copyOf(kept.values()));
      sinceStored.reset().start();
    }
    lost.forEach(each -> each.table.stall(LOST));
  }

  /**
   * Whether every table that streams has been looked at, with a verdict. A batch must not end
   * before, or the next would start over.
   */
  boolean allHeard() {
    return watched.values().stream()
        .flatMap(Optional::stream)
        .allMatch(each -> each.heard || !each.table.streams());
  }

  private Optional<Watched> watch(SyncedTable table, ChangeCapture.Head head) {
    Kept stored = kept.get(table.copy.tableKey());
    SentinelKeys known =
        stored != null && stored.epoch() == table.copy.epoch()
            ? stored.witnesses()
            : table.following().witnesses();
    return capture
        .probe(table.captured())
        .map(
            probe ->
                new Watched(
                    table,
                    new TruncateDetector(
                        probe,
                        known == null ? SentinelKeys.none(probe.earliest(head.position())) : known,
                        InstantSource.system())));
  }

  private static void advance(Watched each, ChangeCapture.Head head) {
    each.sinceLook.reset().start();
    try {
      each.watch.advance(head);
      each.heard |= !each.watch.waits();
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      each.table.stall(e.failure());
    }
  }
}
