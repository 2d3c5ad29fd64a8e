package io.tableferry.worker.spi;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Optional;

/** What planning needs to know to split a table into partitions of similar size. */
public interface SourceStatistics {

  /** Estimates the size from statistics or a sample. Without either, it counts the rows. */
  SizeEstimate estimate(RowSelection rows, List<Column> columns);

  /** How the table or view is stored. {@code shape} is without the spec's expressions. */
  StorageLayout layout(SourceRelation relation, SourceTable shape);

  /** Present if the source can read a range of a column's values. */
  default Optional<KeySampler> keySampler() {
    return Optional.empty();
  }

  /** False if a partition's range is invalid, since the table was rewritten or repartitioned. */
  default boolean hasStorageOf(RowSelection rows) {
    return true;
  }
}
