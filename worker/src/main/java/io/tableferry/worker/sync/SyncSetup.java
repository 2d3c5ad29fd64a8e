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
import io.tableferry.worker.sync.SyncedTables.Member;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The plan step's work for a sync. It starts CDC on the source before any row is read. */
public final class SyncSetup {
  private SyncSetup() {}

  /** If planning without sync fails, warns that the source still keeps an earlier sync's log. */
  public static void warnOfAny(StepContext context, PlanFindings findings) {
    if (findings.count() > 0 && SyncLedger.ifCapturing(context).isPresent()) {
      findings.add(
          Reason.InvalidSpec,
          "connection " + context.migration().source().name(),
          "until a run without sync succeeds in planning, the source keeps its log for the earlier sync. Fix the spec, put sync back, or run tableferry clean --abandon.");
    }
  }

  /**
   * Whether the sync has already started, and continues whatever problems planning has found. A new
   * sync continues only if the problems are those of single tables.
   */
  public static boolean goesOnWithProblems(StepContext context, Planner.Result result) {
    return !result.published().isEmpty()
        || (!SyncLoads.of(result).ready().isEmpty()
            && SyncLedger.ifCapturing(context)
                .filter(ledger -> !ledger.syncedTables().members().isEmpty())
                .isPresent());
  }

  /** Claims the sync. Throws if a running Sync step has cut over since this plan step began. */
  private static SyncLedger claimUnlessCutOver(StepContext context) {
    SyncLedger ledger = SyncLedger.claim(context);
    if (ledger.cutover().isPresent()) {
      throw new MigrationException(
          Reason.ServerBusy, "the sync was cut over while it was being planned.");
    }
    return ledger;
  }

  /** Removes CDC from the source, if an earlier revision of the spec had a sync. */
  public static void stopAny(StepContext context) {
    if (SyncLedger.ifCapturing(context).isPresent()) {
      CutOver.release(context, claimUnlessCutOver(context));
      context
          .listener()
          .note("The spec has no sync any more, so the source has stopped keeping changes for it.");
    }
  }

  /** Fences earlier Sync steps, and starts the pending tables' copies, each with its offset. */
  public static List<TableCopy> start(StepContext context, Planner.Result result) {
    SyncLedger ledger = claimUnlessCutOver(context);
    ledger.setCaptures(true);
    boolean hadSlot = slotOf(context, ledger).isPresent();
    try {
      List<TableCopy> copies = startCopies(context, result, ledger);
      String url = OrphanedSlots.address(context.migration());
      slotOf(context, ledger)
          .map(slot -> new SyncLedger.SlotLocation(url, slot.name(), slot.dropStatements()))
          .ifPresent(ledger::setSlotLocation);
      return copies;
    } catch (MigrationException e) {
      if (!hadSlot) {
        releaseUnlessSuperseded(context, ledger);
      }
      throw e;
    }
  }

  /** Adds the Sync step to the plan, and the name of the slot to monitor. */
  public static RunPlan withSync(StepContext context, RunPlan plan) {
    Optional<ReplicationSlot> slot = SyncLedger.of(context).flatMap(it -> slotOf(context, it));
    return plan.withSync().withSlot(slot.map(ReplicationSlot::name).orElse(null));
  }

  private static Optional<ReplicationSlot> slotOf(StepContext context, SyncLedger ledger) {
    return ledger.slotAmong(SourceSlots.list(context.source()));
  }

  /** Drops the slot that a failed plan has created, unless a later plan has claimed the sync. */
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
      // Report the failure of the plan, not this one. sync.maxRetainedLog still limits the slot.
    }
  }

  private static List<TableCopy> startCopies(
      StepContext context, Planner.Result result, SyncLedger ledger) {
    SyncLoads loads = SyncLoads.of(result);
    List<Failure> problems = loads.problems();
    List<Planner.Pending> pending = loads.ready();
    Migration migration = context.migration();
    Set<String> included =
        Stream.concat(
                result.published().stream().map(TableCopy::tableKey),
                pending.stream().map(Planner.Pending::tableKey))
            .collect(Collectors.toSet());
    List<Member> earlier = ledger.syncedTables().all().toList();
    List<Member> waiting =
        problems.isEmpty()
            ? List.of()
            : earlier.stream().filter(member -> !included.contains(member.tableKey())).toList();
    Set<TableName> spared =
        Stream.concat(
                result.published().stream().map(copy -> copy.plan().source()),
                waiting.stream().map(Member::source))
            .collect(Collectors.toSet());
    List<TableCopy> copies = new ArrayList<>();
    if (!pending.isEmpty() || !earlier.stream().map(Member::source).allMatch(spared::contains)) {
      try (ChangeCapture capture = ledger.openCapture(context.source())) {
        List<CapturedTable> captured = pending.stream().map(SyncSetup::captured).toList();
        Map<CapturedTable, SentinelKeys> sentinelKeys =
            TruncateDetectors.first(context, capture, captured);
        Map<TableName, StartOffset> offsets = capture.prepare(captured, spared);
        ledger.requireClaim(); // prepare can take a minute, in which a later plan may have started
        for (Planner.Pending table : pending) {
          CdcSpec planned = requireNonNull(table.plan().following());
          CdcSpec following =
              new CdcSpec(
                  planned.key(),
                  planned.reload(),
                  offsets.get(table.plan().source()),
                  sentinelKeys.get(captured(table)));
          copies.add(
              new CopyStarter(context)
                  .start(
                      table.with(table.plan().with(plan -> plan.following = following)),
                      copy -> hasNoGap(copy, capture)));
        }
      }
    }
    ledger.setSyncedTables(
        new SyncedTables(
            UUID.randomUUID().toString(),
            migration.spec().runId(),
            SyncedTables.specOf(migration),
            SyncedTables.searchOf(result.wanted()),
            Stream.concat(result.published().stream(), copies.stream()).map(Member::of).toList(),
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

  private static boolean hasNoGap(TableCopy earlier, ChangeCapture capture) {
    StartOffset offset = requireNonNull(requireNonNull(earlier.plan().following()).from());
    return capture.gaps(Map.of(earlier.plan().source(), offset)).isEmpty();
  }
}
