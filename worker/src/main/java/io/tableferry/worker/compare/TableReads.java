package io.tableferry.worker.compare;

import io.tableferry.contract.Demand;
import io.tableferry.worker.compare.LiveComparison.Figures;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.runtime.Parallel;
import io.tableferry.worker.runtime.ReadBack;
import io.tableferry.worker.runtime.SourceRows;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepRunner;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Reads the two sides of one table. Each read returns the action that keeps its result. That runs
 * only after the read has succeeded, so a retry keeps nothing twice.
 *
 * @param readers how many reads may run at once, of which the target's is one
 * @param targetSlices how many slices of the target may be read at once
 */
record TableReads(StepRunner attempts, TablePlan plan, int readers, int targetSlices) {

  /** Reads target and source in parallel. Returns the figures of the source. */
  Figures both(
      Function<StepContext, Runnable> target, BiFunction<StepContext, RowReader, Runnable> source) {
    List<Supplier<Figures>> reads = new ArrayList<>();
    reads.add(
        () -> {
          attempts.run(target).run();
          return Figures.NONE;
        });
    for (int partition = 0; partition < plan.partitions().count(); partition++) {
      int number = partition;
      reads.add(
          () -> {
            var part = attempts.run(context -> partition(context, number, source));
            part.getKey().run();
            return part.getValue();
          });
    }
    return Parallel.all(readers, reads).stream().reduce(Figures.NONE, Figures::plus);
  }

  int targetThreads(StepContext context) {
    int most = Math.min(targetSlices, Demand.MAX_READ_BACK_THREADS);
    return ReadBack.threads(context, plan, plan.target(), most);
  }

  /** Reads all of the target's rows, in parallel slices. */
  Runnable targetRows(StepContext context, Function<RowReader, Runnable> read) {
    int threads = targetThreads(context);
    List<Supplier<Runnable>> reads = new ArrayList<>();
    for (var slice :
        context.target().catalog().readBack(plan.target(), plan.targetColumns(), threads)) {
      reads.add(
          () -> {
            try (RowReader rows = slice.get()) {
              return read.apply(rows);
            }
          });
    }
    List<Runnable> results = Parallel.all(threads, reads);
    return () -> results.forEach(Runnable::run);
  }

  private Map.Entry<Runnable, Figures> partition(
      StepContext context, int partition, BiFunction<StepContext, RowReader, Runnable> read) {
    try (SourceRows rows = SourceRows.read(context, plan, plan.reading().partition(partition))) {
      Runnable result = read.apply(context, rows);
      Receipt receipt = rows.receipt();
      return Map.entry(result, new Figures(receipt.checksum(), receipt.losses(), null));
    }
  }
}
