package io.tableferry.worker.spi.cdc;

import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import java.util.List;
import java.util.function.Supplier;

/**
 * What a batch of source transactions has done to one table, with each key at most once.
 *
 * <p>The rows have the target's {@code columns}, then one of text that says what to do, and then,
 * if any row keeps values, the key's columns again:
 *
 * <ul>
 *   <li>{@link #DELETE}: the key is gone. The other columns are NULL.
 *   <li>{@link #WRITE}: the key has this row, whether or not it had one.
 *   <li>{@link #KEEP}, followed by a 0 or 1 for each column: the same, but columns with a 1 are
 *       NULL here, and get the value that the live table has, before this batch, in the row whose
 *       key is in the last columns. If there is no such row, the batch fails with TargetChanged.
 * </ul>
 *
 * @param copy the published copy that is followed
 * @param key places among the columns
 * @param truncated whether all rows go first. No row keeps values then.
 * @param count about how many rows there are; 0 only if there are none
 * @param rows converted for the target already. Each call reads them all anew.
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
