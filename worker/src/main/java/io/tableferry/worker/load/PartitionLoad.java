package io.tableferry.worker.load;

import io.tableferry.api.Consistency;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.FileList;
import io.tableferry.worker.model.ReadPoint;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.runtime.SourceRows;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.TargetSum;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.SourceTable;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Moves one partition from the source into the target, with a receipt that says how it was read.
 */
final class PartitionLoad {
  private PartitionLoad() {}

  /** Copies the partition. {@code snapshot} is the source session's open snapshot, if any. */
  static Receipt run(
      StepContext context,
      TableCopy copy,
      SourceTable shape,
      int partition,
      Snapshots.@Nullable Open snapshot,
      LongConsumer progress) {
    TablePlan plan = copy.plan();
    Source source = context.source();
    Consistency consistency = context.consistencyOf(plan);
    NewLabels.add(context, plan);
    PartitionClock clock = PartitionClock.start();
    ReadPoint moment =
        snapshot == null
            ? new ReadPoint(consistency, null, source.snapshots().now(), null)
            : new ReadPoint(
                consistency,
                snapshot.id(),
                snapshot.takenAt(),
                partition == 0
                        && consistency == Consistency.Snapshot
                        && (snapshot.shared() || plan.partitions().count() == 1)
                    ? Long.valueOf(source.count(plan.reading().allRows()))
                    : null);
    FileList files = plan.reading().relation().files();
    if (files != null && !source.fileTables().orElseThrow().canRead(files)) {
      // Only the target can read these files, so the receipt holds just the row count of their
      // footers.
      Receipt counted =
          Receipt.exact(Checksum.counted(source.count(plan.reading().partition(partition))));
      return context
          .target()
          .partitions(copy)
          .load(partition, new NoRows(), () -> counted.at(moment));
    }
    RowReader reader =
        source.read(plan.reading().partition(partition), plan.mapping().sourceColumns());
    SourceRows rows = new SourceRows(context, plan, clock.reading(reader), progress);
    try (rows) {
      TargetSum.hashForCopy(context, plan).ifPresent(rows::alsoSum);
      return context
          .target()
          .partitions(copy)
          .load(
              partition,
              clock.loading(rows),
              () -> {
                if (snapshot != null) {
                  requireOpen(snapshot);
                }
                return rows.receipt().at(moment).timed(clock.timing());
              });
    } finally {
      rows.refusedRow().ifPresent(row -> RowKeys.show(context, plan, RowKeys.of(plan, shape), row));
    }
  }

  static void requireOpen(Snapshots.Open snapshot) {
    if (!snapshot.stands()) {
      throw new MigrationException(
          Reason.ConnectionFailed, "the source's snapshot ended while it was being read.");
    }
  }

  private static final class NoRows implements RowReader {
    @Override
    public boolean read(Batch batch) {
      batch.clear();
      return false;
    }

    @Override
    public void close() {}
  }
}
