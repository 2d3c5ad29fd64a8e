package io.tableferry.worker.support.changetable;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.cdc.CapturedTable;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reorders the deletes and inserts that one transaction made in one table, so that they can be
 * applied by key.
 *
 * <p>The server checks uniqueness only at the end of a statement, so it may log {@code SET id = id
 * + 1} as: delete 1, insert 2, delete 2, insert 3. Applied in that order, row 2 would be lost. So
 * an insert that directly follows the delete of another key is delayed until the commit. A later
 * delete of an equal row cancels the delayed insert. Any other delete of that key is for the row
 * that had the key before.
 */
final class KeyOrder {
  /** The memory for delayed inserts. Beyond it, reloading the table is faster than using disk. */
  private static final long MAX_HELD_BYTES = Runtime.getRuntime().maxMemory() / 8;

  private static final String SAME_KEY =
      "the source's changes give two rows the same key. Reload the table.";

  private final List<Integer> key;
  private final List<Integer> comparable;
  private final Output output;
  private final ListMultimap<List<RowImage.Value>, RowImage> held = LinkedListMultimap.create();
  private long heldBytes;
  private @Nullable List<RowImage.Value> justDeleted;
  private @Nullable RowImage unsentDelete;
  private @Nullable String problem;

  /** Receives an insert (no old row), a delete (no new row) or an update. */
  interface Output {
    void row(@Nullable RowImage before, @Nullable RowImage after);
  }

  KeyOrder(CapturedTable table, Output output) {
    List<Column> columns = table.columns();
    this.key = ChangeTable.keyColumns(table);
    // Large columns are not compared: SQL Server leaves them out of the old row of an update.
    this.comparable =
        IntStream.range(0, columns.size())
            .filter(index -> !columns.get(index).type().isLarge())
            .boxed()
            .toList();
    this.output = output;
  }

  void delete(RowImage row) {
    sendDelete();
    List<RowImage.Value> rowKey = row.valuesOf(key);
    justDeleted = rowKey;
    RowImage heldInsert =
        held.get(rowKey).stream()
            .filter(each -> each.valuesOf(comparable).equals(row.valuesOf(comparable)))
            .findFirst()
            .orElse(null);
    if (heldInsert != null) {
      held.remove(rowKey, heldInsert);
      heldBytes -= heldInsert.heapBytes();
    } else {
      unsentDelete = row;
    }
  }

  void insert(RowImage row) {
    List<RowImage.Value> rowKey = row.valuesOf(key);
    if (justDeleted == null || justDeleted.equals(rowKey)) {
      if (held.containsKey(rowKey)) {
        problem = SAME_KEY;
      }
      output.row(unsentDelete, row);
      unsentDelete = null;
    } else if (heldBytes > MAX_HELD_BYTES) {
      problem =
          "one transaction changed the keys of more than %d MB of rows, which is an eighth of the worker's heap. Reload the table."
              .formatted(MAX_HELD_BYTES / 1_000_000);
    } else {
      held.put(rowKey, row);
      heldBytes += row.heapBytes();
    }
    sendDelete();
    justDeleted = null;
  }

  /** Ends the transaction, and returns a message if its changes could not be put in order. */
  Optional<String> commit() {
    sendDelete();
    held.values().forEach(row -> output.row(null, row));
    return Optional.ofNullable(held.size() > held.keySet().size() ? SAME_KEY : problem);
  }

  private void sendDelete() {
    if (unsentDelete != null) {
      output.row(unsentDelete, null);
      unsentDelete = null;
    }
  }
}
