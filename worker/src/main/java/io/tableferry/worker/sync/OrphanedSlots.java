package io.tableferry.worker.sync;

import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.planning.CaptureNames;
import io.tableferry.worker.planning.Planner;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.cdc.ReplicationSlot;
import io.tableferry.worker.sync.SyncedTables.Member;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Refuses an edit of the source, the target or the migration's name that would leave an earlier
 * sync's replication slot with no worker to read or drop it.
 */
public final class OrphanedSlots {
  private final StepContext context;
  private final Migration migration;
  private final List<ReplicationSlot> slots;

  public OrphanedSlots(StepContext context) {
    this.context = context;
    migration = context.migration();
    slots = slotsOf(context);
  }

  /** The source's slots. A copy without sync must also work if the login may not list them. */
  public static List<ReplicationSlot> slotsOf(StepContext context) {
    try {
      return SourceSlots.list(context.source());
    } catch (MigrationException e) {
      boolean refused =
          e.reason() == Reason.PermissionDenied || e.reason() == Reason.StatementFailed;
      if (refused && context.migration().spec().sync() == null) {
        return List.of();
      }
      throw e;
    }
  }

  /** For a preview: adds a refusal to the planner's problems instead of throwing it. */
  public static Planner.Result noteIn(Planner.Result result, StepContext context) {
    OrphanedSlots slots = new OrphanedSlots(context);
    try {
      slots.checkConnections();
      slots.checkName(result);
    } catch (MigrationException e) {
      if (e.reason() != Reason.InvalidSpec) {
        throw e;
      }
      String connection = "connection " + context.migration().source().name();
      result.findings().add(e.reason(), connection, e.failure().message());
    }
    return result;
  }

  /**
   * Refuses an edit of the source or target that would leave a slot behind. The slots were listed
   * before this reads the ledger, so a newly created slot never looks unrecorded.
   */
  public void checkConnections() {
    Optional<SyncLedger> ledger = SyncLedger.ifCapturing(context);
    if (ledger.isPresent()) {

      Optional<String> elsewhere = slotOnOtherSource(ledger.get(), migration, slots);
      if (elsewhere.isPresent()) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "The source's url has changed. Put it back. Or, to start again from the new source, first run tableferry clean --abandon, or in a cluster delete the migration. "
                + elsewhere.get());
      }
      return;
    }
    for (ReplicationSlot slot : slots) {
      if (CaptureNames.matchesTarget(slot.capture(), migration)) {
        if (!migration.spec().onlyTries()) {
          dropUnrecorded(slot);
        }
      } else if (SourceSlots.isIdleNamesake(slot, migration)
          && (migration.spec().sync() != null || isNewToTarget())) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "A migration of this name has replication slot %s on connection %s, for another target url or ledgerSchema. If you edited one of these, put it back; tableferry clean --abandon then ends that sync. If this is a second migration, give it another metadata.name. %s"
                .formatted(
                    slot.name(), migration.source().name(), SourceSlots.sizeAndRemedy(slot)));
      }
    }
  }

  /** A warning if the sync's slot was created at another URL, and is not in {@code slots}. */
  public static Optional<String> slotOnOtherSource(
      SyncLedger ledger, Migration migration, List<ReplicationSlot> slots) {
    return ledger
        .slotLocation()
        .filter(location -> !location.url().equals(address(migration)))
        .filter(location -> slots.stream().noneMatch(slot -> slot.name().equals(location.name())))
        .map(
            location ->
                "Replication slot %s was made at %s. If that server still runs, it keeps its log until someone runs there: %s"
                    .formatted(location.name(), location.url(), location.dropStatements()));
  }

  /** The source's URL without its options. */
  static String address(Migration migration) {
    return migration.source().url().replaceFirst("\\?.*", "");
  }

  /** Drops a slot that the ledger does not know, as when the target database was recreated. */
  private void dropUnrecorded(ReplicationSlot slot) {
    if (slot.active()) {
      throw new MigrationException(
          Reason.ServerBusy,
          "Replication slot %s is in use by a migration of this name that this target does not know. Stop that one, or give this one another metadata.name."
              .formatted(slot.name()));
    }
    SourceSlots.drop(context.source(), slot);
    context
        .listener()
        .note("Dropped replication slot " + slot.name() + ", of which the target has no record.");
  }

  private boolean isNewToTarget() {
    Ledger ledger = context.target().ledger();
    return !ledger.exists() || ledger.copiesOf(migration.qualifiedName()).isEmpty();
  }

  /** Detects a renamed migration: its tables still belong to the sync of its old name. */
  public void checkName(Planner.Result result) {
    if (slots.stream().allMatch(ReplicationSlot::active)) {
      return;
    }
    List<TableCopy> earlier =
        Stream.concat(
                result.published().stream(),
                result.pending().stream().flatMap(table -> table.history().stream()))
            .filter(copy -> copy.plan().following() != null)
            .filter(copy -> !copy.owner().equals(migration.qualifiedName()))
            .toList();
    Set<String> keys = earlier.stream().map(TableCopy::tableKey).collect(Collectors.toSet());
    for (String owner : earlier.stream().map(TableCopy::owner).distinct().toList()) {
      ReplicationSlot slot =
          SyncLedger.of(context.target(), renamed(owner))
              .filter(SyncLedger::captures)
              .filter(
                  ledger ->
                      ledger.syncedTables().all().map(Member::tableKey).anyMatch(keys::contains))
              .flatMap(ledger -> ledger.slotAmong(slots))
              .filter(found -> !found.active())
              .orElse(null);
      if (slot != null) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "Migration %s syncs some of these target tables, and has replication slot %s on connection %s. If you renamed it, put its name back; tableferry clean --abandon then ends that sync. Otherwise take the tables out of one of the two migrations. %s"
                .formatted(
                    owner,
                    slot.name(),
                    migration.source().name(),
                    SourceSlots.sizeAndRemedy(slot)));
      }
    }
  }

  private Migration renamed(String qualifiedName) {
    int slash = qualifiedName.indexOf('/');
    return new Migration(
        qualifiedName.substring(0, slash),
        qualifiedName.substring(slash + 1),
        migration.spec(),
        migration.source(),
        migration.target(),
        migration.staging());
  }
}
