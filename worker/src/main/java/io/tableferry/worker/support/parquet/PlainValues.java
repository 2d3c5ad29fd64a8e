package io.tableferry.worker.support.parquet;

import io.tableferry.worker.rows.Bytes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A reusable buffer of values in Parquet's plain encoding. */
public final class PlainValues {
  /**
   * A value of this size or more is referenced, not copied. That is safe because it fills its row
   * group, which is then written before the next batch overwrites the value.
   */
  static final int HUGE_BYTES = 16 << 20;

  /** Huge values, and the bytes before each. In the page they precede the current buffer. */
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

  /** Appends a value of a fixed-length type, with no length before it. */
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

  /** Grows the buffer, with 8 spare bytes so that the start of any value can be read as a long. */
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

  /** Removes the bytes from this position on. */
  void cutAt(int position) {
    size = position;
  }

  List<ByteBuffer> pieces() {
    List<ByteBuffer> pieces = new ArrayList<>(earlier);
    pieces.add(ByteBuffer.wrap(bytes, 0, size));
    return pieces;
  }

  void clear() {
    // Shrink the buffer, or each column would keep the memory of its largest row group.
    if (bytes.length > 4 * Math.max(size, 1024)) {
      bytes = new byte[Math.max(size, 64)];
    }
    earlier.clear();
    size = 0;
  }
}
