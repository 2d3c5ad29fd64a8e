package io.tableferry.worker.engine.files;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.Publisher;
import io.tableferry.worker.support.staging.StagedFiles;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.util.List;

/**
 * Publishes a copy's files. The ledger records all steps before any file moves, so {@link
 * FolderPublisher} can always complete an interrupted publish.
 */
final class LakePublisher implements Publisher {
  private final LakeTarget target;
  private final FileLedger ledger;
  private final FolderPublisher folders;

  LakePublisher(LakeTarget target, FileStore store, FileLedger ledger) {
    this.target = target;
    this.ledger = ledger;
    this.folders = new FolderPublisher(store, ledger);
  }

  @Override
  public Attempt attempt(TableCopy copy, LiveTableCheck check) {
    return new Attempt() {
      @Override
      public TableName gather() {
        check.recheckLiveTable();
        return target.partitions(copy).loadedTable().orElseThrow();
      }

      @Override
      public VerificationResult prepare(VerificationResult verified) {
        return verified;
      }

      @Override
      public MigrationException failed(MigrationException e) {
        // Abandon the copy, or a retry would resume with the damaged file.
        if (e.reason() == Reason.UnreadableFile
            && e.failure().message().startsWith(target.partitions(copy).files().folder())) {
          ledger.abandon(
              copy,
              new Failure(
                  Reason.VerificationFailed,
                  "a staged file is damaged, so it was not published. Retry to copy it again."));
        }
        // If the copy is Verified, another worker's publish may have moved the files away.
        return ledger.reload(copy).state() == TableCopy.State.Verified ? Ledger.lostRace() : e;
      }
    };
  }

  /** No store can change two folders atomically, so tables are published one after another. */
  @Override
  public void publish(List<Verified> tables) {
    for (Verified table : tables) {
      TableCopy verified = table.copy().verified(table.proof());
      folders.rollForward(verified, commit(verified, table.check()));
      if (ledger.reload(verified).state() != TableCopy.State.Published) {
        throw Ledger.lostRace();
      }
    }
  }

  private FolderSwap commit(TableCopy verified, LiveTableCheck check) {
    try {
      // List before the check, so that the publish deletes only files which the check has seen.
      List<StoredFile> present = target.filesOf(verified.plan().target());
      check.recheckLiveTable();
      StagedFiles staged = target.partitions(verified).files();
      List<StoredFile> rows = staged.claimedFiles();
      // Count the receipts after listing the files. No receipt can be added any more, so if all are
      // still here, the listing was complete.
      if (staged.receipts().size() != verified.plan().partitions().count()) {
        throw Ledger.lostRace();
      }
      FolderSwap swap = folders.prepare(verified, staged.folder(), rows, present);
      ledger.commit(verified, swap);
      return swap;
    } catch (MigrationException e) {
      target.partitions(verified).requireOpen();
      throw e.about(verified.plan().target());
    }
  }

  @Override
  public void recover(TableCopy copy) {
    folders.rollForward(copy, ledger.swapOf(copy).orElseThrow());
  }
}
