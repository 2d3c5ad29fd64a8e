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
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Refuses an edit of the source, the target or the migration's name that would leave an earlier
 * sync's replication slot with nobody to read or drop it.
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

  /** A plain copy must also work for a login that may not see slots. */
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

  /** For a preview: what a run would refuse, as a problem among the survey's. */
  public static Planner.Result noteIn(Planner.Result survey, StepContext context) {
    OrphanedSlots slots = new OrphanedSlots(context);
    try {
      slots.checkConnections();
      slots.checkName(survey);
    } catch (MigrationException e) {
      if (e.reason() != Reason.InvalidSpec) {
        throw e;
      }
      survey
          .findings()
          .add(
              e.reason(),
              "connection " + context.migration().source().name(),
              e.failure().message());
    }
    return survey;
  }

  /** The ledger is read after the slots, and a slot is recorded in it before it is made. */
  public void checkConnections() {
    Optional<SyncLedger> ledger = SyncLedger.of(context).filter(SyncLedger::captures);
    if (ledger.isPresent()) {
      requireSameSource(ledger.get());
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

  private void requireSameSource(SyncLedger ledger) {
    Optional<String> elsewhere = slotOnOtherSource(ledger, migration, slots);
    if (elsewhere.isPresent()) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "The source's url has changed. Put it back. Or, to start again from the new source, first run tableferry clean --abandon, or in a cluster delete the migration. "
              + elsewhere.get());
    }
  }

  /** A warning, if the sync's slot was made at another URL and is not among these. */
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

  /** As after the target database was dropped and made again. */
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

  /** A renamed migration finds its tables in the sync of its earlier name. */
  public void checkName(Planner.Result survey) {
    if (slots.stream().allMatch(ReplicationSlot::active)) {
      return;
    }
    List<TableCopy> earlier =
        Stream.concat(
                survey.published().stream(),
                survey.pending().stream().flatMap(table -> table.history().stream()))
            .filter(copy -> copy.plan().following() != null)
            .filter(copy -> !copy.owner().equals(migration.qualifiedName()))
            .toList();
    Set<String> tableKeys = earlier.stream().map(TableCopy::tableKey).collect(Collectors.toSet());
    for (String owner : earlier.stream().map(TableCopy::owner).distinct().toList()) {
      SyncLedger.of(context.target(), renamed(owner))
          .filter(SyncLedger::captures)
          .filter(
              ledger ->
                  ledger.roster().all().anyMatch(member -> tableKeys.contains(member.tableKey())))
          .flatMap(ledger -> slotOf(ledger, slots))
          .filter(slot -> !slot.active())
          .ifPresent(
              slot -> {
                throw new MigrationException(
                    Reason.InvalidSpec,
                    "Migration %s syncs some of these target tables, and has replication slot %s on connection %s. If you renamed it, put its name back; tableferry clean --abandon then ends that sync. Otherwise take the tables out of one of the two migrations. %s"
                        .formatted(
                            owner,
                            slot.name(),
                            migration.source().name(),
                            SourceSlots.sizeAndRemedy(slot)));
              });
    }
  }

  static Optional<ReplicationSlot> slotOf(SyncLedger ledger, List<ReplicationSlot> slots) {
    return slots.stream().filter(slot -> slot.capture().equals(ledger.captureName())).findAny();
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
