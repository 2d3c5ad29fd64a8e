package io.tableferry.worker.support.warehouse;

import io.tableferry.worker.support.storage.BlobStore;
import java.util.List;

/**
 * Files for a warehouse to load: either staged files or the source's own.
 *
 * @param fileType the FILE_TYPE of COPY INTO
 * @param landings one for each of the plan's columns, in the order of the files' fields
 */
public record FileSet(
    BlobStore store, List<String> names, String fileType, List<LandingColumn> landings) {
  public FileSet only(List<String> some) {
    return new FileSet(store, some, fileType, landings);
  }
}
