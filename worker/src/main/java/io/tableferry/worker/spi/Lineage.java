package io.tableferry.worker.spi;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Set;

/** Finds the target tables that a source reads, so that no table is copied onto itself. */
public interface Lineage {
  /**
   * The target tables whose rows the selection reads, directly or through a view, a function, a
   * replica or the like. The names are spelled as in the target.
   */
  Set<TableName> targetTablesBehind(RowSelection rows, List<Column> columns);
}
