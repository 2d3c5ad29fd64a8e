package io.tableferry.worker.engine.fabric;

import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.TableCreator;
import io.tableferry.worker.support.tsql.KeyColumns;

/**
 * Chooses the key columns' collation in a new Fabric table. The table gets no keys, since Fabric
 * enforces none. Permissions are not checked, since most come from workspace roles.
 */
record FabricCreator(boolean warehouseIgnoresCase) implements TableCreator {
  /** Uses a binary collation where needed, so that keys that differ in the source stay distinct. */
  @Override
  public Column keyColumn(ColumnMapping.Pair column, boolean mayNarrow) {
    boolean sourceIgnoresCase = KeyColumns.ignoresCase(column.source()).orElse(false);
    return warehouseIgnoresCase && !sourceIgnoresCase
        ? FabricTypes.collated(column.target(), FabricTypes.EXACT)
        : column.target();
  }
}
