package io.tableferry.worker.spi;

import io.tableferry.api.FilesSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.FileList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** What a source of files has in place of a catalog and of snapshots. */
public interface FileTables {
  /**
   * Lists a table's files and reads their headers or footers.
   *
   * @param expected names that columns of text are likely to have, the best spelling first
   * @param positions the names of the fields of text that has no header
   */
  FileList list(
      FilesSpec spec, List<String> expected, List<String> positions, Consumer<String> notes);

  /** False if a worker can only count the rows of these files, and the target must read them. */
  boolean canRead(FileList files);

  /** The failure for files that no worker can read, and that the target cannot load in place. */
  MigrationException unreadable(String inPlaceProblem);

  /** Lists the files again, and names one that has appeared, changed or gone, if any has. */
  Optional<String> changeSince(FileList listed);
}
