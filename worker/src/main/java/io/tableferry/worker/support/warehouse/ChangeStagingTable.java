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
  /**
   * Of the column at a place in the changes' rows. Fabric needs it to be that of its {@link
   * LandingColumn}.
   */
  static String name(int place) {
    return "c" + (place + 1);
  }

  List<Column> columns() {
    return IntStream.range(0, sent.size())
        .mapToObj(place -> sent.get(place).renamed(name(place)))
        .toList();
  }

  /** Takes the rows first, if they cannot be loaded as they are. */
  TableName landing() {
    return new TableName(table.schema(), table.name() + "_landing");
  }

  boolean hasRows() {
    return changes.count() > 0;
  }
}
