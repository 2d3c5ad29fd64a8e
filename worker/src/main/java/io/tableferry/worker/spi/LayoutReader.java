package io.tableferry.worker.spi;

import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.PartitionScheme;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePartition;
import java.util.List;
import java.util.Optional;

/**
 * Reads how a table is partitioned, and what it inherits from. Planning asks only about a table
 * whose definition lists partitioning or inheritance.
 */
public interface LayoutReader {
  LayoutReader NONE = new LayoutReader() {};

  /** The table and its partitions. Keys and bounds are the catalog's text: never run them. */
  default Optional<TablePartition> tree(TableName table) {
    return Optional.empty();
  }

  /** Empty also if the column is computed, or the boundary values cannot be read exactly. */
  default Optional<PartitionScheme> scheme(TableName table) {
    return Optional.empty();
  }

  /** What single partitions have, and the table as a whole has not. */
  default List<Omission> ofSinglePartitions(TableName table) {
    return List.of();
  }

  /** The tables from which this one inherits directly, in the order of its definition. */
  default List<TableName> parents(TableName table) {
    return List.of();
  }
}
