package io.tableferry.worker.spi;

import io.tableferry.api.FilesSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.FileList;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Reads sets of files as tables. A source of files uses this instead of a catalog. */
public interface FileTables {
  /**
   * Lists a table's files and reads their headers or footers.
   *
   * @param expected likely names for the columns of text files, the preferred spelling first
   * @param positions the column names, in order, for text files that have no header line
   */
  FileList list(
      FilesSpec spec, List<String> expected, List<String> positions, Consumer<String> notes);

  /** The paths of the matching files, by the table name that each file's own name gives. */
  Map<String, List<String>> byTableName(FilesSpec spec);

  /**
   * How to read a column that has its own type for this target column. A list may become an array,
   * and a column that holds only NULL may have any type.
   */
  Column adapted(FileList files, Column column, Column target);

  /** False if a worker can only count the rows of these files, and the target must read them. */
  boolean canRead(FileList files);

  /** The error for files that neither a worker nor the target can read. */
  MigrationException unreadable(String inPlaceProblem);

  /** Lists the files again, and describes one that was added, changed or removed, if any. */
  Optional<String> changeSince(FileList listed);
}
