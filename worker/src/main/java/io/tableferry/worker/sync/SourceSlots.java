package io.tableferry.worker.sync;

import io.tableferry.api.ByteSizes;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Report;
import io.tableferry.contract.SlotReport;
import io.tableferry.worker.planning.CaptureNames;
import io.tableferry.worker.runtime.Redactor;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.spi.Engines;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.cdc.ReplicationSlot;
import io.tableferry.worker.spi.cdc.ReplicationSlots;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds a migration's replication slot without the ledger, because the target may be down. */
public final class SourceSlots {
  private final Migration migration;
  private final Secrets secrets;
  private final @Nullable String knownName;

  /** {@code knownName} is the slot's name from a plan, which survives an edit of the target URL. */
  public SourceSlots(Migration migration, Secrets secrets, @Nullable String knownName) {
    this.migration = migration;
    this.secrets = secrets;
    this.knownName = knownName;
  }

  /** Measures the slot, and drops it if it retains more than the limit. Never throws. */
  public Report enforce(long maxRetainedBytes) {
    try {
      return inSource(
          source ->
              Report.checked(
                  list(source).stream()
                      .filter(this::isOwn)
                      .max(Comparator.comparingLong(ReplicationSlot::retainedBytes))
                      .map(slot -> enforce(source, slot, maxRetainedBytes))
                      .orElse(null)));
    } catch (MigrationException e) {
      return Report.failed(e.failure());
    }
  }

  private static SlotReport enforce(Source source, ReplicationSlot slot, long maxRetainedBytes) {
    boolean over = slot.retainedBytes() > maxRetainedBytes;
    if (over) {
      drop(source, slot);
    }
    return new SlotReport(slot.name(), slot.retainedBytes(), over);
  }

  /**
   * A warning for each slot that is or may have been this migration's. Its current slot comes last.
   *
   * @throws MigrationException if the source cannot be queried
   */
  public List<String> warnings() {
    return inSource(SourceSlots::list).stream()
        .filter(slot -> isOwn(slot) || isIdleNamesake(slot, migration) || mayBeOwn(slot))
        .sorted(Comparator.comparing(this::isOwn))
        .map(this::warning)
        .toList();
  }

  private String warning(ReplicationSlot slot) {
    String warning =
        "Replication slot %s stays on connection %s, whose disk can fill while no sync reads it. "
            .formatted(slot.name(), migration.source().name());
    if (!isOwn(slot)) {
      warning +=
          mayBeOwn(slot)
              ? "It was made by an earlier release for another migration or another target. "
              : "It was made for another target url or ledgerSchema. ";
    }
    return warning + sizeAndRemedy(slot);
  }

  private boolean mayBeOwn(ReplicationSlot slot) {
    return migration.spec().sync() != null
        && !slot.active()
        && CaptureNames.isOlder(slot.capture());
  }

  private boolean isOwn(ReplicationSlot slot) {
    return slot.name().equals(knownName) || CaptureNames.matchesTarget(slot.capture(), migration);
  }

  /**
   * Whether the slot is idle, and has this migration's name but another target. It is never
   * dropped, because it may belong to another migration with the same name.
   */
  public static boolean isIdleNamesake(ReplicationSlot slot, Migration migration) {
    return !slot.active()
        && CaptureNames.matchesName(slot.capture(), migration)
        && !CaptureNames.matchesTarget(slot.capture(), migration);
  }

  public static String sizeAndRemedy(ReplicationSlot slot) {
    return "The slot keeps %s of log now. Keep it if you will resume or cut over. To give up its sync, run in the source: %s"
        .formatted(ByteSizes.describe(slot.retainedBytes()), slot.dropStatements());
  }

  static void drop(Source source, ReplicationSlot slot) {
    source.replicationSlots().orElseThrow().release(slot.capture());
  }

  /** The slots of all migrations in the source's database; none if its CDC needs no slots. */
  public static List<ReplicationSlot> list(Source source) {
    return source.replicationSlots().map(ReplicationSlots::list).orElse(List.of());
  }

  private <R> R inSource(Function<Source, R> work) {
    Redactor redactor = new Redactor(secrets);
    return StepRunner.guarded(
        redactor,
        () -> {
          try (Source source = Engines.source(migration, redactor)) {
            return work.apply(source);
          }
        });
  }
}
