package io.tableferry.worker.load;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import io.tableferry.api.Verify;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.PointInTime;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.CopyTiming;
import io.tableferry.worker.model.MergeSpec;
import io.tableferry.worker.model.PartialChecksum;
import io.tableferry.worker.model.ReadSpec;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.planning.ColumnPlanner;
import io.tableferry.worker.planning.MergePlanner;
import io.tableferry.worker.planning.OtherLedgers;
import io.tableferry.worker.planning.PlanFindings;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.Losses;
import io.tableferry.worker.rows.Reject;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.CreatedFormulas;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.Publisher;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.Target;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Checks a copy before it is published: its receipts, its point in time, and its checksum in the
 * target.
 */
final class Verifier implements Publisher.LiveTableCheck {

  private static final Duration MAX_IDLE = Duration.ofMinutes(1);

  private final StepContext context;
  private final Target target;
  private final TableCopy copy;
  private final TablePlan plan;

  private final List<PartialChecksum> shares;
  private final ParallelChecks checks;
  private final EmptySource emptySource;
  private final OtherLedgers otherLedgers;

  /** Set once the rows are verified, if they go into a live table. */
  private @Nullable LiveRowGuard guard;

  private boolean needsOrdinaryColumns;

  /** {@code shares} are the partial checksums from the unit's verify step, if it had one. */
  Verifier(
      StepContext context,
      TableCopy copy,
      List<PartialChecksum> shares,
      ParallelChecks checks,
      EmptySource emptySource,
      OtherLedgers otherLedgers) {
    this.checks = checks;
    this.emptySource = emptySource;
    this.otherLedgers = otherLedgers;
    this.shares = shares.stream().filter(share -> share.isOf(copy)).toList();
    this.context = context;
    this.target = context.target();
    this.copy = copy;
    this.plan = copy.plan();
  }

  /**
   * Fails if the source's columns changed after planning. Readers decode by the planned types, and
   * a new column would be missing from a verified copy. Returns the source table as it is now.
   */
  static SourceTable requireSameColumns(StepContext context, TableCopy copy) {
    ReadSpec reading = copy.plan().reading();
    SourceTable shape = context.source().catalog().describe(reading.relation());
    if (!shape.hash().equals(reading.shape())) {
      throw context.abandon(
          copy,
          Reason.SourceChanged,
          "the source table's columns changed after planning. Retry to copy it as it is now.");
    }
    return shape;
  }

  /** Whether {@link #verify} found that the table must be copied again with ordinary columns. */
  boolean needsOrdinaryColumns() {
    return needsOrdinaryColumns;
  }

  /**
   * Empty if the source must be read again: it has changed, or see {@link #needsOrdinaryColumns}.
   * Throws on a mismatch.
   */
  Optional<VerificationResult> verify(TableName workTable) {
    checks.throwErrorOf(copy);
    Collection<Receipt> receipts = new TreeMap<>(target.partitions(copy).receipts()).values();
    if (receipts.size() != plan.partitions().count()) {
      // A partition has no receipt if the target could not compute a formula for one of its rows,
      // or if a domain refused one.
      needsOrdinaryColumns = !plan.formulas().isEmpty() || !plan.domainColumns().isEmpty();
      if (needsOrdinaryColumns) {
        return Optional.empty();
      }
      throw failed(
          "only %d of its %d partitions have a receipt, so it was not published. Retry to copy it again."
              .formatted(receipts.size(), plan.partitions().count()));
    }
    Checksum read = receipts.stream().map(Receipt::checksum).reduce(Checksum.EMPTY, Checksum::plus);
    Losses losses = receipts.stream().map(Receipt::losses).reduce(Losses.NONE, Losses::plus);
    List<Reject> rejects =
        receipts.stream().flatMap(receipt -> receipt.rejects().stream()).toList();
    List<String> key = RowKeys.of(plan, requireSameColumns(context, copy));
    if (rejects.size() > plan.mapping().maxRejectedRows()) {
      RowKeys.show(context, plan, key, rejects.get(0));
      throw context.abandon(
          copy,
          Reason.ValueDoesNotFit,
          "%d rows were rejected, more than maxRejectedRows allows. In the first, %s. Fix that, or raise the limit."
              .formatted(rejects.size(), rejects.get(0).reason()));
    }
    Optional<PointInTime> pointInTime =
        checks.pointInTime(
            copy,
            () ->
                withIdleTarget(
                    () -> new ConsistencyCheck(context, copy, receipts).establish(shares)));
    if (pointInTime.isEmpty()) {
      return Optional.empty();
    }
    WorkTableRows rows =
        checks.rows(
            copy,
            () ->
                withIdleTarget(() -> WorkTableRows.of(context, copy, workTable, receipts, shares)));
    Checksum loaded = rows.loaded();
    needsOrdinaryColumns =
        !plan.formulas().isEmpty() && loaded.rows() == read.rows() && !loaded.equals(read);
    if (needsOrdinaryColumns) {
      return Optional.empty();
    }
    boolean byChecksum = plan.verify() == Verify.Checksum;
    if (!rows.match()) {
      String columns =
          byChecksum
              ? withIdleTarget(() -> new Mismatch(context, plan, key).locate(workTable, read))
              : "";
      throw failed(
          loaded.rows() != read.rows()
              ? "%d rows were read from the source, but work table %s has %d, so it was not published.%s Find what else writes to the work table, such as a trigger or a job, and stop it; then retry."
                  .formatted(read.rows(), workTable, loaded.rows(), columns)
              : "the values in work table %s differ from those read from the source, so it was not published.%s Unless something else wrote to the work table, another run gives the same result. Choose another targetType for such a column, or another target.method, and please report this with the output of tableferry check."
                  .formatted(workTable, columns));
    }
    guard = plan.intoLiveTable() ? new LiveRowGuard(context, copy, workTable) : null;
    MergeSpec merging = plan.merging();
    boolean emptiesTable =
        merging != null && merging.mode() == WriteMode.Replace && read.rows() == 0;
    if (emptiesTable && !emptySource.confirm(copy)) {
      return Optional.empty();
    }
    Long tableRows = guard == null ? null : guard.check(read, otherLedgers);
    if (!rejects.isEmpty()) {
      target.ledger().addRejects(copy, rejects);
    }
    List<CopyTiming> timeline = CopyTiming.of(receipts);
    return Optional.of(
        new VerificationResult(
            plan.verify(),
            loaded,
            losses,
            pointInTime.get(),
            workTable,
            Instant.now().truncatedTo(ChronoUnit.SECONDS).toString(),
            target.catalog().idOf(plan.renamesWorkTable() ? workTable : plan.target()).orElse(""),
            null,
            timeline.isEmpty() ? null : timeline,
            plan.verify() == Verify.Count ? read : null,
            tableRows,
            rows.summedInTarget() ? true : null));
  }

  @Override
  public Optional<LiveTable> recheckLiveTable() {
    Optional<LiveTable> live = target.catalog().describe(plan.target());
    boolean asPlanned = live.isPresent() == plan.intoLiveTable();
    if (asPlanned && live.isPresent()) {
      PlanFindings findings = new PlanFindings();
      new MergePlanner(context, findings)
          .check(plan.target(), live.get(), requireNonNull(plan.merging()).mode());
      findings.throwIfAny();
      asPlanned =
          ColumnPlanner.stillFits(
                  CreatedFormulas.asOrdinary(target, plan.target(), live.get())
                      .after(requireNonNull(plan.merging()).alteration()),
                  plan.published())
              // An incremental copy leaves out old rows, so they must still be in the target.
              && (!plan.reading().skipsOldRows() || target.catalog().hasRows(plan.target()));
    }
    if (!asPlanned) {
      throw new MigrationException(
          Reason.TargetChanged,
          "the target table was created, dropped, emptied or altered after planning, and was left as it is. Retry to plan again.");
    }
    if (guard != null) {
      guard.recheck(live.orElseThrow());
    }
    return live;
  }

  /**
   * Runs a long read on other connections, and then reconnects to the target. A gateway may have
   * dropped the idle connection, and a retry would repeat the whole read.
   */
  private <R> R withIdleTarget(Supplier<R> reading) {
    Stopwatch idle = Stopwatch.createStarted();
    R result = reading.get();
    if (idle.elapsed().compareTo(MAX_IDLE) > 0) {
      target.close();
      context.fence(copy, SessionTag.Role.Publish, 0);
    }
    return result;
  }

  private MigrationException failed(String message) {
    return context.abandon(copy, Reason.VerificationFailed, message);
  }
}
