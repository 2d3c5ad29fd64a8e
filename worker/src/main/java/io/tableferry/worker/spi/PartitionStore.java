package io.tableferry.worker.spi;

import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.RowReader;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Holds the loaded partitions of one copy, hidden from readers until the publish. Each finished
 * partition has a receipt, which records its row count and checksum.
 */
public interface PartitionStore {

  /** Creates what is needed to store partitions, such as the work table. It is safe to repeat. */
  void prepare();

  /** Whether the rows of all partitions that have a receipt still exist. */
  boolean intact();

  /** The receipts of the finished partitions, by partition number. */
  Map<Integer, Receipt> receipts();

  Optional<Receipt> receipt(int partition);

  /**
   * Stores a partition's rows and its receipt, both or neither. If another worker has finished the
   * partition first, that worker's rows are kept instead.
   *
   * @param receipt call it only after the last row has been read
   * @return the receipt of the rows that were kept
   */
  Receipt load(int partition, RowReader rows, Supplier<Receipt> receipt);

  /** The table into which partitions are loaded. Empty if they are staged as files. */
  default Optional<TableName> loadedTable() {
    return Optional.empty();
  }

  /** Lists what {@link #discard} would remove, for example "table s.t". */
  List<String> leftovers();

  /** Removes the work tables and staged files of a finished copy. It is safe to repeat. */
  void discard();
}
