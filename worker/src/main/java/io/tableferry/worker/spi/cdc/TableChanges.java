package io.tableferry.worker.spi.cdc;

import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import java.util.List;
import java.util.function.Supplier;

/**
 * The net effect of a batch of source transactions on one table. Each key occurs at most once.
 *
 * <p>A row has the target's {@code columns}, then a text column with the operation, and then, if
 * {@code keeps} is true, the key columns again. The operations are:
 *
 * <ul>
 *   <li>{@link #DELETE}: delete the row with this key. The other columns are NULL.
 *   <li>{@link #WRITE}: insert this row, or replace the row that has its key.
 *   <li>{@link #KEEP}, followed by a 0 or 1 for each column: like WRITE, but the source did not
 *       send the columns marked 1, which are NULL here. Take their values from the live table as it
 *       was before this batch, from the row whose key is in the last columns. If there is no such
 *       row, the batch fails with TargetChanged.
 * </ul>
 *
 * @param copy the published load of the table, to which the changes are applied
 * @param key the indexes of the key columns in {@code columns}
 * @param truncated whether to delete all of the table's rows first. No row is then a KEEP.
 * @param keeps whether any row is a KEEP
 * @param count the approximate number of rows; 0 only if there are none
 * @param rows opens a reader of all rows, which are already converted to the target's types. It may
 *     be called more than once.
 */
public record TableChanges(
    TableCopy copy,
    List<Column> columns,
    List<Integer> key,
    boolean truncated,
    boolean keeps,
    long count,
    Supplier<RowReader> rows) {
  public static final String DELETE = "D";
  public static final String WRITE = "W";
  public static final String KEEP = "K";

  public TableName table() {
    return copy.plan().target();
  }

  /** How many columns the rows have. */
  public int width() {
    return columns.size() + 1 + (keeps ? key.size() : 0);
  }
}
