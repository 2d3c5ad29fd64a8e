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
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.WatermarkWindow;
import io.tableferry.worker.runtime.StepContext;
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
  private final PlanFindings findings;
  private final WriteMode mode;

  /** A transaction that has outlasted one table's wait is not waited for by every other. */
  private boolean waits = true;

  IncrementPlanner(StepContext context, PlanFindings findings) {
    this.context = context;
    this.findings = findings;
    mode = context.migration().spec().target().mode();
  }

  /**
   * Empty unless the table is incremental.
   *
   * @param all the rows that the table is to hold
   * @param previous this migration's own publish, if it is copied over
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
          && context.target().catalog().hasRows(table.target())) {
        copyAll(table, "incremental was removed");
      }
      if (mode == WriteMode.Append && context.migration().scheduledAt() != null) {
        findings.note(
            table.target(),
            "gets all the selected rows again at each scheduled time. For only the new ones, set incremental.column.");
      }
      return Optional.empty();
    }
    WatermarkColumn rising = WatermarkColumn.of(context, table, side, all, spec);
    rising.advice(side.ownShape()).forEach(advice -> findings.note(table.source(), advice));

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
    boolean filled = sameRun.isPresent() && context.target().catalog().hasRows(table.target());
    if (mode == WriteMode.Append && previous.isEmpty() && wasRebuilt(table)) {
      copyAll(table, "the target table was dropped and made again");
    } else if (filled && earlier.isEmpty()) {
      copyAll(table, "its definition, columns or mode have changed");
    } else if (earlier.isPresent() && rising.hasRowsBehind(earlier.get())) {
      if (filled) {
        copyAll(table, rowsBehind(rising));
      }
      earlier = Optional.empty();
    }
    TablePlan published = filled && earlier.isPresent() ? sameRun.orElseThrow().plan() : null;
    IncrementSpec increment = advance(table, side, rising, earlier, published);
    boolean seesEveryUpdate =
        increment.baseline() != null && increment.baseline().transaction() != null;
    findings.note(
        table.source(),
        "is incremental by %s. Deletes are not carried%s."
            .formatted(
                rising.column().name(),
                seesEveryUpdate ? "" : ", nor are updates that do not raise it"));
    return Optional.of(increment);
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

  /** The mode in which a copy is published, given the one for a copy of all rows. */
  static WriteMode mode(Optional<IncrementSpec> increment, WriteMode whole) {
    return increment.filter(each -> each.ownsTable() && each.window().skipsOldRows()).isPresent()
        ? WriteMode.Upsert
        : whole;
  }

  /**
   * Any change is worth a copy of all rows, but an Append can have none, so there it must matter.
   */
  private boolean hasSameColumns(TablePlan published, SourceSelection side) {
    return published.reading().shape().equals(side.shape().hash())
        || (mode == WriteMode.Append
            && context
                .target()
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

  /** As by a restore from a dump, which leaves it some or all of the rows that were appended. */
  private boolean wasRebuilt(TableSearch.Wanted table) {
    Target target = context.target();
    return target.ledger().exists()
        && target
            .ledger()
            .history(LedgerKeys.ofTable(target.catalog().canonical(table.target())))
            .stream()
            .anyMatch(this::isIncrementOfThisRun)
        && target.catalog().exists(table.target())
        && target.catalog().hasRows(table.target());
  }

  private void copyAll(TableSearch.Wanted table, String why) {
    if (mode == WriteMode.Append) {
      throw new MigrationException(
          Reason.NewRunIdNeeded,
          "all rows must be copied again, since "
              + why
              + ", and an Append would double them. Empty the target table, or set target.mode to Upsert.");
    }
    findings.note(table.source(), "all rows are copied again, since " + why + ".");
  }

  /** The published plan is null if all rows are to be copied. */
  private IncrementSpec advance(
      TableSearch.Wanted table,
      SourceSelection side,
      WatermarkColumn rising,
      Optional<IncrementSpec> earlier,
      @Nullable TablePlan published) {
    BigDecimal old = earlier.map(IncrementSpec::watermark).orElse(null);
    Watermarks source = rising.source();
    List<Mark> marks = new ArrayList<>();
    // The top before the transactions: one that begins after it writes no lower value.
    Optional<Mark> newest =
        rising.top().map(top -> new Mark(top, awaitEnd(source, rising.lateWriters())));
    earlier
        .map(IncrementSpec::pending)
        .orElse(List.of())
        .forEach(mark -> marks.add(new Mark(mark.at(), source.stillOpen(mark.transactions()))));
    newest.ifPresent(marks::add);

    BigDecimal watermark =
        Stream.concat(
                Stream.ofNullable(old),
                marks.stream().filter(mark -> mark.transactions().isEmpty()).map(Mark::at))
            .max(Comparator.naturalOrder())
            .orElse(null);
    List<Mark> pending =
        new ArrayList<>(
            marks.stream()
                .filter(mark -> watermark == null || mark.at().compareTo(watermark) > 0)
                .toList());
    if (pending.size() > MAX_PENDING_MARKS) {
      pending.remove(pending.size() - 2);
    }
    if (!pending.isEmpty()) {
      findings.note(
          table.source(),
          "transactions that are open in the source hold its watermark back, so "
              + (mode == WriteMode.Append
                  ? "the newest rows wait for a later run."
                  : "the next run reads "
                      + (watermark == null ? "all" : "the newest")
                      + " rows again."));
    }

    BackdatedRows.Result backdated =
        new BackdatedRows(context, table, side, rising)
            .check(
                published, published == null ? null : rising.start(old), rising.start(watermark));
    WatermarkWindow window = backdated.window();
    if (backdated.found() && (mode == WriteMode.Append || !window.skipsOldRows())) {
      copyAll(table, rowsBehind(rising));
    } else if (backdated.found()) {
      findings.note(table.source(), rowsBehind(rising) + ". They are copied too.");
    }
    if (mode == WriteMode.Append) {
      // An Append stops at the watermark, so that no two copies share a row.
      window = new WatermarkWindow(rising.column(), window.from(), watermark, true, null);
    }
    Floor floor = rising.floor(watermark, earlier.map(IncrementSpec::floor).orElse(null));
    return new IncrementSpec(
        window, mode, watermark, List.copyOf(pending), floor, backdated.baseline());
  }

  private static String rowsBehind(WatermarkColumn rising) {
    return "rows have arrived behind the watermark, so "
        + rising.column().name()
        + " does not only rise";
  }

  /** Most transactions are short, and a watermark that need not wait saves reading rows twice. */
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
