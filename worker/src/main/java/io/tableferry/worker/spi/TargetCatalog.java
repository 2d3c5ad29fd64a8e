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

  /** One spelling for all the names that mean this table. */
  TableName canonical(TableName table);

  boolean exists(TableName table);

  /** What tells a table from a later one of the same name. A rename keeps it. */
  Optional<String> idOf(TableName table);

  Optional<LiveTable> describe(TableName table);

  boolean hasRows(TableName table);

  long count(TableName table);

  /** About how many bytes the largest row takes, or more. It may read the table. */
  long largestRow(TableName table, List<Column> columns);

  /** Readers that together return each row of a work table once. They may run at the same time. */
  List<Supplier<RowReader>> readBack(TableName workTable, List<Column> columns, int maxSlices);
}
