package io.tableferry.worker.spi;

import io.tableferry.worker.model.KeySample;
import io.tableferry.worker.model.Partitions;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Optional;

/** Finds the values at which to cut a table into ranges of a key. */
public interface KeySampler {
  /** Whether a column can be part of a key to {@link #sample}. */
  boolean canOrder(Column column);

  /** Enough of the rows' keys to cut so many partitions. Only those are sorted. */
  KeySample sample(RowSelection rows, List<Column> key, SizeEstimate size, int partitions);

  /**
   * The least and greatest value of a column; empty if there are none, or they cannot be written as
   * literals.
   */
  Optional<Partitions.Bounds> span(RowSelection rows, Column column);
}
