package io.tableferry.worker.spi;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Set;

/** Finds the target tables that a source reads, so that no table is copied onto itself. */
public interface Lineage {
  /**
   * The target tables that the source reads for these rows, directly or through a view, a function
   * or a replica. The names are spelled as in the target.
   */
  Set<TableName> targetTablesBehind(RowSelection rows, List<Column> columns);
}
