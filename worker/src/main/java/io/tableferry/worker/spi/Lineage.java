package io.tableferry.worker.spi;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Set;

/** Traces a source's rows back to the tables of one target. */
public interface Lineage {
  /**
   * The target's tables that have rows which the selection reads: directly, or through a view, a
   * function, a replica or the like. The names are as the target spells them.
   */
  Set<TableName> targetTablesBehind(RowSelection rows, List<Column> columns);
}
