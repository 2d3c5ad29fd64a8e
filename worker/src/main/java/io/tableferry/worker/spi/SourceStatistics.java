package io.tableferry.worker.spi;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Optional;

/** What planning asks a source in order to cut a table into even partitions. */
public interface SourceStatistics {

  /** From statistics or a sample; by a count where there is neither. */
  SizeEstimate estimate(RowSelection rows, List<Column> columns);

  /** The shape is without computed columns. */
  StorageLayout layout(SourceRelation relation, SourceTable shape);

  /** Present if the source can read a range of a column's values. */
  default Optional<KeySampler> keySampler() {
    return Optional.empty();
  }

  /**
   * False if the selection's range names storage that has since been rewritten or partitioned anew.
   */
  default boolean hasStorageOf(RowSelection rows) {
    return true;
  }
}
