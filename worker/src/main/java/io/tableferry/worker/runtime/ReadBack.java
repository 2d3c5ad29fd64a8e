package io.tableferry.worker.runtime;

import io.tableferry.contract.Demand;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.Digest;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Target;
import java.util.List;
import java.util.function.Supplier;

/** Reads a table back from the target, and computes its checksum. */
public final class ReadBack {

  /** The fewest rows for which another connection is opened. */
  static final long MIN_SLICE_ROWS = 100_000;

  private ReadBack() {}

  /** Reads the whole table, in parallel slices. {@code rows} is its expected size. */
  public static Checksum whole(
      StepContext context, TablePlan plan, TableName workTable, long rows) {
    int threads =
        threads(
            context,
            plan,
            workTable,
            Math.min(rows / MIN_SLICE_ROWS, Demand.readBackThreads(context.migration())));
    List<Supplier<RowReader>> slices =
        context.target().catalog().readBack(workTable, plan.targetColumns(), threads);
    return Parallel.all(
            threads,
            slices.stream()
                .<Supplier<Checksum>>map(slice -> () -> sum(plan.targetColumns(), slice))
                .toList())
        .stream()
        .reduce(Checksum.EMPTY, Checksum::plus);
  }

  /**
   * How many threads may read the table: at most spec.parallelism, and few enough that each can
   * hold its largest row in memory.
   */
  public static int threads(StepContext context, TablePlan plan, TableName table, long wanted) {
    long allowed = Math.min(wanted, context.migration().spec().parallelism());
    return allowed <= 1
        ? 1
        : (int)
            Math.max(
                1,
                Math.min(
                    allowed,
                    Batch.MAX_ROW_BYTES
                        / Math.max(
                            1,
                            context.target().catalog().largestRow(table, plan.targetColumns()))));
  }

  /** The checksum of the part that worker number {@code turn} reads, of {@code turns} workers. */
  public static Checksum share(
      StepContext context, TablePlan plan, TableName workTable, int turn, int turns) {
    List<Supplier<RowReader>> slices =
        context.target().catalog().readBack(workTable, plan.targetColumns(), turns);
    Checksum sum = Checksum.EMPTY;
    for (int slice = turn; slice < slices.size(); slice += turns) {
      sum = sum.plus(sum(plan.targetColumns(), slices.get(slice)));
    }
    return sum;
  }

  /** Reads in the target's own session, whose locks would block any other session. */
  public static Checksum inOneSession(Target target, TableName table, List<Column> columns) {
    return target.catalog().readBack(table, columns, 1).stream()
        .map(slice -> sum(columns, slice))
        .reduce(Checksum.EMPTY, Checksum::plus);
  }

  private static Checksum sum(List<Column> columns, Supplier<RowReader> slice) {
    Digest digest = new Digest(columns);
    Batch batch = new Batch(columns.size());
    try (RowReader rows = slice.get()) {
      while (rows.read(batch)) {
        Shutdown.check();
        digest.add(batch);
      }
    }
    return digest.checksum();
  }
}
