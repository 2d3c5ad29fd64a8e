package io.tableferry.worker.engine.files;

import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.support.staging.StagedFileStore;
import io.tableferry.worker.support.staging.StagedFiles;
import io.tableferry.worker.support.storage.FileStore;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Stores partitions as files in the ledger's folder, until the publish moves them to the table's.
 */
final class LakeFileStore extends StagedFileStore {
  private final FileStore store;
  private final FileLedger ledger;
  private final String ledgerSchema;

  LakeFileStore(FileStore store, FileLedger ledger, String ledgerSchema, TableCopy copy) {
    super(ledger, copy);
    this.store = store;
    this.ledger = ledger;
    this.ledgerSchema = ledgerSchema;
  }

  @Override
  protected StagedFiles files() {
    return ledger.stagedFiles(copy.plan().nonce());
  }

  /** A Verified copy accepts no files, since the publish is already moving its files away. */
  @Override
  protected boolean acceptsFiles(TableCopy current) {
    return current.state() == TableCopy.State.Copying;
  }

  /** There is nothing to prepare: a folder is created with its first file. */
  @Override
  public void prepare() {}

  @Override
  protected Receipt stage(int partition, RowReader rows, Supplier<Receipt> receipt) {
    return files().stage(partition, LakeTypes.fields(copy.plan().targetColumns()), rows, receipt);
  }

  /** A name under which {@link LakeTarget} reads the finished partitions' files as one table. */
  @Override
  public Optional<TableName> loadedTable() {
    return Optional.of(
        new TableName(ledgerSchema, TableCopy.WORK_TABLE_PREFIX + copy.plan().nonce()));
  }

  @Override
  public List<String> leftovers() {
    String folder = files().folder();
    int files = store.list(folder).size();
    return files == 0
        ? List.of()
        : List.of(files + (files == 1 ? " file in " : " files in ") + store.url(folder));
  }

  @Override
  public void discard() {
    TableCopy current = ledger.reload(copy);
    if (current.unfinished()) {
      throw Ledger.lostRace();
    }
    files().delete();
    if (current.state() == TableCopy.State.Abandoned) {
      ledger.swapOf(copy).ifPresent(new FolderPublisher(store, ledger)::undo);
    }
  }
}
