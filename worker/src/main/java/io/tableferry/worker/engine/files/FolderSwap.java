package io.tableferry.worker.engine.files;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The steps of a publish into a table's folder. The ledger stores them before any is done. All
 * names are relative to the store.
 *
 * @param staging the folder of the copy's files, with a final slash
 * @param markers files that make readers fail while the folder holds an incomplete table
 * @param old the files to delete
 * @param gatherIn if set, the files are collected in this folder, which is then renamed to the
 *     table's folder
 */
record FolderSwap(
    String staging,
    List<Move> files,
    List<Move> markers,
    List<String> old,
    @Nullable String gatherIn) {
  /** A staged file, and its name in the table's folder. */
  record Move(String from, String to, long size) {}
}
