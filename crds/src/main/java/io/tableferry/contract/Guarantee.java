package io.tableferry.contract;

/** Which state of the source a published table is known to show. The strongest comes first. */
public enum Guarantee {
  /** The rows come from one snapshot of the source. */
  Snapshot,
  /** A second read, started after the first had ended, found the same rows or file versions. */
  Unchanged,
  /** The user declared that nothing writes to the source, and the row counts matched. */
  Frozen,
  /** The partitions were read at different times, each by one query. */
  PerPartition
}
