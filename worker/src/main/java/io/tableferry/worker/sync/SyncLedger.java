package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.contract.Migration;
import io.tableferry.contract.SyncReport;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.planning.CaptureNames;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.ReplicationSlot;
import io.tableferry.worker.spi.cdc.TableChanges;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads, caches and writes a sync's entries in the ledger. SyncLedgerTest pins their format. */
public final class SyncLedger {
  // The names of the entries are stored, and must not change.
  private static final String CAPTURE = CaptureNames.ENTRY;
  private static final String SLOT = "slot";
  private static final String SYNCED_TABLES = "roster";

  private static final String PROGRESS = "progress";
  private static final String OFFSETS = "places";
  private static final String SENTINEL_KEYS = "witnesses";
  private static final String CUTOVERS = "endings";

  private final Migration migration;
  private final ChangeApplier applier;
  private final Map<String, String> entries;

  /** Written with each batch. The position is the highest of all tables. */
  record StoredProgress(
      @Nullable LogPosition position,
      long changes,
      @Nullable String lastAppliedAt,
      @Nullable String currentAsOf) {}

  /** The highest position is stored as null, so a batch need not rewrite thousands of offsets. */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  record StoredOffset(
      String tableKey,
      long epoch,
      @Nullable LogPosition position,
      boolean caughtUp,
      @Nullable String stalledSince,
      @Nullable String capture) {}

  private SyncLedger(Migration migration, ChangeApplier applier) {
    this.migration = migration;
    this.applier = applier;
    entries = new HashMap<>(applier.entries());
  }

  /** Empty if the target cannot be kept in sync. */
  public static Optional<SyncLedger> of(StepContext context) {
    return of(context.target(), context.migration());
  }

  public static Optional<SyncLedger> of(Target target, Migration migration) {
    return target.changeApplier(migration).map(applier -> new SyncLedger(migration, applier));
  }

  /** Empty unless the source may have CDC objects for this migration. */
  public static Optional<SyncLedger> ifCapturing(StepContext context) {
    return of(context).filter(SyncLedger::captures);
  }

  /** Makes this task the sync's only writer: fences older tasks, and then reads the entries. */
  public static SyncLedger claim(StepContext context) {
    ChangeApplier applier = context.target().changeApplier(context.migration()).orElseThrow();
    applier.claim(context.startedAt());
    return new SyncLedger(context.migration(), applier);
  }

  public ChangeApplier applier() {
    return applier;
  }

  /** Whether the source may have a replication slot or other CDC objects for this migration. */
  boolean captures() {
    return !entries.getOrDefault(CAPTURE, "").isEmpty();
  }

  public String captureName() {
    return CaptureNames.current(entries, migration);
  }

  Optional<ReplicationSlot> slotAmong(List<ReplicationSlot> slots) {
    return slots.stream().filter(slot -> slot.capture().equals(captureName())).findAny();
  }

  public ChangeCapture openCapture(Source source) {
    return source.capture(captureName()).orElseThrow();
  }

  /** Removes what this migration's CDC has created in the source. */
  void releaseCapture(Source source) {
    source.replicationSlots().ifPresent(slots -> slots.release(captureName()));
  }

  /** Set to true before any CDC object is created, and to false after all are removed. */
  public void setCaptures(boolean captures) {
    write(List.of(), captures ? Map.of(CAPTURE, captureName()) : Map.of(CAPTURE, "", SLOT, ""));
  }

  /** Where a replication slot was created, so that an edit of the source's URL is noticed. */
  public record SlotLocation(String url, String name, String dropStatements) {}

  Optional<SlotLocation> slotLocation() {
    return Optional.ofNullable(entries.get(SLOT))
        .filter(stored -> !stored.isEmpty())
        .map(stored -> LedgerJson.read(stored, SlotLocation.class));
  }

  void setSlotLocation(SlotLocation location) {
    put(SLOT, location);
  }

  /** Throws Superseded if another worker has claimed the sync. */
  void requireClaim() {
    write(List.of(), Map.of());
  }

  SyncedTables syncedTables() {
    return requireNonNullElse(
        LedgerJson.readOrNull(entries.get(SYNCED_TABLES), SyncedTables.class), SyncedTables.NONE);
  }

  void setSyncedTables(SyncedTables syncedTables) {
    put(SYNCED_TABLES, syncedTables);
  }

  /** The cut-over of the migration's current runId. */
  public Optional<CutoverRecord> cutover() {
    return cutovers()
        .filter(cutover -> cutover.runId().equals(migration.spec().runId()))
        .findFirst();
  }

  /** Records a cut-over; null undoes it, which is safe only while the source keeps its log. */
  void setCutover(@Nullable CutoverRecord cutover) {
    Stream<CutoverRecord> others =
        cutovers().filter(other -> !other.runId().equals(migration.spec().runId()));
    put(CUTOVERS, Stream.concat(others, Stream.ofNullable(cutover)).toList());
  }

  private Stream<CutoverRecord> cutovers() {
    return Stream.of(LedgerJson.read(entries.getOrDefault(CUTOVERS, "[]"), CutoverRecord[].class));
  }

  /** The Sync step's last report, after a cut-over. */
  SyncReport finalReport(CutoverRecord cutover) {
    SyncProgress progress = progress();
    return new SyncReport(
        SyncReport.State.Finished,
        Instant.now().toString(),
        cutover.compared().tables(),
        0,
        0,
        progress.currentAsOf(),
        progress.lastAppliedAt(),
        progress.changes(),
        List.of(),
        null);
  }

  List<TruncateDetectors.StoredKeys> sentinelKeys() {
    return List.of(
        LedgerJson.read(
            entries.getOrDefault(SENTINEL_KEYS, "[]"), TruncateDetectors.StoredKeys[].class));
  }

  void setSentinelKeys(List<TruncateDetectors.StoredKeys> sentinelKeys) {
    put(SENTINEL_KEYS, sentinelKeys);
  }

  /** A sentence on how far the sync has come, or empty if it has applied no batch. */
  public Optional<String> describeProgress() {
    SyncProgress progress = progress();
    return Optional.ofNullable(progress.currentAsOf())
        .map(
            asOf ->
                "It has applied %s, and last recorded that it was current as of %s."
                    .formatted(Numbers.count(progress.changes(), "change"), asOf));
  }

  SyncProgress progress() {
    StoredProgress stored = LedgerJson.readOrNull(entries.get(PROGRESS), StoredProgress.class);
    if (stored == null) {
      return new SyncProgress(Map.of(), 0, null, null);
    }
    Map<String, TableOffset> offsets = new HashMap<>();
    for (StoredOffset offset :
        LedgerJson.read(requireNonNull(entries.get(OFFSETS)), StoredOffset[].class)) {
      offsets.put(
          offset.tableKey(),
          new TableOffset(
              offset.epoch(),
              offset.position() == null ? requireNonNull(stored.position()) : offset.position(),
              offset.caughtUp(),
              offset.stalledSince(),
              offset.capture()));
    }
    return new SyncProgress(
        offsets, stored.changes(), stored.lastAppliedAt(), stored.currentAsOf());
  }

  /** Applies the changes and records the progress, in one transaction. */
  void commit(List<TableChanges> changes, SyncProgress progress) {
    LogPosition highest =
        progress.offsets().values().stream()
            .map(TableOffset::position)
            .max(Comparator.naturalOrder())
            .orElse(null);
    List<StoredOffset> offsets = new ArrayList<>();
    for (Map.Entry<String, TableOffset> entry : new TreeMap<>(progress.offsets()).entrySet()) {
      TableOffset offset = entry.getValue();
      offsets.add(
          new StoredOffset(
              entry.getKey(),
              offset.epoch(),
              offset.position().equals(highest) ? null : offset.position(),
              offset.caughtUp(),
              offset.stalledSince(),
              offset.capture()));
    }
    StoredProgress stored =
        new StoredProgress(
            highest, progress.changes(), progress.lastAppliedAt(), progress.currentAsOf());
    write(changes, Map.of(PROGRESS, LedgerJson.write(stored), OFFSETS, LedgerJson.write(offsets)));
  }

  private void put(String entry, Object value) {
    write(List.of(), Map.of(entry, LedgerJson.write(value)));
  }

  private void write(List<TableChanges> changes, Map<String, String> wanted) {
    Map<String, String> changed = new HashMap<>(wanted);
    changed.entrySet().removeIf(entry -> entry.getValue().equals(entries.get(entry.getKey())));
    applier.commit(changes, changed);
    entries.putAll(changed);
  }
}
