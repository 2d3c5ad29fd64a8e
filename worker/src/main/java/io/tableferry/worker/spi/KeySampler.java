package io.tableferry.worker.spi;

import io.tableferry.worker.model.KeySample;
import io.tableferry.worker.model.Partitions;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Optional;

/** Finds the key values at which a table is split into partitions. */
public interface KeySampler {
  /** Whether a column can be part of the key that is given to {@link #sample}. */
  boolean canOrder(Column column);

  /** Reads the keys of a sample of rows, enough for this many partitions, in sorted order. */
  KeySample sample(RowSelection rows, List<Column> key, SizeEstimate size, int partitions);

  /** A column's MIN and MAX. Empty if it has no values, or they have no SQL literal. */
  Optional<Partitions.Bounds> span(RowSelection rows, Column column);
}
