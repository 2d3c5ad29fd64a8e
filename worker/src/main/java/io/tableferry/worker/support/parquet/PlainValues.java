package io.tableferry.worker.support.parquet;

import io.tableferry.worker.rows.Bytes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Values in Parquet's plain encoding, end to end, in a buffer that is used again. */
public final class PlainValues {
  /**
   * A value of this size is not copied. It fills its row group, which is written while its batch
   * still has it.
   */
  static final int HUGE_BYTES = 16 << 20;

  /** What comes before the buffer's bytes, once there has been a huge value. */
  private final List<ByteBuffer> earlier = new ArrayList<>();

  private byte[] bytes = new byte[64];
  private int size;

  public void putInt(int value) {
    Bytes.setInt(room(Integer.BYTES), size, value);
    size += Integer.BYTES;
  }

  public void putLong(long value) {
    Bytes.setLong(room(Long.BYTES), size, value);
    size += Long.BYTES;
  }

  public void putByte(int value) {
    room(1)[size] = (byte) value;
    size++;
  }

  /** For a type of a fixed length. */
  public void putFixed(byte[] value, int from, int length) {
    System.arraycopy(value, from, room(length), size, length);
    size += length;
  }

  public void putBytes(byte[] value, int from, int length) {
    putInt(length);
    if (length < HUGE_BYTES) {
      putFixed(value, from, length);
    } else {
      earlier.add(ByteBuffer.wrap(Arrays.copyOf(bytes, size)));
      earlier.add(ByteBuffer.wrap(value, from, length));
      size = 0;
    }
  }

  /** And a little more, so that any value's start can be read as a long. */
  private byte[] room(int more) {
    int needed = size + more + Long.BYTES;
    if (needed > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(needed, bytes.length + bytes.length / 2));
    }
    return bytes;
  }

  byte[] bytes() {
    return bytes;
  }

  /** Where in {@link #bytes} the next value will start. */
  int end() {
    return size;
  }

  int intAt(int position) {
    return Bytes.getInt(bytes, position);
  }

  long longAt(int position) {
    return Bytes.getLong(bytes, position);
  }

  /** Takes back what was put from there on. */
  void cutAt(int position) {
    size = position;
  }

  List<ByteBuffer> pieces() {
    List<ByteBuffer> pieces = new ArrayList<>(earlier);
    pieces.add(ByteBuffer.wrap(bytes, 0, size));
    return pieces;
  }

  void clear() {
    // Otherwise each column would keep room for the fullest row group that it ever had.
    if (bytes.length > 4 * Math.max(size, 1024)) {
      bytes = new byte[Math.max(size, 64)];
    }
    earlier.clear();
    size = 0;
  }
}
