package io.tableferry.worker.engine.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Strings;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.MergeSpec;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.support.parquet.ParquetField;
import io.tableferry.worker.support.staging.StagedFiles;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import io.tableferry.worker.support.storage.Upload;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * Replaces a table's files with a copy's files. Any worker may repeat any step at any time: files
 * come only from the staging folder, which is deleted before the ledger's state changes. See
 * docs/internals/publish-protocols.md#file-publish.
 */
final class FolderPublisher {
  private static final String MARKER = "tableferry-incomplete-";
  private static final byte[] MARKER_TEXT =
      "Tableferry is publishing this table. This file is not Parquet, so that no reader takes a part of the table for the whole. If it stays, run the migration again.\n"
          .getBytes(UTF_8);

  private final FileStore store;
  private final FileLedger ledger;

  FolderPublisher(FileStore store, FileLedger ledger) {
    this.store = store;
    this.ledger = ledger;
  }

  static boolean isMarker(StoredFile file) {
    return file.name().contains("/!" + MARKER) || file.name().contains("/~" + MARKER);
  }

  /** Plans the swap, and writes its marker files beside the copy's. Does not touch the table. */
  FolderSwap prepare(
      TableCopy copy, String staging, List<StoredFile> rows, List<StoredFile> present) {
    TablePlan plan = copy.plan();
    String folder = FolderNames.of(plan.target());
    String attempt = staging + UUID.randomUUID() + "-";
    MergeSpec merging = plan.merging();
    boolean appends = merging != null && !merging.mirrorsSource();
    List<StoredFile> staged = rows;
    if (rows.isEmpty() && !appends) {
      List<ParquetField> fields = LakeTypes.fields(plan.targetColumns());
      staged =
          List.of(write(attempt + "empty.parquet", file -> StagedFiles.writeEmpty(fields, file)));
    }
    List<FolderSwap.Move> files = new ArrayList<>();
    for (StoredFile file : staged) {
      String number = Strings.padStart(String.valueOf(files.size()), 5, '0');
      String name = folder + "part-" + number + "-" + plan.nonce() + ".parquet";
      files.add(new FolderSwap.Move(file.name(), name, file.size()));
    }
    List<String> old = appends ? List.of() : present.stream().map(StoredFile::name).toList();
    if (old.isEmpty() && files.size() <= 1) {
      return new FolderSwap(staging, files, List.of(), old, null);
    }
    if (store.folderRenamer().filter(renamer -> renamer.canRenameFolderTo(folder)).isPresent()) {
      return new FolderSwap(staging, files, List.of(), old, attempt + "table/");
    }
    // One marker sorts first and one last, so a listing that overlaps the swap sees at least one.
    List<FolderSwap.Move> markers = new ArrayList<>();
    for (String sign : List.of("!", "~")) {
      StoredFile marker = write(attempt + sign + "marker", upload -> upload.write(MARKER_TEXT));
      String name = folder + sign + MARKER + plan.nonce() + ".parquet";
      markers.add(new FolderSwap.Move(marker.name(), name, marker.size()));
    }
    return new FolderSwap(staging, files, markers, old, null);
  }

  private StoredFile write(String name, Consumer<Upload> content) {
    Upload upload = store.upload(name);
    content.accept(upload);
    upload.commit();
    return store.find(name).orElseThrow(Ledger::lostRace);
  }

  /**
   * Completes a Verified copy's swap from whatever step it has reached, and records the outcome.
   */
  void rollForward(TableCopy copy, FolderSwap swap) {
    swap.markers().forEach(this::move);
    if (!moveFiles(copy, swap)) {
      abandon(copy, swap);
      return;
    }
    swap.old().forEach(store::delete);
    removeMarkers(swap);
    store.deleteAll(swap.staging());
    try {
      ledger.move(copy, TableCopy.State.Verified, TableCopy.State.Published, copy.proof());
    } catch (MigrationException e) {
      if (ledger.reload(copy).state() != TableCopy.State.Published) {
        throw e;
      }
    }
  }

  private boolean moveFiles(TableCopy copy, FolderSwap swap) {
    String gatherIn = swap.gatherIn();
    if (gatherIn == null) {
      return swap.files().stream().allMatch(this::move);
    }
    String folder = FolderNames.of(copy.plan().target());
    if (swap.files().stream()
        .allMatch(
            file ->
                store.moveIfAbsent(file.from(), gatherIn + file.to().substring(folder.length())))) {
      store.folderRenamer().orElseThrow().renameFolder(gatherIn, folder);
    }
    return swap.files().stream().allMatch(this::isInPlace);
  }

  /**
   * Deletes the staged markers first, so that a late worker cannot move one into the table again.
   */
  private void removeMarkers(FolderSwap swap) {
    swap.markers().forEach(marker -> store.delete(marker.from()));
    swap.markers().forEach(marker -> store.delete(marker.to()));
  }

  /** Gives up a swap whose file is missing: another worker has finished, or someone deleted it. */
  private void abandon(TableCopy copy, FolderSwap swap) {
    boolean oldFilesIntact = swap.old().stream().allMatch(this::exists);
    String message =
        oldFilesIntact
            ? "its publish could not be finished, since staged files were deleted or other files appeared in its folder. The table is as it was. Retry to copy it again."
            : "its publish could not be finished, since staged files were deleted or other files appeared in its folder. Some old files are gone, so readers are kept out. Retry in mode Replace.";
    ledger.abandon(copy, new Failure(Reason.TargetChanged, message));
    if (ledger.reload(copy).state() == TableCopy.State.Abandoned) {
      undo(swap);
    }
  }

  /** Removes the files that an abandoned copy's swap has moved in. Safe to call again. */
  void undo(FolderSwap swap) {
    store.deleteAll(swap.staging());
    swap.files().forEach(file -> store.delete(file.to()));
    if (swap.old().stream().allMatch(this::exists)) {
      removeMarkers(swap);
    }
  }

  private boolean move(FolderSwap.Move file) {
    return store.moveIfAbsent(file.from(), file.to());
  }

  private boolean isInPlace(FolderSwap.Move file) {
    return store.find(file.to()).filter(found -> found.size() == file.size()).isPresent();
  }

  private boolean exists(String name) {
    return store.find(name).isPresent();
  }
}
