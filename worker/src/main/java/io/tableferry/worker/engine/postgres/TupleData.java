package io.tableferry.worker.engine.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import java.nio.ByteBuffer;

/**
 * One row in a pgoutput message. It records where each value is, and copies none. One instance is
 * used for row after row.
 *
 * <p>Values are text in UTF-8: the driver sets client_encoding, and the server converts to it or
 * fails.
 */
final class TupleData {
  private static final byte NULL = 'n';
  private static final byte UNCHANGED = 'u';
  private static final byte TEXT = 't';
  private static final byte[] NO_BYTES = {};

  private byte[] bytes = NO_BYTES;
  private byte[] kinds = {};
  private int[] starts = {};
  private int[] ends = {};
  private int width;

  /**
   * @param tags the letters, one of which must come before the row
   * @param columns how many columns the Relation message has announced
   */
  void read(ByteBuffer message, String tags, int columns) {
    if (tags.indexOf(message.get()) < 0 || message.getShort() != columns) {
      throw PgOutputDecoder.protocolError("a row has the wrong tag or number of columns");
    }
    if (kinds.length < columns) {
      kinds = new byte[columns];
      starts = new int[columns];
      ends = new int[columns];
    }
    bytes = message.array();
    width = columns;
    for (int column = 0; column < columns; column++) {
      byte kind = message.get();
      kinds[column] = kind;
      if (kind == TEXT) {
        int length = message.getInt();
        starts[column] = message.arrayOffset() + message.position();
        ends[column] = starts[column] + length;
        message.position(message.position() + length);
      } else if (kind != NULL && kind != UNCHANGED) {
        throw PgOutputDecoder.protocolError("value format 0x%02X is unknown".formatted(kind));
      }
    }
  }

  /**
   * Fills in the values that an update left unchanged, from the old row of the same message. The
   * old row has NULL for columns outside the replica identity, so a NULL is never taken.
   */
  void fillUnchangedFrom(TupleData old) {
    for (int column = 0; column < width; column++) {
      if (isUnchanged(column) && old.hasValue(column)) {
        kinds[column] = TEXT;
        starts[column] = old.starts[column];
        ends[column] = old.ends[column];
      }
    }
  }

  boolean hasValue(int column) {
    return kinds[column] == TEXT;
  }

  /** Whether the server has left out a TOASTed value because the update did not change it. */
  boolean isUnchanged(int column) {
    return kinds[column] == UNCHANGED;
  }

  String text(int column) {
    return new String(bytes, starts[column], ends[column] - starts[column], UTF_8);
  }

  void parse(int column, ColumnType type, ColumnVector into) {
    PostgresTextValues.set(type, bytes, starts[column], ends[column], into);
  }

  /** Drops the reference to the message. */
  void clear() {
    bytes = NO_BYTES;
  }
}
