package io.tableferry.worker.support.changetable;

import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.support.jdbc.read.ResultSetReader;
import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.DateTimeException;

/**
 * One value as bytes, in which form it passes through Debezium unconverted. Even NULL has some, so
 * no default replaces it.
 */
final class Cells {
  private static final int HEADER = Short.BYTES + 1 + Long.BYTES + Integer.BYTES + Short.BYTES;
  private static final byte NULL = 0;
  private static final byte UNREADABLE = 1;
  private static final byte EXACT = 2;
  private static final byte CUT = 3;

  private final Batch scratch = Batch.ofOneRow(1);

  /**
   * Reads a value as {@link ResultSetReader} does. The index is its place among the captured
   * columns.
   */
  ByteBuffer read(ResultSet row, int field, ResultSetReader.Getter getter, int index)
      throws SQLException {
    scratch.clear();
    ColumnVector value = scratch.column(0);
    value.setTime(0, 0, 0); // so that equal values have equal bytes
    try {
      getter.get(row, field, value);
    } catch (IllegalArgumentException | DateTimeException e) {
      value.setUnreadable();
    }
    ByteBuffer cell =
        ByteBuffer.allocate(HEADER + value.length(0))
            .putShort((short) index)
            .put(
                value.isUnreadable(0)
                    ? UNREADABLE
                    : value.isNull(0) ? NULL : value.isCut(0) ? CUT : EXACT)
            .putLong(value.longAt(0))
            .putInt(value.nanosAt(0))
            .putShort((short) value.offsetMinutesAt(0))
            .put(value.bytes(), value.start(0), value.length(0))
            .flip();
    scratch.clear(); // it may hold a large value
    return cell;
  }

  static int index(ByteBuffer cell) {
    return cell.getShort(0);
  }

  static void set(ByteBuffer cell, ColumnVector into) {
    ByteBuffer rest = cell.duplicate().position(Short.BYTES);
    byte kind = rest.get();
    if (kind == NULL) {
      into.setNull();
    } else if (kind == UNREADABLE) {
      into.setUnreadable();
    } else {
      into.keepBytes(cell.array(), cell.arrayOffset() + HEADER, cell.limit() - HEADER);
      into.setTime(rest.getLong(), rest.getInt(), rest.getShort());
      if (kind == CUT) {
        into.markCut();
      }
    }
  }
}
