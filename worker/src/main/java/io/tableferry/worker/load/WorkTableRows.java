package io.tableferry.worker.load;

import io.tableferry.api.Verify;
import io.tableferry.worker.model.PartialChecksum;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.runtime.ReadBack;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.TargetSum;
import io.tableferry.worker.spi.Target;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * What a copy's work table holds.
 *
 * @param loaded its checksum, or only its count under verify: Count
 * @param match whether that agrees with the receipts
 */
record WorkTableRows(Checksum loaded, boolean match, boolean summedInTarget) {

  /**
   * Uses the target's own sum or the verify step's {@code shares}, if they match the receipts.
   * Otherwise this reads the whole table back, and that read decides.
   */
  static WorkTableRows of(
      StepContext context,
      TableCopy copy,
      TableName workTable,
      Collection<Receipt> receipts,
      List<PartialChecksum> shares) {
    Target target = context.target();
    TablePlan plan = copy.plan();
    Checksum read = receipts.stream().map(Receipt::checksum).reduce(Checksum.EMPTY, Checksum::plus);
    if (plan.verify() == Verify.Count) {
      long count = target.catalog().count(workTable);
      return new WorkTableRows(Checksum.counted(count), count == read.rows(), false);
    }
    Predicate<Checksum> sharesProve =
        expected ->
            !shares.isEmpty()
                && target.partitions(copy).loadedTable().equals(Optional.of(workTable))
                && shares.stream()
                    .map(PartialChecksum::readBack)
                    .reduce(Checksum.EMPTY, Checksum::plus)
                    .equals(expected)
                && target.catalog().count(workTable) == expected.rows();
    boolean summed =
        TargetSum.expected(receipts)
            .filter(sharesProve.or(sum -> TargetSum.proves(context, plan, workTable, receipts)))
            .isPresent();
    Checksum loaded =
        summed || sharesProve.test(read)
            ? read
            : ReadBack.whole(context, plan, workTable, read.rows());
    return new WorkTableRows(loaded, loaded.equals(read), summed);
  }
}
