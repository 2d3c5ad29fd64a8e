package io.tableferry.worker.planning;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tableferry.api.Incremental;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.IncrementSpec;
import io.tableferry.worker.model.IncrementSpec.Floor;
import io.tableferry.worker.model.IncrementSpec.Mark;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.WatermarkWindow;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.ReadAhead;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.spi.Watermarks;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the rows that an incremental copy reads, and its watermark. See
 * docs/reference/incremental.md.
 */
public final class IncrementPlanner {
  private static final Duration WAIT_FOR_TRANSACTIONS = Duration.ofSeconds(1);
  private static final Duration POLL = Duration.ofMillis(50);
  private static final int MAX_PENDING_MARKS = 4;

  private final StepContext context;
  private final Target target;
  private final PlanFindings findings;
  private final WriteMode mode;

  /** False once a wait has timed out, so that one long transaction does not delay every table. */
  private boolean waits = true;

  IncrementPlanner(StepContext context, PlanFindings findings) {
    this.context = context;
    this.target = context.target();
    this.findings = findings;
    mode = context.migration().spec().target().mode();
  }

  /**
   * Plans the next increment; empty if the table is not incremental.
   *
   * @param all the rows that the target table should hold
   * @param previous this migration's publish that the copy is written over, if any
   */
  Optional<IncrementSpec> plan(
      TableSearch.Wanted table,
      SourceSelection side,
      RowSelection all,
      String definition,
      Optional<TableCopy> previous) {
    Incremental spec = table.selector().incremental();
    if (spec == null) {
      if (mode == WriteMode.Append
          && previous.filter(this::isIncrementOfThisRun).isPresent()
          && target.catalog().hasRows(table.target())) {
        copyAll(table, "all rows must be copied again, since incremental was removed.");
      }
      if (mode == WriteMode.Append && context.migration().scheduledAt() != null) {
        findings.note(
            table.target(),
            "the table gets all the selected rows again at each scheduled time. For only the new ones, set incremental.column.");
      }
      return Optional.empty();
    }
    ReadAhead.stop(); // a watermark depends on the time at which each query is sent
    WatermarkColumn rising = WatermarkColumn.of(context, table, side, all, spec);
    if (rising.lacksIndex(side.ownShape())) {
      findings.note(
          table.source(),
          "no index starts with %s, so each run scans the table several times."
              .formatted(rising.column().name()));
    }

    Optional<TableCopy> sameRun =
        previous.filter(copy -> copy.runId().equals(context.migration().spec().runId()));
    Optional<IncrementSpec> earlier =
        sameRun
            .filter(
                copy -> copy.definition().equals(definition) && hasSameColumns(copy.plan(), side))
            .map(copy -> copy.plan().reading().increment())
            .filter(
                increment ->
                    increment.mode() == mode
                        && increment.window().column().equals(rising.column()));
    boolean filled = sameRun.isPresent() && target.catalog().hasRows(table.target());
    if (mode == WriteMode.Append && previous.isEmpty() && wasRebuilt(table.target())) {
      copyAll(
          table,
          "all rows must be copied again, since the target table was dropped and made again.");
    } else if (filled && earlier.isEmpty()) {
      copyAll(
          table,
          "all rows must be copied again, since the table's definition, columns or mode have changed.");
    } else if (earlier.isPresent() && rising.hasRowsBehind(earlier.get())) {
      if (filled) {
        copyAll(table, rowsBehind(rising) + " All rows must be copied again.");
      }
      earlier = Optional.empty();
    }
    TablePlan published = filled && earlier.isPresent() ? sameRun.orElseThrow().plan() : null;
    IncrementSpec increment = advance(table, side, rising, earlier, published);
    String note =
        increment.baseline() != null && increment.baseline().transaction() != null
            ? "the table is incremental by %s. Deletes are not carried over."
            : "the table is incremental by %s. Deletes are not carried over, nor are updates that do not raise that column.";
    findings.note(table.source(), note.formatted(rising.column().name()));
    return Optional.of(increment);
  }

  /** Throws if the table is incremental by a column that cannot serve as a watermark. */
  public static void checkColumn(
      StepContext context, TableSearch.Wanted table, SourceSelection side, RowSelection all) {
    Incremental spec = table.selector().incremental();
    if (spec != null) {
      WatermarkColumn.of(context, table, side, all, spec);
    }
  }

  /** Whether the source has rows below a published copy's watermark that the copy may lack. */
  public static boolean missesRows(
      StepContext context, TableSearch.Wanted table, TablePlan published) {
    IncrementSpec increment = published.reading().increment();
    Incremental spec = table.selector().incremental();
    if (increment == null || spec == null) {
      return false;
    }
    SourceSelection side = SourceSelection.of(context, table, new PlanFindings());
    WatermarkColumn rising =
        WatermarkColumn.of(context, table, side, published.reading().allRows().within(null), spec);
    BigDecimal start = rising.start(increment.watermark());
    return rising.column().equals(increment.window().column())
        && (rising.hasRowsBehind(increment)
            || new BackdatedRows(context, table, side, rising)
                .check(published, start, start)
                .found());
  }

  /** Returns the write mode: Upsert if old rows are skipped and must stay, else {@code whole}. */
  static WriteMode mode(Optional<IncrementSpec> increment, WriteMode whole) {
    return increment.filter(each -> each.ownsTable() && each.window().skipsOldRows()).isPresent()
        ? WriteMode.Upsert
        : whole;
  }

  /**
   * Whether the source's columns are unchanged. After a change, all rows are copied again. An
   * Append cannot do that, so for an Append only changes to copied columns count.
   */
  private boolean hasSameColumns(TablePlan published, SourceSelection side) {
    return published.reading().shape().equals(side.shape().hash())
        || (mode == WriteMode.Append
            && target
                .catalog()
                .describe(published.target())
                .filter(live -> SchemaDrift.of(published, side, live).isEmpty())
                .isPresent());
  }

  private boolean isIncrementOfThisRun(TableCopy copy) {
    return copy.published()
        && copy.plan().reading().increment() != null
        && copy.owner().equals(context.migration().qualifiedName())
        && copy.runId().equals(context.migration().spec().runId());
  }

  /**
   * Whether the target table was re-created, as by a restore, and may hold rows already appended.
   */
  private boolean wasRebuilt(TableName table) {

    Ledger ledger = target.ledger();
    return ledger.exists()
        && ledger.history(LedgerKeys.ofTable(target.catalog().canonical(table))).stream()
            .anyMatch(this::isIncrementOfThisRun)
        && target.catalog().exists(table)
        && target.catalog().hasRows(table);
  }

  private void copyAll(TableSearch.Wanted table, String message) {
    if (mode == WriteMode.Append) {
      throw new MigrationException(
          Reason.NewRunIdNeeded,
          message
              + " An Append would double them. Empty the target table, or set target.mode to Upsert.");
    }
    findings.note(table.source(), message);
  }

  /** Computes the new watermark and the rows to read. A null {@code published} reads all rows. */
  private IncrementSpec advance(
      TableSearch.Wanted table,
      SourceSelection side,
      WatermarkColumn rising,
      Optional<IncrementSpec> earlier,
      @Nullable TablePlan published) {
    BigDecimal old = earlier.map(IncrementSpec::watermark).orElse(null);
    Watermarks source = rising.source();
    List<Mark> marks = new ArrayList<>();
    // Read the maximum before listing open transactions: later ones write no lower value.
    Optional<Mark> newest =
        rising.top().map(top -> new Mark(top, awaitEnd(source, rising.lateWriters())));
    for (Mark mark : earlier.map(IncrementSpec::pending).orElse(List.of())) {
      marks.add(new Mark(mark.at(), source.stillOpen(mark.transactions())));
    }
    newest.ifPresent(marks::add);

    BigDecimal watermark =
        Stream.concat(
                Stream.ofNullable(old),
                marks.stream().filter(mark -> mark.transactions().isEmpty()).map(Mark::at))
            .max(Comparator.naturalOrder())
            .orElse(null);
    marks.removeIf(mark -> watermark != null && mark.at().compareTo(watermark) <= 0);
    if (marks.size() > MAX_PENDING_MARKS) {
      marks.remove(marks.size() - 2);
    }
    if (!marks.isEmpty()) {
      findings.note(
          table.source(),
          mode == WriteMode.Append
              ? "transactions that are open in the source hold its watermark back, so the newest rows wait for a later run."
              : "transactions that are open in the source hold its watermark back, so the next run reads %s rows again."
                  .formatted(watermark == null ? "all" : "the newest"));
    }

    BackdatedRows.Result backdated =
        new BackdatedRows(context, table, side, rising)
            .check(
                published, published == null ? null : rising.start(old), rising.start(watermark));
    WatermarkWindow window = backdated.window();
    if (backdated.found() && (mode == WriteMode.Append || !window.skipsOldRows())) {
      copyAll(table, rowsBehind(rising) + " All rows must be copied again.");
    } else if (backdated.found()) {
      findings.note(table.source(), rowsBehind(rising) + " They are copied too.");
    }
    if (mode == WriteMode.Append) {
      // An Append stops at the watermark, so that no row is appended twice.
      window = new WatermarkWindow(rising.column(), window.from(), watermark, true, null);
    }
    Floor floor = rising.floor(watermark, earlier.map(IncrementSpec::floor).orElse(null));
    return new IncrementSpec(
        window, mode, watermark, List.copyOf(marks), floor, backdated.baseline());
  }

  private static String rowsBehind(WatermarkColumn rising) {
    return "rows have arrived behind the watermark, so %s does not only rise."
        .formatted(rising.column().name());
  }

  /**
   * Waits briefly for source transactions to end, and returns those still open. An open transaction
   * keeps the watermark from advancing, so the next run reads some rows again.
   */
  private List<String> awaitEnd(Watermarks source, List<String> transactions) {
    Stopwatch waited = Stopwatch.createStarted();
    List<String> open = transactions;
    while (waits && !open.isEmpty()) {
      Uninterruptibles.sleepUninterruptibly(POLL);
      open = source.stillOpen(open);
      waits = open.isEmpty() || waited.elapsed().compareTo(WAIT_FOR_TRANSACTIONS) < 0;
    }
    return open;
  }
}
