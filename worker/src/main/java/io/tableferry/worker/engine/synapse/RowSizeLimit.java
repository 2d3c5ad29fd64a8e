package io.tableferry.worker.engine.synapse;

import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowRule;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Finds a row that is too large for a pool to load from a file. */
final class RowSizeLimit implements RowRule {
  private static final int MAX_BYTES = 1_000_000;

  /** The size of the longest fixed-size value, which is a UUID as UTF-16 text. */
  private static final int FIXED_BYTES = 72;

  private final List<Column> columns;

  /** The indexes of the text and binary columns. */
  private final int[] variable;

  private final long fixedBytes;

  RowSizeLimit(List<Column> columns) {
    this.columns = columns;
    variable =
        IntStream.range(0, columns.size())
            .filter(column -> isText(column) || family(column) == ColumnType.Family.BYTES)
            .toArray();
    fixedBytes = (long) FIXED_BYTES * (columns.size() - variable.length);
  }

  /** Whether the declared lengths of the columns, without (max) ones, add up to over the limit. */
  static boolean declaredWidthExceeds(List<Column> columns) {
    RowSizeLimit limit = new RowSizeLimit(columns);
    long bytes = limit.fixedBytes;
    for (int column : limit.variable) {
      if (!TableShape.isUnbounded(columns.get(column))) {
        bytes += (limit.isText(column) ? 2L : 1L) * columns.get(column).type().length();
      }
    }
    return bytes > MAX_BYTES;
  }

  @Override
  public Optional<Breach> check(Batch batch, int row) {
    long atMost = fixedBytes;
    for (int column : variable) {
      atMost += 2L * batch.column(column).length(row);
    }
    return atMost > MAX_BYTES ? measure(batch, row) : Optional.empty();
  }

  private Optional<Breach> measure(Batch batch, int row) {
    List<Long> sizes =
        IntStream.of(variable).mapToObj(column -> size(batch.column(column), column, row)).toList();
    return fixedBytes + sizes.stream().mapToLong(Long::longValue).sum() <= MAX_BYTES
        ? Optional.empty()
        : Optional.of(
            new Breach(
                variable[sizes.indexOf(Collections.max(sizes))],
                "a value that makes its row larger than the 1,000,000 bytes that Synapse loads from a file, with text at two bytes a character (target.method BulkInsert has no such limit)"));
  }

  /**
   * Text must fit both as UTF-8 in the file and as UTF-16 in the pool, so the larger size counts.
   */
  private long size(ColumnVector values, int column, int row) {
    int length = values.length(row);
    return isText(column) && length <= MAX_BYTES
        ? Math.max(length, 2L * values.textAt(row).length())
        : length;
  }

  private boolean isText(int column) {
    return family(column) == ColumnType.Family.TEXT;
  }

  private ColumnType.Family family(int column) {
    return columns.get(column).type().family();
  }
}
