package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.contract.Migration;
import io.tableferry.contract.SyncReport;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.planning.CaptureNames;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import io.tableferry.worker.spi.cdc.ChangeCapture;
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

/**
 * A sync's entries in the target's ledger, as they were read and as this worker has since written
 * them. SyncLedgerTest pins their format.
 */
public final class SyncLedger {
  private static final String CAPTURE = CaptureNames.ENTRY;
  private static final String SLOT = "slot";
  private static final String ROSTER = "roster";

  private static final String PROGRESS = "progress";
  private static final String PLACES = "places";
  private static final String WITNESSES = "witnesses";
  private static final String ENDINGS = "endings";

  private final Migration migration;
  private final ChangeApplier replica;
  private final Map<String, String> entries;

  /** Written with each batch. The position is the furthest of any table. */
  record StoredProgress(
      @Nullable LogPosition position,
      long changes,
      @Nullable String lastAppliedAt,
      @Nullable String currentAsOf) {}

  /**
   * It leaves out a position that is the furthest, so that a batch need not write thousands of
   * them.
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  record StoredPlace(
      String tableKey,
      long epoch,
      @Nullable LogPosition position,
      boolean caughtUp,
      @Nullable String stalledSince,
      @Nullable String capture) {}

  private SyncLedger(Migration migration, ChangeApplier replica) {
    this.migration = migration;
    this.replica = replica;
    entries = new HashMap<>(replica.entries());
  }

  /** Empty if the target cannot be kept in sync. */
  public static Optional<SyncLedger> of(StepContext context) {
    return of(context.target(), context.migration());
  }

  public static Optional<SyncLedger> of(Target target, Migration migration) {
    return target.changeApplier(migration).map(replica -> new SyncLedger(migration, replica));
  }

  /** Shuts out all writers whose tasks began earlier, and reads what they have left. */
  public static SyncLedger claim(StepContext context) {
    ChangeApplier replica = context.target().changeApplier(context.migration()).orElseThrow();
    replica.claim(context.startedAt());
    return new SyncLedger(context.migration(), replica);
  }

  public ChangeApplier replica() {
    return replica;
  }

  /** Whether the source may hold something for this migration. */
  public boolean captures() {
    return !entries.getOrDefault(CAPTURE, "").isEmpty();
  }

  public String captureName() {
    return CaptureNames.current(entries, migration);
  }

  public ChangeCapture openCapture(Source source) {
    return source.capture(captureName()).orElseThrow();
  }

  /** Removes what this migration's CDC has created in the source. */
  public void releaseCapture(Source source) {
    source.replicationSlots().ifPresent(slots -> slots.release(captureName()));
  }

  /** To be recorded before the source makes anything, and after it has let go of all. */
  public void setCaptures(boolean captures) {
    write(List.of(), captures ? Map.of(CAPTURE, captureName()) : Map.of(CAPTURE, "", SLOT, ""));
  }

  /** Where a replication slot was made, so that an edit of the source's URL is noticed. */
  public record SlotLocation(String url, String name, String dropStatements) {}

  public Optional<SlotLocation> slotLocation() {
    return Optional.ofNullable(entries.get(SLOT))
        .filter(stored -> !stored.isEmpty())
        .map(stored -> LedgerJson.read(stored, SlotLocation.class));
  }

  public void setSlotLocation(SlotLocation location) {
    write(List.of(), Map.of(SLOT, LedgerJson.write(location)));
  }

  /** Throws Superseded if another worker has claimed the sync. */
  public void requireClaim() {
    write(List.of(), Map.of());
  }

  public SyncedTables roster() {
    return requireNonNullElse(
        LedgerJson.readOrNull(entries.get(ROSTER), SyncedTables.class), SyncedTables.NONE);
  }

  public void setRoster(SyncedTables roster) {
    write(List.of(), Map.of(ROSTER, LedgerJson.write(roster)));
  }

  /** The cut-over of the migration's present runId. */
  public Optional<CutoverRecord> ending() {
    return endings().filter(ending -> ending.runId().equals(migration.spec().runId())).findFirst();
  }

  /** Null takes a cut-over back, which is safe only while the source still keeps its changes. */
  public void setEnding(@Nullable CutoverRecord ending) {
    Stream<CutoverRecord> others =
        endings().filter(other -> !other.runId().equals(migration.spec().runId()));
    write(
        List.of(),
        Map.of(
            ENDINGS, LedgerJson.write(Stream.concat(others, Stream.ofNullable(ending)).toList())));
  }

  private Stream<CutoverRecord> endings() {
    return Stream.of(LedgerJson.read(entries.getOrDefault(ENDINGS, "[]"), CutoverRecord[].class));
  }

  /** What the Sync step says last. */
  public SyncReport finalReport(CutoverRecord ending) {
    SyncProgress progress = progress();
    return new SyncReport(
        SyncReport.State.Finished,
        Instant.now().toString(),
        ending.compared().tables(),
        0,
        0,
        progress.currentAsOf(),
        progress.lastAppliedAt(),
        progress.changes(),
        List.of(),
        null);
  }

  List<TruncateDetectors.Kept> witnesses() {
    return List.of(
        LedgerJson.read(entries.getOrDefault(WITNESSES, "[]"), TruncateDetectors.Kept[].class));
  }

  void setWitnesses(List<TruncateDetectors.Kept> witnesses) {
    write(List.of(), Map.of(WITNESSES, LedgerJson.write(witnesses)));
  }

  SyncProgress progress() {
    StoredProgress stored = LedgerJson.readOrNull(entries.get(PROGRESS), StoredProgress.class);
    if (stored == null) {
      return SyncProgress.NONE;
    }
    Map<String, TableOffset> places = new HashMap<>();
    for (StoredPlace place :
        LedgerJson.read(requireNonNull(entries.get(PLACES)), StoredPlace[].class)) {
      places.put(
          place.tableKey(),
          new TableOffset(
              place.epoch(),
              place.position() == null ? requireNonNull(stored.position()) : place.position(),
              place.caughtUp(),
              place.stalledSince(),
              place.capture()));
    }
    return new SyncProgress(places, stored.changes(), stored.lastAppliedAt(), stored.currentAsOf());
  }

  /** Applies the changes and records the progress, in one transaction. */
  void commit(List<TableChanges> changes, SyncProgress progress) {
    LogPosition furthest =
        progress.places().values().stream()
            .map(TableOffset::position)
            .max(Comparator.naturalOrder())
            .orElse(null);
    List<StoredPlace> places = new ArrayList<>();
    new TreeMap<>(progress.places())
        .forEach(
            (key, place) ->
                places.add(
                    new StoredPlace(
                        key,
                        place.epoch(),
                        place.position().equals(furthest) ? null : place.position(),
                        place.caughtUp(),
                        place.stalledSince(),
                        place.capture())));
    write(
        changes,
        Map.of(
            PROGRESS,
                LedgerJson.write(
                    new StoredProgress(
                        furthest,
                        progress.changes(),
                        progress.lastAppliedAt(),
                        progress.currentAsOf())),
            PLACES, LedgerJson.write(places)));
  }

  private void write(List<TableChanges> changes, Map<String, String> wanted) {
    Map<String, String> changed = new HashMap<>(wanted);
    changed.entrySet().removeIf(entry -> entry.getValue().equals(entries.get(entry.getKey())));
    replica.commit(changes, changed);
    entries.putAll(changed);
  }
}
