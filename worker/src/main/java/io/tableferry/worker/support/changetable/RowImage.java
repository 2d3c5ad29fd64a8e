package io.tableferry.worker.support.changetable;

import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.ColumnVector;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The values of a row before or after a change. Unlike a {@link Batch}, it is immutable, can be
 * compared, and is small enough to keep in large numbers.
 */
record RowImage(List<Value> values) {
  /** About how many bytes of heap a value takes besides its own bytes. */
  private static final int VALUE_OVERHEAD = 100;

  enum State {
    NULL,
    UNREADABLE,
    EXACT,
    /** A time with more digits than nanoseconds, see {@link ColumnVector#markCut}. */
    CUT
  }

  /** All that a {@link ColumnVector} stores for one value, whatever its type. */
  record Value(State state, long number, int nanos, int offsetMinutes, ByteBuffer bytes) {
    private static final ByteBuffer NO_BYTES = ByteBuffer.allocate(0);

    static Value of(ColumnVector from) {
      return from.isNull(0)
          ? new Value(from.isUnreadable(0) ? State.UNREADABLE : State.NULL, 0, 0, 0, NO_BYTES)
          : new Value(
              from.isCut(0) ? State.CUT : State.EXACT,
              from.longAt(0),
              from.nanosAt(0),
              from.offsetMinutesAt(0),
              from.length(0) == 0 ? NO_BYTES : ByteBuffer.wrap(from.bytesAt(0)));
    }

    void copyTo(ColumnVector into) {
      switch (state) {
        case NULL -> into.setNull();
        case UNREADABLE -> into.setUnreadable();
        case EXACT, CUT -> {
          into.keepBytes(bytes.array(), bytes.arrayOffset(), bytes.limit());
          into.setTime(number, nanos, offsetMinutes);
          if (state == State.CUT) {
            into.markCut();
          }
        }
      }
    }
  }

  /** Copies the first row of a batch that has this many columns. */
  static RowImage of(Batch batch, int width) {
    return new RowImage(IntStream.range(0, width).mapToObj(batch::column).map(Value::of).toList());
  }

  List<Value> valuesOf(List<Integer> columns) {
    return columns.stream().map(values::get).toList();
  }

  long heapBytes() {
    return values.stream().mapToLong(value -> value.bytes().limit() + VALUE_OVERHEAD).sum();
  }

  Batch toBatch() {
    Batch batch = Batch.ofOneRow(values.size());
    for (int column = 0; column < values.size(); column++) {
      values.get(column).copyTo(batch.column(column));
    }
    batch.endRow();
    return batch;
  }
}
