package io.tableferry.worker.engine.files;

import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.spi.TableCreator;
import java.util.List;
import java.util.Optional;

/** Files have no keys, and a store shows a missing right only when it is used. */
final class LakeCreator implements TableCreator {
  @Override
  public List<String> missingRights(String schema) {
    return List.of();
  }

  @Override
  public Column keyColumn(ColumnMapping.Pair column, boolean mayNarrow) {
    return column.target();
  }

  @Override
  public Optional<KeyBuilder> keys() {
    return Optional.empty();
  }
}
