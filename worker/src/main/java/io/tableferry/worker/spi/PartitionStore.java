package io.tableferry.worker.spi;

import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.RowReader;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Holds a copy's loaded partitions and their receipts, out of readers' sight, until the publish.
 */
public interface PartitionStore {

  /** Makes a copy ready for its partitions. It may be called again. */
  void prepare(TableCopy copy);

  /** Whether the rows of a copy's receipts are still there. */
  boolean holdsRowsOf(TableCopy copy);

  /** The receipts of a copy's finished partitions. */
  Map<Integer, Receipt> receipts(TableCopy copy);

  Optional<Receipt> receipt(TableCopy copy, int partition);

  /**
   * Stores a partition's rows and its receipt, both or neither. If another worker got there first,
   * its rows stand.
   *
   * @param receipt to be asked once the rows are read to their end
   * @return the receipt that stands
   */
  Receipt load(TableCopy copy, int partition, RowReader rows, Supplier<Receipt> receipt);

  /**
   * The table that has a copy's rows once its partitions are loaded; empty if only {@link
   * Publisher#verify} gathers them.
   */
  default Optional<TableName> loadedTable(TableCopy copy) {
    return Optional.empty();
  }

  /**
   * What {@link #discard} would remove now, each in a few words, such as "table s.t". It changes
   * nothing.
   */
  List<String> leftovers(TableCopy copy);

  /** Removes what is left of a finished copy's work. It may be called again. */
  void discard(TableCopy copy);
}
