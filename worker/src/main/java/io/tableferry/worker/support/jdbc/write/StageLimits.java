package io.tableferry.worker.support.jdbc.write;

import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * The target's limits on a table's width. A sync's staging table has a few more columns than the
 * live table, so it can exceed a limit that the first load did not.
 */
public record StageLimits(int maxColumns, int maxRowBytes, RowSize rowSize) {

  /** Computes the minimum size of a row in which no column is NULL. */
  public interface RowSize {
    /** If {@code nullable} is true, the size includes the bytes that mark NULLs. */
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
    // The extra columns for the old key are NULL in most rows. A table is not refused if a row
    // without NULLs would not fit the live table either: its real rows must be mostly NULL.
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
