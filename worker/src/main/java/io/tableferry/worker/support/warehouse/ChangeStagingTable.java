package io.tableferry.worker.support.warehouse;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.cdc.TableChanges;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The table that holds one table's changes for one batch.
 *
 * @param copied the live table's columns, in the order of the changes
 * @param sent the columns of the changes' rows, with the live table's types
 */
record ChangeStagingTable(
    TableChanges changes, TableName table, List<Column> copied, List<Column> sent) {
  /** The column's name at this position. Fabric needs the same name in the files and the table. */
  static String name(int position) {
    return "c" + (position + 1);
  }

  List<Column> columns() {
    return IntStream.range(0, sent.size())
        .mapToObj(position -> sent.get(position).renamed(name(position)))
        .toList();
  }

  /** The table that receives the rows first, if their types must be converted after loading. */
  TableName landing() {
    return new TableName(table.schema(), table.name() + "_landing");
  }

  boolean hasRows() {
    return changes.count() > 0;
  }
}
