package io.tableferry.worker.support.staging;

import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.PartitionStore;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Stores partitions as Parquet files. {@link StagedFiles} records which files are valid. */
public abstract class StagedFileStore implements PartitionStore {
  protected final TableCopy copy;
  private final Ledger ledger;

  protected StagedFileStore(Ledger ledger, TableCopy copy) {
    this.ledger = ledger;
    this.copy = copy;
  }

  protected abstract StagedFiles files();

  /** Writes a partition's files with {@link StagedFiles#stage}. */
  protected abstract Receipt stage(int partition, RowReader rows, Supplier<Receipt> receipt);

  /** Whether files may still be added while the copy is in this state. */
  protected abstract boolean acceptsFiles(TableCopy current);

  @Override
  public boolean intact() {
    return files().intact();
  }

  @Override
  public Map<Integer, Receipt> receipts() {
    return files().receipts();
  }

  @Override
  public Optional<Receipt> receipt(int partition) {
    return files().receipt(partition);
  }

  @Override
  public Receipt load(int partition, RowReader rows, Supplier<Receipt> receipt) {
    requireOpen();
    try {
      return stage(partition, rows, receipt);
    } finally {
      // Check again: even a failed upload may have left a file after the folder was deleted.
      requireOpen();
    }
  }

  /**
   * Throws unless the copy still accepts files. If the copy is finished, deletes its files first.
   */
  public final void requireOpen() {
    TableCopy current = ledger.reload(copy);
    if (!acceptsFiles(current)) {
      if (!current.unfinished()) {
        files().delete();
      }
      throw Ledger.lostRace();
    }
  }
}
