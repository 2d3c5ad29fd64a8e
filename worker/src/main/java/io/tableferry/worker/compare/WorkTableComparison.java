package io.tableferry.worker.compare;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.runtime.SourceRows;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Snapshots;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * How a work table that has failed its verification differs from the source.
 *
 * @param source the checksum of the source as it is now, which may have changed since the copy
 */
public record WorkTableComparison(Difference difference, Checksum source) {
  /** Reads both sides, twice if there is a key. {@code key} has the source's column names. */
  @SuppressWarnings("try") // the resource only has to be open
  public static WorkTableComparison of(
      StepContext context, TablePlan plan, TableName workTable, List<String> key) {
    List<String> copied = plan.mapping().sourceColumns().stream().map(Column::name).toList();
    HashLayout layout =
        new HashLayout(plan.targetColumns(), key.stream().map(copied::indexOf).toList());
    RowSelection all = plan.reading().allRows();
    Snapshots snapshots = context.source().snapshots();
    try (Snapshots.Open unused =
        snapshots.isolates(all)
            ? snapshots.transactions().orElseThrow().begin(List.of(all))
            : null) {
      BucketSums source = new BucketSums(layout);
      BucketSums target = new BucketSums(layout);
      Checksum now = readSource(context, plan, rows -> source.add(BucketSums.of(layout, rows)));
      readTarget(context, plan, workTable, rows -> target.add(BucketSums.of(layout, rows)));
      RowDiff diff = new RowDiff(layout, source, target);
      if (diff.any() && !key.isEmpty()) {
        readSource(context, plan, rows -> diff.scan(rows, true).run());
        readTarget(context, plan, workTable, rows -> diff.scan(rows, false).run());
      }
      return new WorkTableComparison(diff.difference(), now);
    }
  }

  private static Checksum readSource(
      StepContext context, TablePlan plan, Consumer<RowReader> read) {
    try (SourceRows rows = SourceRows.read(context, plan, plan.reading().allRows())) {
      read.accept(rows);
      return rows.receipt().checksum();
    }
  }

  private static void readTarget(
      StepContext context, TablePlan plan, TableName workTable, Consumer<RowReader> read) {
    for (Supplier<RowReader> slice :
        context.target().catalog().readBack(workTable, plan.targetColumns(), 1)) {
      try (RowReader rows = slice.get()) {
        read.accept(rows);
      }
    }
  }
}
