package io.tableferry.worker.sync;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tableferry.contract.Guarantee;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.SyncReport;
import io.tableferry.contract.Tally;
import io.tableferry.worker.compare.LiveComparison;
import io.tableferry.worker.load.NewLabels;
import io.tableferry.worker.load.PostLoad;
import io.tableferry.worker.load.SequenceAdvancer;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.planning.PlanFindings;
import io.tableferry.worker.runtime.ParallelSessions;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.cdc.OpenTransaction;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Ends a sync permanently, after source and target were found equal while nothing was written. */
public final class CutOver {
  private static final Duration LONGEST_QUIET = Duration.ofMinutes(5);
  private static final Duration PAUSE = Duration.ofMillis(500);

  private final StepContext context;
  private final StepRunner runner;
  private final SyncLedger ledger;
  private final SyncLoop loop;

  /** How long the source must have no writes before a comparison. Grows if a write spoils one. */
  private Duration quietNeeded;

  private Instant quietSince = Instant.now();
  private long changes = -1;
  private LiveComparison.@Nullable Result compared;
  private List<String> brokenKeys = List.of();

  /** When each open transaction was first seen, for a source that does not report its age. */
  private final Map<String, Instant> firstSeen = new HashMap<>();

  CutOver(StepContext context, StepRunner runner, SyncLedger ledger, SyncLoop loop) {
    this.runner = runner;
    this.context = context;
    this.ledger = ledger;
    this.loop = loop;
    quietNeeded = context.timings().cutOverQuiet();
  }

  /**
   * Takes the next step of the cut-over, and returns true once the cut-over is recorded.
   *
   * @param asOf all commits before this time have been applied
   */
  boolean tryAfterBatch(Instant asOf) {
    if (loop.changes() != changes || !loop.allFlow()) {
      if (compared != null) {
        quietNeeded = Comparators.min(quietNeeded.multipliedBy(4), LONGEST_QUIET);
      }
      boolean first = changes < 0;
      compared = null;
      changes = loop.changes();
      quietSince = Instant.now();
      loop.report(
          loop.allFlow() && !first ? SyncReport.State.AwaitingQuiet : SyncReport.State.Following,
          null);
    } else if (compared == null) {
      if (!asOf.isAfter(quietSince.plus(quietNeeded)) || !isStillQuiet()) {
        return false;
      }
      loop.report(SyncReport.State.Comparing, null);
      loop.closeStream();
      context.target().close(); // the comparison opens its own connections
      compared = LiveComparison.atCutOver(context.migration(), runner);
      List<TableName> targets =
          loads(context, ledger).stream().map(copy -> copy.plan().target()).toList();
      brokenKeys = ledger.applier().brokenKeys(targets);
    } else if (isStillQuiet()) {
      loop.checkAll();
      return loop.allFlow() && !loop.needsPlan() && record(compared);
    }
    return false;
  }

  /** Recording may be slow, so the source is checked again afterwards, before CDC is stopped. */
  private boolean record(LiveComparison.Result result) {
    ledger.setCutover(
        CutoverRecord.of(context.migration().spec(), verified(result), result.tables()));
    boolean stillQuiet = false;
    try {
      stillQuiet = isStillQuiet();
    } finally {
      if (stillQuiet) {
        loop.closeStream();
      } else {
        ledger.setCutover(null);
      }
    }
    return stillQuiet;
  }

  /**
   * Whether nothing has been written since the last batch, committed or not. Open transactions are
   * checked first, because a transaction that commits meanwhile is then found in the log.
   */
  private boolean isStillQuiet() {
    List<OpenTransaction> open = loop.openWrites();
    firstSeen.keySet().retainAll(open.stream().map(OpenTransaction::name).toList());
    if (!open.isEmpty()) {
      loop.report(
          SyncReport.State.AwaitingQuiet,
          open.stream()
              .map(this::describe)
              .collect(
                  joining(" and ", "uncommitted writes by ", ". Commit them, or roll them back")));
      return false;
    }
    Instant checkedAt = Instant.now();
    while (loop.catchUp().isBefore(checkedAt) && isUnchanged()) {
      Uninterruptibles.sleepUninterruptibly(PAUSE);
      context.requireNotStopped();
    }
    return isUnchanged();
  }

  private boolean isUnchanged() {
    return loop.changes() == changes && loop.allFlow() && !loop.needsPlan();
  }

  private String describe(OpenTransaction write) {
    Instant now = Instant.now();
    Duration seenFor = Duration.between(firstSeen.computeIfAbsent(write.name(), name -> now), now);
    return write.age() == null
        ? write.name() + ", open for at least " + seenFor.toSeconds() + "s"
        : write.name() + ", open for " + write.age().toSeconds() + "s";
  }

  private Tally verified(LiveComparison.Result result) {
    PlanFindings findings = new PlanFindings();
    result
        .problems()
        .forEach(problem -> findings.add(problem.reason(), "cut-over", problem.message()));
    for (LiveComparison.Table table : result.tables()) {
      if (!table.equal()) {
        findings.add(
            Reason.VerificationFailed,
            table.target(),
            "the table differs from the source, so the sync has not been cut over. Has something else written to it? tableferry verify shows where; set its reload to a new value, to load it again.");
      }
    }
    brokenKeys.forEach(key -> findings.add(Reason.VerificationFailed, "cut-over", key));
    findings.throwIfAny();
    return new Tally(
        result.tables().size(),
        0,
        0,
        result.tables().stream().mapToLong(LiveComparison.Table::sourceRows).sum(),
        result.tables().stream().mapToLong(LiveComparison.Table::unfitRows).sum(),
        result.tables().stream().mapToLong(table -> table.read().losses().alteredValues()).sum(),
        context.source().snapshots().now().with(Guarantee.Unchanged));
  }

  /** The plan for a migration that was cut over with this runId. It needs no source connection. */
  public static Optional<RunPlan> planIfEnded(StepContext context) {
    SyncLedger ledger = SyncLedger.of(context).orElse(null);
    CutoverRecord cutover = ledger == null ? null : ledger.cutover().orElse(null);
    if (ledger == null || cutover == null) {
      return Optional.empty();
    }
    if (!ledger.syncedTables().runId().equals(cutover.runId())) {
      throw new MigrationException(
          Reason.NewRunIdNeeded,
          "The migration was cut over under this runId, and has been synced under another since. Go back to that one.");
    }
    if (!cutover.tidied()) {
      cleanUp(context, SyncLedger.claim(context), cutover, null);
    }
    if (!cutover.proves(context.migration().spec())) {
      throw new MigrationException(
          Reason.NewRunIdNeeded,
          "The migration has been cut over, which is final, and the spec's tables have changed since. Nothing was copied. Put them back as they were, and copy further tables by another migration.");
    }
    context
        .listener()
        .note(
            "The migration has been cut over, which is final. Nothing is copied or applied under this runId again.");
    return Optional.of(RunPlan.of("", List.of(), cutover.compared()));
  }

  /** The work after a cut-over is recorded. It is safe to repeat after an interruption. */
  static Report complete(StepContext context, StepRunner runner, SyncLedger ledger) {
    CutoverRecord cutover = ledger.cutover().orElseThrow();
    if (!cutover.tidied()) {
      cleanUp(context, ledger, cutover, new ParallelSessions(context, runner));
    }
    return Report.synced(cutover.compared(), ledger.finalReport(cutover));
  }

  private static List<TableCopy> loads(StepContext context, SyncLedger ledger) {
    Ledger copies = context.target().ledger();
    return ledger.syncedTables().members().stream().map(member -> member.copyIn(copies)).toList();
  }

  private static void cleanUp(
      StepContext context,
      SyncLedger ledger,
      CutoverRecord cutover,
      @Nullable ParallelSessions sessions) {
    release(context, ledger); // first, so that it directly follows the last check of the source
    List<TableCopy> loads = loads(context, ledger);
    new SequenceAdvancer(context).atCutOver(loads.stream().map(TableCopy::plan).toList());
    loads.forEach(copy -> NewLabels.add(context, copy.plan())); // those that no row has used yet
    new PostLoad(context).finishAtCutOver(loads, sessions);
    ledger.setCutover(cutover.afterCleanup());
  }

  /** Removes the sync's objects from source and target. The caller must have claimed the sync. */
  static void release(StepContext context, SyncLedger ledger) {
    if (ledger.captures()) {
      ledger.applier().discard();
      ledger.releaseCapture(context.source());
      ledger.setCaptures(false);
    }
  }
}
