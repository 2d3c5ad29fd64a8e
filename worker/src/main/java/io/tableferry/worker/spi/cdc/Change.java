package io.tableferry.worker.spi.cdc;

import io.tableferry.contract.Failure;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One event of a {@link ChangeStream}. */
public sealed interface Change {
  /**
   * An insert, update or delete. Both batches have the {@link CapturedTable#columns}, and values
   * exactly as {@code Source.read} gives them. They hold one row, and are valid until the next
   * event.
   *
   * @param before has at least the key's values. It is null for an insert, and may be for an update
   *     that keeps the key. A change of key is one event with both rows, or a delete and an insert
   *     if no value is unchanged.
   * @param after null for a delete
   * @param unchanged the columns that an update has left as they were, and whose values the source
   *     does not send. They are NULL in the row.
   * @param labels those that the new row uses
   */
  record Row(
      TableName table,
      @Nullable Batch before,
      @Nullable Batch after,
      BitSet unchanged,
      List<Label> labels)
      implements Change {
    public Row(TableName table, @Nullable Batch before, @Nullable Batch after, BitSet unchanged) {
      this(table, before, after, unchanged, List.of());
    }
  }

  /**
   * An enum's value. The source can rename it with no event, so it needs {@link
   * ChangeCapture#confirm} before it is applied.
   */
  record Label(String column, String text) {}

  /**
   * This transaction has written rows of one partition of the table. That can go again with no
   * event, so it needs {@link ChangeCapture#confirm} before they are applied.
   */
  record Partition(TableName table, long id, LogPosition commit) implements Change {}

  /** All of the table's rows are gone. */
  record Truncate(TableName table) implements Change {}

  /**
   * Every transaction up to the position has come whole, and nothing of a later one. Positions
   * never fall.
   */
  record Commit(LogPosition position) implements Change {}

  /**
   * One change of this table cannot be given exactly. It comes within that change's transaction.
   * The reason is SchemaChanged if a captured column is missing from the event, or has another
   * type.
   */
  record Broken(TableName table, Failure why) implements Change {}
}
