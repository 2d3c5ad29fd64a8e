package io.tableferry.worker.rows;

import com.google.common.primitives.Ints;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;

/**
 * Rows in memory, stored column by column; not the batch of a sync. Its arrays are reused for the
 * next rows. A reader sets each column's value and then calls {@link #endRow}.
 */
public final class Batch {
  /**
   * The size limit for one row's text and binary values. For a short time a row is in memory twice,
   * in the driver and in its batch. PostgreSQL sends no row larger than a gigabyte.
   */
  public static final int MAX_ROW_BYTES =
      (int) Math.min(Runtime.getRuntime().maxMemory() / 3, 1_000_000_000);

  static final int MAX_BYTES = 1 << 20;
  private static final int MAX_VALUES = 32_768;
  private static final int IDLE_BYTES = 256;

  private final ColumnVector[] columns;
  private final int capacity;
  private int size;
  private long bytes;
  private String originPrefix = "";
  private long[] originNumbers = new long[0];

  public Batch(int width) {
    this(width, Ints.constrainToRange(MAX_VALUES / width, 32, 2048));
  }

  private Batch(int width, int capacity) {
    this.capacity = capacity;
    columns = new ColumnVector[width];
    Arrays.setAll(columns, column -> new ColumnVector(this, capacity));
  }

  /** A batch small enough to keep for thousands of tables, if it is {@link #release}d after use. */
  public static Batch ofOneRow(int width) {
    return new Batch(width, 1);
  }

  /** An empty batch that holds as many rows as this one. */
  Batch withWidth(int width) {
    return new Batch(width, capacity);
  }

  public ColumnVector column(int index) {
    return columns[index];
  }

  int width() {
    return columns.length;
  }

  public int size() {
    return size;
  }

  public boolean full() {
    return size == capacity || bytes >= MAX_BYTES;
  }

  /** The approximate size of the values, in bytes. */
  public long weight() {
    return bytes + (long) Long.BYTES * size * columns.length;
  }

  /**
   * Records where in a file the current row is, for messages.
   *
   * @param prefix such as "a.csv, line"; the same for all rows of a batch
   */
  public void setOrigin(String prefix, long number) {
    if (originNumbers.length == 0) {
      originNumbers = new long[capacity];
    }
    originPrefix = prefix;
    originNumbers[size] = number;
  }

  /** The row's file and line or row number. Empty if the row came from a database. */
  Optional<String> origin(int row) {
    return originPrefix.isEmpty()
        ? Optional.empty()
        : Optional.of(originPrefix + " " + originNumbers[row]);
  }

  public void endRow() {
    size++;
  }

  /** Sets a column that the reader left out, in every row of the batch. */
  public void fill(int column, Consumer<ColumnVector> setter) {
    int rows = size;
    for (size = 0; size < rows; size++) {
      setter.accept(columns[column]);
    }
  }

  /** Keeps only the first rows. No row may be added until the batch is cleared. */
  public void keepFirst(int rows) {
    size = Math.min(size, rows);
  }

  public void clear() {
    for (ColumnVector column : columns) {
      column.clear();
    }
    size = 0;
    bytes = 0;
    originPrefix = "";
  }

  /** Clears the batch and frees its large buffers, for a batch that may stay idle for long. */
  public void release() {
    clear();
    for (ColumnVector column : columns) {
      column.keepAtMost(IDLE_BYTES);
    }
  }

  /** Replaces this batch's rows with those of another batch, which is left empty. */
  void takeRowsOf(Batch other) {
    takeRowsOf(other, column -> column);
  }

  /** The same, where {@code position} gives each column's place in the other batch. */
  void takeRowsOf(Batch other, IntUnaryOperator position) {
    clear();
    for (int column = 0; column < columns.length; column++) {
      columns[column].takeValuesOf(other.columns[position.applyAsInt(column)]);
    }
    size = other.size;
    bytes = other.bytes;
    originPrefix = other.originPrefix;
    originNumbers = other.originNumbers.clone();
    other.clear();
  }

  /** Counts a value's bytes, and throws if the row is too large. Call it before allocating them. */
  void growBy(int length) {
    bytes += length;
    if (length > MAX_ROW_BYTES || bytes > MAX_ROW_BYTES + MAX_BYTES) {
      throw rowTooLarge();
    }
  }

  public static MigrationException rowTooLarge() {
    return new MigrationException(
        Reason.OutOfMemory,
        "a row is too large for this worker, which holds %d MB of text and bytes at a time. Give the worker five times the largest row in memory, for rows of up to 1,000 MB, or shorten the value with an expression."
            .formatted(MAX_ROW_BYTES / 1_000_000));
  }
}
