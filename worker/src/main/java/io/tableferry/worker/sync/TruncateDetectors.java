package io.tableferry.worker.sync;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.SentinelKeys;
import io.tableferry.worker.model.TableCopy;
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
import org.jspecify.annotations.Nullable;

/** Runs a {@link TruncateDetector} for each table, if the source's CDC can miss a TRUNCATE. */
final class TruncateDetectors {
  private static final Duration LOOKUP_TIME_PER_BATCH = Duration.ofMillis(200);

  /** Storing rarely is enough: old sentinel keys work while the source has the later changes. */
  private static final Duration STORE_EVERY = Duration.ofMinutes(1);

  private static final Duration ASK_EVERY = Duration.ofMillis(500);
  private static final Duration MAX_CAPTURE_LAG = Duration.ofMinutes(20);
  private static final Failure LOST =
      new Failure(
          Reason.ChangesLost,
          "rows were removed or added without being captured, for example by TRUNCATE or SWITCH.");

  private final ChangeCapture capture;
  private final SyncLedger ledger;
  private final Duration interval;
  private final Map<String, StoredKeys> kept = new TreeMap<>();
  private final Map<SyncedTable, Optional<Monitored>> monitored = new HashMap<>();
  private final Stopwatch sinceStored = Stopwatch.createUnstarted();

  /** The stored sentinel keys ({@code witnesses}) for the copy with this epoch. */
  record StoredKeys(String tableKey, long epoch, SentinelKeys witnesses) {}

  private static final class Monitored {
    final SyncedTable table;
    final TruncateDetector detector;
    final Stopwatch sinceLookup = Stopwatch.createUnstarted();

    /** Whether a lookup of this table has been compared with its changes during this step. */
    boolean judged;

    Monitored(SyncedTable table, TruncateDetector detector) {
      this.table = table;
      this.detector = detector;
    }

    Duration idle() {
      return sinceLookup.isRunning() ? sinceLookup.elapsed() : Duration.ofDays(1);
    }

    boolean due(ChangeCapture.Head head, Duration interval) {
      return detector.waits() ? detector.canJudge(head) : idle().compareTo(interval) > 0;
    }
  }

  TruncateDetectors(ChangeCapture capture, SyncLedger ledger, Duration interval) {
    this.interval = interval;
    this.capture = capture;
    this.ledger = ledger;
    ledger.sentinelKeys().forEach(table -> kept.put(table.tableKey(), table));
  }

  /**
   * Finds the sentinel keys of tables that are about to be loaded. It waits until CDC has passed
   * the lookups, so that an offset taken afterwards replays no change from before them.
   */
  static Map<CapturedTable, SentinelKeys> first(
      StepContext context, ChangeCapture capture, List<CapturedTable> tables) {
    Map<CapturedTable, KeyProbe> probes = new HashMap<>();
    tables.forEach(table -> capture.probe(table).ifPresent(probe -> probes.put(table, probe)));
    if (probes.isEmpty()) {
      return Map.of();
    }
    ChangeCapture.Head start = capture.head();
    Map<CapturedTable, TruncateDetector> detectors = new HashMap<>();
    probes.forEach((table, probe) -> detectors.put(table, detector(probe, null, start)));
    detectors.values().forEach(detector -> detector.advance(start));
    if (detectors.values().stream().anyMatch(TruncateDetector::waits)) {
      context.listener().note("Waiting for the source's capture process to reach the present.");
    }
    Stopwatch waited = Stopwatch.createStarted();
    while (detectors.values().stream().anyMatch(TruncateDetector::waits)) {
      if (waited.elapsed().compareTo(MAX_CAPTURE_LAG) > 0) {
        throw new MigrationException(
            Reason.ServerBusy,
            "the source's capture process is more than %d minutes behind. Check that it is running."
                .formatted(MAX_CAPTURE_LAG.toMinutes()));
      }
      Uninterruptibles.sleepUninterruptibly(ASK_EVERY);
      context.requireNotStopped();
      ChangeCapture.Head head = capture.head();
      detectors.values().stream()
          .filter(TruncateDetector::waits)
          .forEach(detector -> detector.advance(head));
    }
    return Maps.transformValues(detectors, TruncateDetector::known);
  }

  /** Checks the tables that are due, and stalls those whose rows changed without being captured. */
  void check(List<SyncedTable> tables, ChangeCapture.Head head) {
    List<Monitored> all =
        tables.stream()
            .filter(SyncedTable::streams)
            .flatMap(table -> monitored.computeIfAbsent(table, key -> monitor(key, head)).stream())
            .toList();
    Stopwatch spent = Stopwatch.createStarted();
    all.stream()
        .filter(each -> each.due(head, interval))
        .map(each -> Map.entry(each, each.idle()))
        .sorted(Map.Entry.<Monitored, Duration>comparingByValue().reversed())
        .takeWhile(entry -> spent.elapsed().compareTo(LOOKUP_TIME_PER_BATCH) < 0)
        .forEach(entry -> advance(entry.getKey(), head));
    List<Monitored> lost = all.stream().filter(each -> each.detector.known().lost()).toList();
    if (!lost.isEmpty()
        || (!all.isEmpty()
            && allJudged()
            && (!sinceStored.isRunning() || sinceStored.elapsed().compareTo(STORE_EVERY) > 0))) {
      for (Monitored each : all) {
        TableCopy copy = each.table.copy;
        kept.put(
            copy.tableKey(), new StoredKeys(copy.tableKey(), copy.epoch(), each.detector.known()));
      }
      ledger.setSentinelKeys(List.copyOf(kept.values()));
      sinceStored.reset().start();
    }
    lost.forEach(each -> each.table.stall(LOST));
  }

  /** Whether every synced table was checked. A Batch sync waits for this, or would never check. */
  boolean allJudged() {
    return monitored.values().stream()
        .flatMap(Optional::stream)
        .allMatch(each -> each.judged || !each.table.streams());
  }

  private Optional<Monitored> monitor(SyncedTable table, ChangeCapture.Head head) {
    StoredKeys stored = kept.get(table.copy.tableKey());
    SentinelKeys known =
        stored != null && stored.epoch() == table.copy.epoch()
            ? stored.witnesses()
            : table.following().witnesses();
    return capture
        .probe(table.captured())
        .map(probe -> new Monitored(table, detector(probe, known, head)));
  }

  private static TruncateDetector detector(
      KeyProbe probe, @Nullable SentinelKeys known, ChangeCapture.Head head) {
    SentinelKeys keys = known == null ? SentinelKeys.none(probe.earliest(head.position())) : known;
    return new TruncateDetector(probe, keys, InstantSource.system());
  }

  private static void advance(Monitored each, ChangeCapture.Head head) {
    each.sinceLookup.reset().start();
    each.table.stallOnFailure(
        () -> {
          each.detector.advance(head);
          each.judged |= !each.detector.waits();
        });
  }
}
