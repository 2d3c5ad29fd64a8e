package io.tableferry.worker.spi;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Reads the tables that a target has. It changes nothing. */
public interface TargetCatalog {

  TargetInventory inventory();

  /** Normalizes a name, so that all spellings of the same table compare as equal. */
  TableName canonical(TableName table);

  boolean exists(TableName table);

  /** The table's object ID. It survives a rename, and changes if the table is created again. */
  Optional<String> idOf(TableName table);

  Optional<LiveTable> describe(TableName table);

  /** Like {@link SourceDefinitions#schemaObjects}. Empty if the engine does not list them. */
  default List<SchemaObject> schemaObjects(List<String> schemas) {
    return List.of();
  }

  boolean hasRows(TableName table);

  long count(TableName table);

  /** An estimate of the largest row's bytes, which may be too high. It may read the table. */
  long largestRow(TableName table, List<Column> columns);

  /** Readers that together return each row of a work table once. They may run at the same time. */
  List<Supplier<RowReader>> readBack(TableName workTable, List<Column> columns, int maxSlices);

  /** Empty if the target cannot sum its rows itself. */
  default Optional<TargetSums> sums() {
    return Optional.empty();
  }
}
