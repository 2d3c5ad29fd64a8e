package io.tableferry.worker.support.jdbc.write;

import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * How wide a table of the target can be. Changes pass through a table that is a little wider than
 * the one that was loaded, so it can break a limit that the load did not.
 */
public record StageLimits(int maxColumns, int maxRowBytes, RowSize rowSize) {

  /** The least that a row takes in which every column has a value. */
  public interface RowSize {
    /** A nullable row has room to mark its NULLs besides. */
    int bytes(List<Column> columns, boolean nullable);
  }

  public static StageLimits ofColumns(int maxColumns) {
    return new StageLimits(maxColumns, Integer.MAX_VALUE, (columns, nullable) -> 0);
  }

  /** Completes "the target table …". */
  Optional<String> obstacle(List<Column> copied, List<Column> staged) {
    String advice = ". Omit some columns, or copy the table by a migration without sync";
    if (staged.size() > maxColumns) {
      return Optional.of(
          String.format(
                  Locale.ROOT,
                  "is too wide for a sync: its changes take %,d columns to stage, and a table can have %,d",
                  staged.size(),
                  maxColumns)
              + advice);
    }
    // An old key is NULL in most rows. A table whose full rows never fit must be a sparse one.
    int bytes = rowSize.bytes(staged, staged.size() > copied.size() + 1);
    if (bytes > maxRowBytes && rowSize.bytes(copied, false) <= maxRowBytes) {
      return Optional.of(
          String.format(
                  Locale.ROOT,
                  "is too wide for a sync: a changed row takes %,d bytes to stage, and a row can have %,d",
                  bytes,
                  maxRowBytes)
              + advice);
    }
    return Optional.empty();
  }
}
