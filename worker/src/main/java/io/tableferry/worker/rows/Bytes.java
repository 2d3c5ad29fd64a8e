package io.tableferry.worker.rows;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * Reads and writes numbers in byte arrays: little-endian, unless the method's name says "Big". Code
 * that runs for every row uses this class, because ByteBuffer is slower.
 */
public final class Bytes {
  private static final VarHandle SHORT =
      MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private Bytes() {}

  public static int getInt(byte[] bytes, int at) {
    return (int) INT.get(bytes, at);
  }

  public static long getLong(byte[] bytes, int at) {
    return (long) LONG.get(bytes, at);
  }

  public static void setShort(byte[] bytes, int at, short value) {
    SHORT.set(bytes, at, value);
  }

  public static void setInt(byte[] bytes, int at, int value) {
    INT.set(bytes, at, value);
  }

  public static void setLong(byte[] bytes, int at, long value) {
    LONG.set(bytes, at, value);
  }

  public static short getBigShort(byte[] bytes, int at) {
    return Short.reverseBytes((short) SHORT.get(bytes, at));
  }

  public static int getBigInt(byte[] bytes, int at) {
    return Integer.reverseBytes(getInt(bytes, at));
  }

  public static long getBigLong(byte[] bytes, int at) {
    return Long.reverseBytes(getLong(bytes, at));
  }

  public static void setBigInt(byte[] bytes, int at, int value) {
    setInt(bytes, at, Integer.reverseBytes(value));
  }

  public static void setBigLong(byte[] bytes, int at, long value) {
    setLong(bytes, at, Long.reverseBytes(value));
  }

  /** Whether all bytes in the range are ASCII. It tests eight bytes at a time. */
  public static boolean isAscii(byte[] bytes, int from, int length) {
    long bits = 0;
    int at = from;
    int end = from + length;
    for (; at + Long.BYTES <= end; at += Long.BYTES) {
      bits |= getLong(bytes, at);
    }
    for (; at < end; at++) {
      bits |= bytes[at];
    }
    return (bits & 0x8080_8080_8080_8080L) == 0;
  }
}
