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
   * An insert, update or delete. Each batch holds one row with the {@link CapturedTable#columns},
   * whose values are exactly as {@code Source.read} gives them. The batches are valid only until
   * the stream is asked for its next event.
   *
   * @param before the old row, with at least the key's values. It is null for an insert, and may be
   *     null for an update that keeps the key. An update of the key is one event with both rows; it
   *     may also be a delete and an insert, if the insert has every value.
   * @param after the new row; null for a delete
   * @param unchanged the columns that an update did not change and whose values the source did not
   *     send. They are NULL in {@code after}.
   * @param labels the enum labels that the new row uses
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
   * An enum label in a row. A label can be renamed without an event, so {@link
   * SilentChanges#confirm} must check it before the row is applied.
   */
  record Label(String column, String text) {}

  /**
   * Says that the transaction has written to one partition of the source table. A partition can be
   * dropped or detached without an event, so {@link SilentChanges#confirm} must check it before the
   * rows are applied.
   */
  record Partition(TableName table, long id, LogPosition commit) implements Change {}

  /** All of the table's rows are gone. */
  record Truncate(TableName table) implements Change {}

  /**
   * The end of a transaction. The stream has delivered all changes up to the position, and none
   * after it. Positions never decrease.
   */
  record Commit(LogPosition position) implements Change {}

  /**
   * Replaces a change that cannot be delivered exactly, in the same transaction. The reason is
   * SchemaChanged if a captured column is missing from the change, or has another type.
   */
  record Broken(TableName table, Failure why) implements Change {}
}
