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
import io.tableferry.worker.support.staging.StagedFiles;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import io.tableferry.worker.support.storage.Upload;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Puts a copy's files in the place of a table's. Each step may be repeated, by any number of
 * workers and however late: a file can only come from the staging folder, and is gone from there
 * before the ledger moves on. See docs/internals/publish-protocols.md#file-publish.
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

  /** Stages what else the swap needs, under names of this attempt. The table is not touched. */
  FolderSwap prepare(
      TableCopy copy, String staging, List<StoredFile> rows, List<StoredFile> present) {
    TablePlan plan = copy.plan();
    String folder = FolderNames.of(plan.target());
    String attempt = staging + UUID.randomUUID() + "-";
    MergeSpec merging = plan.merging();
    boolean appends = merging != null && !merging.mirrorsSource();
    List<StoredFile> staged =
        rows.isEmpty() && !appends
            ? List.of(
                write(
                    attempt + "empty.parquet",
                    upload ->
                        StagedFiles.writeEmpty(LakeTypes.fields(plan.targetColumns()), upload)))
            : rows;
    List<FolderSwap.Move> files = new ArrayList<>();
    for (StoredFile file : staged) {
      String number = Strings.padStart(String.valueOf(files.size()), 5, '0');
      files.add(
          new FolderSwap.Move(
              file.name(),
              folder + "part-" + number + "-" + plan.nonce() + ".parquet",
              file.size()));
    }
    List<String> old = appends ? List.of() : present.stream().map(StoredFile::name).toList();
    if (old.isEmpty() && files.size() <= 1) {
      return new FolderSwap(staging, files, List.of(), old, null);
    }
    if (store.canRenameFolderTo(folder)) {
      return new FolderSwap(staging, files, List.of(), old, attempt + "table/");
    }
    // A listing that is under way as they come or go still meets one of them.
    List<FolderSwap.Move> markers =
        Stream.of("!", "~")
            .map(
                sign -> {
                  StoredFile marker =
                      write(attempt + sign + "marker", upload -> upload.write(MARKER_TEXT));
                  return new FolderSwap.Move(
                      marker.name(),
                      folder + sign + MARKER + plan.nonce() + ".parquet",
                      marker.size());
                })
            .toList();
    return new FolderSwap(staging, files, markers, old, null);
  }

  private StoredFile write(String name, Consumer<Upload> content) {
    Upload upload = store.upload(name);
    content.accept(upload);
    upload.commit();
    return store.find(name).orElseThrow(Ledger::lostRace);
  }

  /** Carries out the swap of a Verified copy, wherever others have left it, and records the end. */
  void rollForward(TableCopy copy, FolderSwap swap) {
    swap.markers().forEach(this::move);
    if (!bringFiles(copy, swap)) {
      giveUp(copy, swap);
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

  private boolean bringFiles(TableCopy copy, FolderSwap swap) {
    String gatherIn = swap.gatherIn();
    if (gatherIn == null) {
      return swap.files().stream().allMatch(this::move);
    }
    String folder = FolderNames.of(copy.plan().target());
    if (swap.files().stream()
        .allMatch(
            file ->
                store.moveIfAbsent(file.from(), gatherIn + file.to().substring(folder.length())))) {
      store.renameFolder(gatherIn, folder);
    }
    return swap.files().stream().allMatch(this::isInPlace);
  }

  /** The staged ones first, so that none can come back. */
  private void removeMarkers(FolderSwap swap) {
    swap.markers().forEach(marker -> store.delete(marker.from()));
    swap.markers().forEach(marker -> store.delete(marker.to()));
  }

  /** Either this worker is late, or someone else has taken files away. */
  private void giveUp(TableCopy copy, FolderSwap swap) {
    boolean oldStands = swap.old().stream().allMatch(this::isThere);
    ledger.abandon(
        copy,
        new Failure(
            Reason.TargetChanged,
            "its publish could not be finished, since staged files were deleted or others came into its folder. "
                + (oldStands
                    ? "The table is as it was. Retry to copy it again."
                    : "Some old files are gone, so readers are kept out. Retry in mode Replace.")));
    if (ledger.reload(copy).state() == TableCopy.State.Abandoned) {
      takeBack(swap);
    }
  }

  /** Removes what the swap of an abandoned copy has brought in. It may be called again. */
  void takeBack(FolderSwap swap) {
    store.deleteAll(swap.staging());
    swap.files().forEach(file -> store.delete(file.to()));
    if (swap.old().stream().allMatch(this::isThere)) {
      removeMarkers(swap);
    }
  }

  private boolean move(FolderSwap.Move file) {
    return store.moveIfAbsent(file.from(), file.to());
  }

  private boolean isInPlace(FolderSwap.Move file) {
    return store.find(file.to()).filter(found -> found.size() == file.size()).isPresent();
  }

  private boolean isThere(String name) {
    return store.find(name).isPresent();
  }
}
