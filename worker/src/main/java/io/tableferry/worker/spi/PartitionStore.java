package io.tableferry.worker.spi;

import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.RowReader;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** One copy's loaded partitions and their receipts. Readers see none of them until the publish. */
public interface PartitionStore {

  /** Makes the store ready for partitions. It may be called again. */
  void prepare();

  /** Whether the rows of all receipts are still there. */
  boolean intact();

  /** The receipts of the finished partitions, by partition number. */
  Map<Integer, Receipt> receipts();

  Optional<Receipt> receipt(int partition);

  /**
   * Stores a partition's rows and its receipt, both or neither. If another worker has finished the
   * partition first, that worker's rows count.
   *
   * @param receipt to be called once the rows are read to their end
   * @return the receipt of the rows that count
   */
  Receipt load(int partition, RowReader rows, Supplier<Receipt> receipt);

  /**
   * The table that has the copy's rows once its partitions are loaded. Empty if they are in no one
   * table before {@link Publisher.Attempt#gather}.
   */
  default Optional<TableName> loadedTable() {
    return Optional.empty();
  }

  /** What {@link #discard} would remove now, each in a few words, such as "table s.t". */
  List<String> leftovers();

  /** Removes what a finished copy and its publish attempts have left. It may be called again. */
  void discard();
}
