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

  /** A message if the staged changes would be too wide for the target. */
  Optional<String> problem(List<Column> copied, List<Column> staged) {
    if (staged.size() > maxColumns) {
      return Optional.of(
          String.format(
              Locale.ROOT,
              "the target table is too wide for a sync: its changes take %,d columns to stage, and a table can have %,d. Omit some columns, or copy the table by a migration without sync.",
              staged.size(),
              maxColumns));
    }
    // An old key is NULL in most rows. A table whose full rows never fit must be a sparse one.
    int bytes = rowSize.bytes(staged, staged.size() > copied.size() + 1);
    if (bytes > maxRowBytes && rowSize.bytes(copied, false) <= maxRowBytes) {
      return Optional.of(
          String.format(
              Locale.ROOT,
              "the target table is too wide for a sync: a changed row takes %,d bytes to stage, and a row can have %,d. Omit some columns, or copy the table by a migration without sync.",
              bytes,
              maxRowBytes));
    }
    return Optional.empty();
  }
}
