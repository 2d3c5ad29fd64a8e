package io.tableferry.worker.engine.fabric;

import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.spi.TableCreator;
import io.tableferry.worker.support.tsql.KeyColumns;
import java.util.List;
import java.util.Optional;

/** What a warehouse's new tables get. */
record FabricCreator(boolean warehouseIgnoresCase) implements TableCreator {
  /** Rights come mostly from workspace roles, so a missing one shows only when it is used. */
  @Override
  public List<String> missingRights(String schema) {
    return List.of();
  }

  /** Joins and groups must not take different keys for one. */
  @Override
  public Column keyColumn(ColumnMapping.Pair column, boolean mayNarrow) {
    boolean sourceIgnoresCase =
        KeyColumns.collation(column.source()).filter(name -> name.contains("_CI_")).isPresent();
    return warehouseIgnoresCase && !sourceIgnoresCase
        ? FabricTypes.collated(column.target(), FabricTypes.EXACT)
        : column.target();
  }

  /** A warehouse enforces none. */
  @Override
  public Optional<KeyBuilder> keys() {
    return Optional.empty();
  }
}
