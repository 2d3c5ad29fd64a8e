package io.tableferry.worker.rows;

import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;
import java.util.UUID;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Serializes single rows to bytes, to keep them outside a batch. Equal values give equal bytes. No
 * ledger stores these bytes, so the format may change.
 */
public final class RowPacker {
  private static final byte NULL = 0;
  private static final byte VALUE = 1;
  private static final byte CUT = 2;
  private static final byte UNREADABLE = 3;
  private static final byte ABSENT = 4;
  private static final int TIME_BYTES = Long.BYTES + Integer.BYTES + Short.BYTES;

  private final Form[] forms;

  private enum Form {
    NUMBER,
    TIME,
    BYTES;

    static Form of(Column column) {
      return switch (column.type().family()) {
        case BOOLEAN, INTEGER, FLOAT, DATE -> NUMBER;
        case TIME, TIMESTAMP, TIMESTAMP_TZ -> TIME;
        case DECIMAL, TEXT, BYTES, UUID -> BYTES;
      };
    }
  }

  public RowPacker(List<Column> columns) {
    forms = columns.stream().map(Form::of).toArray(Form[]::new);
  }

  /** Packs the first value of each column's vector. A null vector marks its column as absent. */
  public byte[] pack(IntFunction<@Nullable ColumnVector> vectors) {
    int size = forms.length;
    for (int column = 0; column < forms.length; column++) {
      ColumnVector values = vectors.apply(column);
      if (values != null && !values.isNull(0)) {
        size +=
            switch (forms[column]) {
              case NUMBER -> Long.BYTES;
              case TIME -> TIME_BYTES;
              case BYTES -> Integer.BYTES + values.length(0);
            };
      }
    }
    ByteBuffer packed = ByteBuffer.allocate(size);
    for (int column = 0; column < forms.length; column++) {
      ColumnVector values = vectors.apply(column);
      if (values == null) {
        packed.put(ABSENT);
      } else if (values.isNull(0)) {
        packed.put(values.isUnreadable(0) ? UNREADABLE : NULL);
      } else {
        packed.put(values.isCut(0) ? CUT : VALUE);
        switch (forms[column]) {
          case NUMBER -> packed.putLong(values.longAt(0));
          case TIME ->
              packed
                  .putLong(values.longAt(0))
                  .putInt(values.nanosAt(0))
                  .putShort((short) values.offsetMinutesAt(0));
          case BYTES ->
              packed
                  .putInt(values.length(0))
                  .put(values.bytes(), values.start(0), values.length(0));
        }
      }
    }
    return packed.array();
  }

  /** Sets the next value of each column's vector. Returns the absent columns, which get NULL. */
  public BitSet unpack(byte[] row, IntFunction<ColumnVector> vectors) {
    BitSet absent = new BitSet(0);
    ByteBuffer packed = ByteBuffer.wrap(row);
    for (int column = 0; column < forms.length; column++) {
      ColumnVector values = vectors.apply(column);
      byte mark = packed.get();
      if (mark == UNREADABLE) {
        values.setUnreadable();
      } else if (mark == NULL || mark == ABSENT) {
        values.setNull();
        absent.set(column, mark == ABSENT);
      } else {
        switch (forms[column]) {
          case NUMBER -> values.setLong(packed.getLong());
          case TIME -> values.setTime(packed.getLong(), packed.getInt(), packed.getShort());
          case BYTES -> {
            int length = packed.getInt();
            values.keepBytes(row, packed.position(), length);
            packed.position(packed.position() + length);
          }
        }
        if (mark == CUT) {
          values.markCut();
        }
      }
    }
    return absent;
  }
}
