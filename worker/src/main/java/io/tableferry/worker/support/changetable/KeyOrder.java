package io.tableferry.worker.support.changetable;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.cdc.CapturedTable;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Puts one table's deletes and inserts of one transaction into an order that can be applied by key.
 *
 * <p>Uniqueness is checked only at the end of a statement, so {@code SET id = id + 1} may be logged
 * as: delete 1, insert 2, delete 2, insert 3. Applied so, row 2 would be lost. An insert that
 * directly follows the delete of another key is therefore held back until the commit. A delete of
 * an equal row cancels it; any other delete of its key is of the row that was there before.
 */
final class KeyOrder {
  /** Far beyond it, loading the table again is the quicker way. */
  private static final long MAX_HELD_BYTES = Runtime.getRuntime().maxMemory() / 8;

  private static final String SAME_KEY = "the source's changes give two rows the same key";

  private final List<Integer> key;
  private final List<Integer> comparable;
  private final Output output;
  private final ListMultimap<List<ByteBuffer>, RowImage> held = LinkedListMultimap.create();
  private long heldBytes;
  private @Nullable List<ByteBuffer> justDeleted;
  private @Nullable RowImage unsentDelete;
  private @Nullable String trouble;

  interface Output {
    void row(@Nullable RowImage before, @Nullable RowImage after);
  }

  KeyOrder(CapturedTable table, Output output) {
    List<Column> columns = table.columns();
    this.key =
        table.key().stream().map(columns.stream().map(Column::name).toList()::indexOf).toList();
    // SQL Server leaves large values out of the row before an update.
    this.comparable =
        IntStream.range(0, columns.size())
            .filter(index -> !columns.get(index).type().isLarge())
            .boxed()
            .toList();
    this.output = output;
  }

  void delete(RowImage row) {
    sendDelete();
    List<ByteBuffer> its = row.pick(key);
    justDeleted = its;
    RowImage arrived =
        held.get(its).stream()
            .filter(each -> each.pick(comparable).equals(row.pick(comparable)))
            .findFirst()
            .orElse(null);
    if (arrived != null) {
      held.remove(its, arrived);
      heldBytes -= arrived.weight();
    } else {
      unsentDelete = row;
    }
  }

  void insert(RowImage row) {
    List<ByteBuffer> its = row.pick(key);
    if (justDeleted == null || justDeleted.equals(its)) {
      if (held.containsKey(its)) {
        trouble = SAME_KEY;
      }
      output.row(unsentDelete, row);
      unsentDelete = null;
    } else if (heldBytes > MAX_HELD_BYTES) {
      trouble =
          "one transaction has changed the keys of more than %d MB of rows, an eighth of the worker's heap"
              .formatted(MAX_HELD_BYTES / 1_000_000);
    } else {
      held.put(its, row);
      heldBytes += row.weight();
    }
    sendDelete();
    justDeleted = null;
  }

  /** Ends the transaction, and returns why it could not be put in order, if so. */
  Optional<String> commit() {
    sendDelete();
    held.values().forEach(row -> output.row(null, row));
    return Optional.ofNullable(held.size() > held.keySet().size() ? SAME_KEY : trouble);
  }

  private void sendDelete() {
    if (unsentDelete != null) {
      output.row(unsentDelete, null);
      unsentDelete = null;
    }
  }
}
