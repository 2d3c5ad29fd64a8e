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
import io.tableferry.worker.load.PostLoad;
import io.tableferry.worker.load.SequenceAdvancer;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.planning.PlanFindings;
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

/** Ends a sync for good, once source and target have been found equal while nothing changed. */
public final class CutOver {
  private static final Duration LONGEST_QUIET = Duration.ofMinutes(5);
  private static final Duration PAUSE = Duration.ofMillis(500);

  private final StepContext context;
  private final StepRunner attempts;
  private final SyncLedger ledger;
  private final SyncLoop follower;

  /** It grows with each comparison that a change has spoilt, since each reads both sides whole. */
  private Duration quietNeeded;

  private Instant quietSince = Instant.now();
  private long changes = -1;
  private LiveComparison.@Nullable Result compared;
  private List<String> brokenKeys = List.of();

  /** When each open write was first seen, for a source that does not tell its age. */
  private final Map<String, Instant> firstSeen = new HashMap<>();

  CutOver(StepContext context, StepRunner attempts, SyncLedger ledger, SyncLoop follower) {
    this.attempts = attempts;
    this.context = context;
    this.ledger = ledger;
    this.follower = follower;
    quietNeeded = context.timings().cutOverQuiet();
  }

  /**
   * Takes the next step towards it. True once it is recorded. All that was committed before the
   * time has been applied.
   */
  boolean tryAfterBatch(Instant asOf) {
    if (follower.changes() != changes || !follower.allFlow()) {
      if (compared != null) {
        quietNeeded = Comparators.min(quietNeeded.multipliedBy(4), LONGEST_QUIET);
      }
      boolean first = changes < 0;
      compared = null;
      changes = follower.changes();
      quietSince = Instant.now();
      follower.report(
          follower.allFlow() && !first
              ? SyncReport.State.AwaitingQuiet
              : SyncReport.State.Following);
    } else if (compared == null) {
      if (!asOf.isAfter(quietSince.plus(quietNeeded)) || !isStillQuiet()) {
        return false;
      }
      follower.report(SyncReport.State.Comparing);
      follower.closeStream();
      context.target().close(); // the comparison has connections of its own
      compared = LiveComparison.atCutOver(context.migration(), attempts);
      brokenKeys =
          ledger
              .replica()
              .brokenKeys(
                  loads(context, ledger).stream().map(copy -> copy.plan().target()).toList());
    } else if (isStillQuiet()) {
      follower.checkAll();
      return follower.allFlow() && !follower.needsPlan() && record(proved(compared));
    }
    return false;
  }

  /**
   * The target may take long to record it, so the source gets a last look afterwards, just before
   * it stops keeping its changes.
   */
  private boolean record(Tally proved) {
    ledger.setEnding(CutoverRecord.of(context.migration().spec(), proved));
    boolean stands = false;
    try {
      stands = isStillQuiet();
    } finally {
      if (stands) {
        follower.closeStream();
      } else {
        ledger.setEnding(null);
      }
    }
    return stands;
  }

  /**
   * Whether nothing has been written since the last batch, committed or not. In this order, since a
   * write that is no longer open is in the log.
   */
  private boolean isStillQuiet() {
    List<OpenTransaction> open = follower.openWrites();
    firstSeen.keySet().retainAll(open.stream().map(OpenTransaction::name).toList());
    if (!open.isEmpty()) {
      follower.reportOpenWrites(
          open.stream()
              .map(this::describe)
              .collect(
                  joining(" and ", "uncommitted writes by ", ". Commit them, or roll them back")));
      return false;
    }
    Instant looked = Instant.now();
    while (follower.catchUp().isBefore(looked) && isUnchanged()) {
      Uninterruptibles.sleepUninterruptibly(PAUSE);
      context.requireNotStopped();
    }
    return isUnchanged();
  }

  private boolean isUnchanged() {
    return follower.changes() == changes && follower.allFlow() && !follower.needsPlan();
  }

  private String describe(OpenTransaction write) {
    Instant now = Instant.now();
    Duration seenFor = Duration.between(firstSeen.computeIfAbsent(write.name(), name -> now), now);
    return write.age() == null
        ? write.name() + ", open for at least " + seenFor.toSeconds() + "s"
        : write.name() + ", open for " + write.age().toSeconds() + "s";
  }

  private Tally proved(LiveComparison.Result result) {
    PlanFindings findings = new PlanFindings();
    result
        .problems()
        .forEach(problem -> findings.add(problem.reason(), "cut-over", problem.message()));
    result.tables().stream()
        .filter(table -> !table.equal())
        .forEach(
            table ->
                findings.add(
                    Reason.VerificationFailed,
                    table.target(),
                    "differs from the source, so the sync has not been cut over. Has something else written to it? tableferry verify shows where; set its reload to a new value, to load it again."));
    brokenKeys.forEach(key -> findings.add(Reason.VerificationFailed, "cut-over", key));
    findings.throwIfAny();
    return new Tally(
        result.tables().size(),
        0,
        0,
        result.tables().stream().mapToLong(LiveComparison.Table::sourceRows).sum(),
        0,
        0,
        context.source().snapshots().now().with(Guarantee.Unchanged));
  }

  /**
   * The plan of a migration that has been cut over under its runId, whatever its spec says now. It
   * needs no source.
   */
  public static Optional<RunPlan> planIfEnded(StepContext context) {
    SyncLedger ledger = SyncLedger.of(context).orElse(null);
    CutoverRecord ending = ledger == null ? null : ledger.ending().orElse(null);
    if (ledger == null || ending == null) {
      return Optional.empty();
    }
    if (!ledger.roster().runId().equals(ending.runId())) {
      throw new MigrationException(
          Reason.NewRunIdNeeded,
          "The migration was cut over under this runId, and has been synced under another since. Go back to that one.");
    }
    if (!ending.tidied()) {
      tidy(context, SyncLedger.claim(context), ending);
    }
    if (!ending.proves(context.migration().spec())) {
      throw new MigrationException(
          Reason.NewRunIdNeeded,
          "The migration has been cut over, which is final, and its tables were others then. Nothing was copied. Put them back as they were, and copy further tables by another migration.");
    }
    context
        .listener()
        .note(
            "The migration has been cut over, which is final. Nothing is copied or applied under this runId again.");
    return Optional.of(RunPlan.of("", List.of(), ending.compared()));
  }

  /** What follows the record of a cut-over. It may be cut short and called again. */
  static Report complete(StepContext context, SyncLedger ledger) {
    CutoverRecord ending = ledger.ending().orElseThrow();
    if (!ending.tidied()) {
      tidy(context, ledger, ending);
    }
    return Report.synced(ending.compared(), ledger.finalReport(ending));
  }

  private static List<TableCopy> loads(StepContext context, SyncLedger ledger) {
    Ledger copies = context.target().ledger();
    return ledger.roster().members().stream().map(member -> member.copyIn(copies)).toList();
  }

  private static void tidy(StepContext context, SyncLedger ledger, CutoverRecord ending) {
    release(context, ledger); // first, so that it follows the last look at the source at once
    List<TableCopy> loads = loads(context, ledger);
    new SequenceAdvancer(context).atCutOver(loads.stream().map(TableCopy::plan).toList());
    new PostLoad(context).finishAtCutOver(loads);
    ledger.setEnding(ending.afterTidying());
  }

  /**
   * Removes all that a sync keeps in source and target but its record. The caller has claimed it.
   */
  static void release(StepContext context, SyncLedger ledger) {
    if (ledger.captures()) {
      ledger.replica().discard();
      ledger.releaseCapture(context.source());
      ledger.setCaptures(false);
    }
  }
}
