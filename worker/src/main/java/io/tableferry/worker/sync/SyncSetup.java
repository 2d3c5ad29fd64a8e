package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.RunPlan;
import io.tableferry.worker.load.CopyStarter;
import io.tableferry.worker.model.CdcSpec;
import io.tableferry.worker.model.SentinelKeys;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.planning.PlanFindings;
import io.tableferry.worker.planning.Planner;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.ReplicationSlot;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a plan step does for a sync: before the first row is read, the source must be keeping its
 * changes.
 */
public final class SyncSetup {
  private SyncSetup() {}

  /**
   * A plan that fails leaves an earlier sync as it is, since it may be a revert that is about to be
   * undone.
   */
  public static void warnOfAny(StepContext context, PlanFindings findings) {
    if (findings.count() > 0 && SyncLedger.of(context).filter(SyncLedger::captures).isPresent()) {
      findings.add(
          Reason.InvalidSpec,
          "connection " + context.migration().source().name(),
          "until a run without sync succeeds in planning, the source keeps its log for the earlier sync. Mend the spec, put sync back, or run tableferry clean --abandon.");
    }
  }

  /**
   * Whether a plan goes on without the tables that have problems. A sync that has yet to begin
   * reports them all, and touches nothing.
   */
  public static boolean goesOnWithProblems(StepContext context, Planner.Result survey) {
    return !survey.published().isEmpty()
        || (!SyncLoads.of(survey).ready().isEmpty()
            && SyncLedger.of(context)
                .filter(ledger -> ledger.captures() && !ledger.roster().members().isEmpty())
                .isPresent());
  }

  /** A Sync step that was still alive may have cut over since this plan began. */
  private static SyncLedger claimUnended(StepContext context) {
    SyncLedger ledger = SyncLedger.claim(context);
    if (ledger.ending().isPresent()) {
      throw new MigrationException(
          Reason.ServerBusy, "the sync was cut over while it was being planned.");
    }
    return ledger;
  }

  /** Lets go of the source's capture, if an earlier revision of the spec had a sync. */
  public static void stopAny(StepContext context) {
    SyncLedger.of(context)
        .filter(SyncLedger::captures)
        .ifPresent(
            found -> {
              CutOver.release(context, claimUnended(context));
              context
                  .listener()
                  .note(
                      "The spec has no sync any more, so the source has stopped keeping changes for it.");
            });
  }

  /** Fences earlier Sync steps, and starts the pending tables' copies, each with its offset. */
  public static List<TableCopy> start(StepContext context, Planner.Result survey) {
    SyncLedger ledger = claimUnended(context);
    ledger.setCaptures(true);
    boolean hadSlot = slotOf(context, ledger).isPresent();
    try {
      List<TableCopy> copies = startCopies(context, survey, ledger);
      slotOf(context, ledger)
          .ifPresent(
              slot ->
                  ledger.setSlotLocation(
                      new SyncLedger.SlotLocation(
                          OrphanedSlots.address(context.migration()),
                          slot.name(),
                          slot.dropStatements())));
      return copies;
    } catch (MigrationException e) {
      if (!hadSlot) {
        releaseUnlessSuperseded(context, ledger);
      }
      throw e;
    }
  }

  /** The plan, with its Sync step and the name of the slot that is to be monitored. */
  public static RunPlan withSync(StepContext context, RunPlan plan) {
    return plan.withSync()
        .withSlot(
            SyncLedger.of(context)
                .flatMap(ledger -> slotOf(context, ledger))
                .map(ReplicationSlot::name)
                .orElse(null));
  }

  private static Optional<ReplicationSlot> slotOf(StepContext context, SyncLedger ledger) {
    return OrphanedSlots.slotOf(ledger, SourceSlots.list(context.source()));
  }

  /** No table needs a slot that a failed plan has made, unless a later plan has taken it over. */
  private static void releaseUnlessSuperseded(StepContext context, SyncLedger ledger) {
    try {
      ledger.requireClaim();
    } catch (MigrationException e) {
      if (e.reason() == Reason.Superseded) {
        return;
      }
    }
    try {
      ledger.releaseCapture(context.source());
    } catch (MigrationException e) {
      // The plan's own failure is the one to report, and sync.maxRetainedLog still applies.
    }
  }

  private static List<TableCopy> startCopies(
      StepContext context, Planner.Result survey, SyncLedger ledger) {
    SyncLoads loads = SyncLoads.of(survey);
    List<Failure> problems = loads.problems();
    List<Planner.Pending> pending = loads.ready();
    Migration migration = context.migration();
    Set<String> placed =
        Stream.concat(
                survey.published().stream().map(TableCopy::tableKey),
                pending.stream().map(Planner.Pending::tableKey))
            .collect(Collectors.toSet());
    List<SyncedTables.Member> waiting =
        problems.isEmpty()
            ? List.of()
            : ledger.roster().all().filter(member -> !placed.contains(member.tableKey())).toList();
    Set<TableName> spared =
        Stream.concat(
                survey.published().stream().map(copy -> copy.plan().source()),
                waiting.stream().map(SyncedTables.Member::source))
            .collect(Collectors.toSet());
    List<TableCopy> copies = new ArrayList<>();
    if (!pending.isEmpty()
        || !ledger.roster().all().map(SyncedTables.Member::source).allMatch(spared::contains)) {
      try (ChangeCapture capture = ledger.openCapture(context.source())) {
        List<CapturedTable> captured = pending.stream().map(SyncSetup::captured).toList();
        Map<CapturedTable, SentinelKeys> witnesses =
            TruncateDetectors.first(context, capture, captured);
        Map<TableName, StartOffset> bookmarks = capture.prepare(captured, spared);
        ledger.requireClaim(); // that can take a minute, and a later plan may have begun its copies
        for (Planner.Pending table : pending) {
          CdcSpec planned = requireNonNull(table.plan().following());
          CdcSpec following =
              new CdcSpec(
                  planned.key(),
                  planned.reload(),
                  bookmarks.get(table.plan().source()),
                  witnesses.get(captured(table)));
          copies.add(
              new CopyStarter(context)
                  .start(
                      table.with(table.plan().with(draft -> draft.following = following)),
                      earlier -> continues(earlier, capture)));
        }
      }
    }
    ledger.setRoster(
        new SyncedTables(
            UUID.randomUUID().toString(),
            migration.spec().runId(),
            SyncedTables.specOf(migration),
            SyncedTables.searchOf(survey.wanted()),
            Stream.concat(survey.published().stream(), copies.stream())
                .map(SyncedTables.Member::of)
                .toList(),
            waiting,
            problems,
            problems.size()));
    return copies;
  }

  private static CapturedTable captured(Planner.Pending table) {
    TablePlan plan = table.plan();
    return new CapturedTable(
        plan.source(), plan.mapping().sourceColumns(), requireNonNull(plan.following()).key());
  }

  private static boolean continues(TableCopy earlier, ChangeCapture capture) {
    return capture
        .gaps(
            Map.of(
                earlier.plan().source(),
                requireNonNull(requireNonNull(earlier.plan().following()).from())))
        .isEmpty();
  }
}
