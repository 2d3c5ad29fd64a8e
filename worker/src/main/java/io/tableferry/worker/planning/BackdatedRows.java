package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNull;

import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.IncrementSpec;
import io.tableferry.worker.model.IncrementSpec.Baseline;
import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.Partitions;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.TransactionRange;
import io.tableferry.worker.model.WatermarkBucket;
import io.tableferry.worker.model.WatermarkWindow;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.runtime.StepContext;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds backdated rows: rows written to the source with a value below the watermark, which an
 * increment would miss. See docs/reference/incremental.md#backdated-rows.
 */
final class BackdatedRows {
  private static final int FIRST_BUCKETS = 16;
  private static final int MAX_BUCKETS = 32;

  private final StepContext context;
  private final WatermarkColumn rising;
  private final @Nullable Column key;

  /**
   * The result of a check.
   *
   * @param window the rows that a copy must read to include all backdated rows
   * @param baseline what the next check compares with; null if it has nothing to look for
   */
  record Result(boolean found, WatermarkWindow window, @Nullable Baseline baseline) {}

  BackdatedRows(
      StepContext context, TableSearch.Wanted table, SourceSelection side, WatermarkColumn rising) {
    this.context = context;
    this.rising = rising;
    key = integerKey(table, side).orElse(null);
  }

  /**
   * Returns an integer key column. The ledger stores its values, so it is never an omitted or
   * masked column.
   */
  private static Optional<Column> integerKey(TableSearch.Wanted table, SourceSelection side) {
    List<Column> columns = side.ownShape().columns();
    List<String> names = columns.stream().map(Column::name).toList();
    return Stream.concat(side.ownShape().primaryKey().stream(), table.selector().keys().stream())
        .flatMap(name -> NameMatcher.spellings(name, names).stream())
        .filter(name -> !side.settings().omits(name))
        .filter(name -> !side.relation().expressions().containsKey(name))
        .map(name -> columns.get(names.indexOf(name)))
        .filter(column -> KeyAxis.of(column.type()).equals(Optional.of(KeyAxis.WHOLE_NUMBER)))
        .findFirst();
  }

  /**
   * Looks for backdated rows, and records a baseline for the next check.
   *
   * @param published the plan whose watermark this copy continues from; null if there is none
   * @param start the value at which this copy starts, by that watermark
   * @param nextStart the value at which the next copy will start
   */
  Result check(
      @Nullable TablePlan published, @Nullable BigDecimal start, @Nullable BigDecimal nextStart) {
    if (rising.axis() == null) {
      return new Result(false, from(start), null); // a row version cannot be backdated
    }
    Baseline earlier = null;
    if (published != null && start != null) {
      IncrementSpec increment = requireNonNull(published.reading().increment());
      earlier = increment.baseline();
      if (earlier == null && targetHasFewerRowsBelow(start, published)) {
        return new Result(true, from(null), check(null, null, nextStart).baseline());
      }
    }
    // A row's transaction ID does not tell an insert from an update. An Append must not copy
    // updates, so it compares counts.
    Optional<TransactionRange> open =
        rising.appends() ? Optional.empty() : rising.source().unfinishedWriters(rising.rows());
    return open.isPresent()
        ? byWriters(earlier, start, open.get())
        : byCounts(earlier, start, nextStart);
  }

  private Result byWriters(
      @Nullable Baseline earlier, @Nullable BigDecimal start, TransactionRange open) {
    Baseline next = new Baseline(open.from(), null, null);
    Long since = earlier == null ? null : earlier.transaction();
    if (since == null || start == null) {
      return new Result(false, from(start), next);
    }
    TransactionRange writers = new TransactionRange(since, open.to());
    if (!writers.usable()) {
      return new Result(true, from(null), next); // the source may have been restored
    }
    WatermarkWindow onlyBackdated =
        new WatermarkWindow(rising.column(), start, start, true, writers);
    // With no backdated rows, leave out the transaction filter, which cannot use an index.
    return context.source().count(rising.rows().within(onlyBackdated)) == 0
        ? new Result(false, from(start), next)
        : new Result(true, new WatermarkWindow(rising.column(), start, null, false, writers), next);
  }

  private Result byCounts(
      @Nullable Baseline earlier, @Nullable BigDecimal start, @Nullable BigDecimal nextStart) {
    if (nextStart == null) {
      return new Result(false, from(start), null);
    }
    String keyName = key == null ? "" : key.name();
    List<WatermarkBucket> before =
        earlier != null && keyName.equals(earlier.key())
            ? requireNonNull(earlier.buckets())
            : List.of();
    List<BigDecimal> ends =
        new ArrayList<>(
            before.isEmpty()
                ? evenEnds(nextStart)
                : before.stream().map(WatermarkBucket::end).toList());
    if (ends.isEmpty() || ends.get(ends.size() - 1).compareTo(nextStart) < 0) {
      ends.add(nextStart);
    }
    List<WatermarkBucket> now = rising.source().buckets(rising.rows(), rising.column(), ends, key);
    Baseline next = new Baseline(null, keyName, merged(now));
    for (int bucket = 0; bucket < before.size(); bucket++) {
      if (now.get(bucket).gainedRowsSince(before.get(bucket))) {
        return new Result(
            true,
            from(bucket == 0 || start == null ? null : start.min(ends.get(bucket - 1))),
            next);
      }
    }
    return new Result(false, from(start), next);
  }

  /** Returns integer bucket limits, evenly spaced from the column's minimum up to {@code end}. */
  private List<BigDecimal> evenEnds(BigDecimal end) {
    Partitions.Bounds span =
        context
            .source()
            .statistics()
            .keySampler()
            .flatMap(keys -> keys.span(rising.rows(), rising.column()))
            .orElse(null);
    if (span == null) {
      return List.of();
    }
    BigDecimal count = BigDecimal.valueOf(FIRST_BUCKETS);
    return IntStream.range(1, FIRST_BUCKETS)
        .mapToObj(step -> end.subtract(span.lower()).multiply(BigDecimal.valueOf(step)))
        .map(
            offset -> offset.add(span.lower().multiply(count)).divide(count, 0, RoundingMode.FLOOR))
        .filter(cut -> cut.compareTo(end) < 0 && requireNonNull(rising.axis()).holds(cut))
        .distinct()
        .toList();
  }

  /** Keeps the number of buckets bounded, by merging the two neighbours with the fewest rows. */
  private static List<WatermarkBucket> merged(List<WatermarkBucket> buckets) {
    if (buckets.size() <= MAX_BUCKETS) {
      return buckets;
    }
    int first =
        IntStream.range(0, buckets.size() - 1)
            .boxed()
            .min(Comparator.comparing(at -> buckets.get(at).rows() + buckets.get(at + 1).rows()))
            .orElseThrow();
    List<WatermarkBucket> fewer = new ArrayList<>(buckets);
    fewer.set(first, buckets.get(first).plus(fewer.remove(first + 1)));
    return fewer;
  }

  /**
   * Compares row counts, for a watermark of an earlier release that stored no baseline. Returns
   * false if the target may rightly lack rows, or hold other values in the watermark column.
   */
  private boolean targetHasFewerRowsBelow(BigDecimal start, TablePlan published) {
    String name = rising.column().name();
    ColumnMapping.Pair pair = published.mapping().of(name).orElse(null);
    KeyAxis axis = requireNonNull(rising.axis());
    if (pair == null
        || rising.appends() // the target's old rows may have been archived
        || !pair.allowed().isEmpty()
        || published.mapping().maxRejectedRows() > 0
        || published.reading().relation().expressions().containsKey(name)
        || !KeyAxis.of(pair.target().type()).equals(Optional.of(axis))) {
      return false;
    }
    BigDecimal end = start.setScale(0, RoundingMode.FLOOR);
    long missing =
        context.source().count(rising.rows().within(WatermarkWindow.below(rising.column(), end)));
    Batch batch = new Batch(1);
    for (Supplier<RowReader> slice :
        context.target().catalog().readBack(published.target(), List.of(pair.target()), 1)) {
      try (RowReader rows = slice.get()) {
        while (rows.read(batch)) {
          for (int row = 0; row < batch.size(); row++) {
            // A value that is not a number, such as -infinity, may be below the end, so count it.
            if (axis.position(pair.target().type(), batch.column(0), row)
                .map(value -> value.compareTo(end) < 0)
                .orElse(true)) {
              missing--;
            }
          }
        }
      }
    }
    return missing > 0;
  }

  private WatermarkWindow from(@Nullable BigDecimal start) {
    return WatermarkWindow.from(rising.column(), start);
  }
}
