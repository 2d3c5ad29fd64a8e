package io.tableferry.worker.spi;

import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePartition;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Tells which partitions of a created table Tableferry made for partitions of the source. No other
 * partition is ever dropped or renamed.
 *
 * @param creator the copy that created the table
 * @param doneEntries the IDs of that copy's {@link RunOnceLog} entries, which record added
 *     partitions
 */
public record OwnPartitions(TableCopy creator, Set<String> doneEntries) {

  public static OwnPartitions of(Target target, TableCopy creator) {
    return new OwnPartitions(creator, target.ledger().runOnceLog().done(creator.runOnceScope()));
  }

  /** The entry that records a partition which was added after the table's creation. */
  public RunOnceLog.Entry additionOf(TablePartition parent, TablePartition partition) {
    return new RunOnceLog.Entry(
        creator.runOnceScope(),
        LedgerKeys.hash(List.of("partition", parent.bound(), partition.bound())),
        "partition " + partition.name());
  }

  /** Their present names, on all levels of the target's table. */
  public Set<TableName> in(TablePartition table) {
    Set<TableName> own = new HashSet<>();
    collect(table, TablePartition.of(creator.plan()), own);
    return own;
  }

  private void collect(
      TablePartition present, Optional<TablePartition> created, Set<TableName> own) {
    for (TablePartition partition : present.partitions()) {
      Optional<TablePartition> planned = created.flatMap(it -> it.withBound(partition.bound()));
      if (planned.isPresent() || doneEntries.contains(additionOf(present, partition).id())) {
        own.add(partition.name());
      }
      collect(partition, planned, own);
    }
  }
}
