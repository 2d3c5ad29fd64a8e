package io.tableferry.worker.support.changetable;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.support.jdbc.read.SelectedColumn;
import java.util.List;

/**
 * Where the server keeps the changes of one table, and how to read them. LSNs are hex digits of one
 * width.
 *
 * @param kept the change table
 * @param sqlName the same, quoted
 * @param keptAfter an LSN after which it has every change
 * @param layout the columns that Debezium expects of it, in order
 * @param values one for each of the {@link CapturedTable#columns}
 */
public record ChangeTable(
    CapturedTable source,
    TableName kept,
    String sqlName,
    String capture,
    String keptAfter,
    List<String> layout,
    List<SelectedColumn> values) {
  public TableName name() {
    return source.table();
  }
}
