package io.tableferry.worker.engine.files;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a publish does to a table's folder. The ledger holds it before any of it is done. Names are
 * the store's.
 *
 * @param staging the folder in which the copy's files are, with a slash at its end
 * @param markers stand in the table's folder while it is neither the old table nor the new
 * @param old the files to delete
 * @param gatherIn set if the files are put together in this folder, which then becomes the table's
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
