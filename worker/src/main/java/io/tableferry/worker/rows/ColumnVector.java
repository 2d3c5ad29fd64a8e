package io.tableferry.worker.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import com.google.common.math.LongMath;
import io.tableferry.api.Loss;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One column of a {@link Batch}. How a value is held depends on its type's family:
 *
 * <ul>
 *   <li>BOOLEAN, INTEGER: a long. FLOAT: a double, which holds every real exactly.
 *   <li>DECIMAL: plain ASCII such as {@code -12.50}, or {@code NaN}, {@code Infinity}, {@code
 *       -Infinity}.
 *   <li>TEXT: UTF-8. BYTES: bytes. UUID: 16 bytes, in the order of its text.
 *   <li>DATE: a long, days since 1970 in the proleptic Gregorian calendar.
 *   <li>TIME: seconds since midnight (86,400 for hour 24), and nanoseconds.
 *   <li>TIMESTAMP: seconds since 1970 on the wall clock, and nanoseconds.
 *   <li>TIMESTAMP_TZ: seconds since 1970 in UTC, nanoseconds, and the offset in minutes.
 * </ul>
 */
public final class ColumnVector {
  /** The days or seconds that stand for an infinite date or timestamp. */
  public static final long INFINITY = Long.MAX_VALUE;

  public static final long MINUS_INFINITY = Long.MIN_VALUE;

  /** How many decimal digits a long always holds. */
  public static final int MAX_LONG_DIGITS = 18;

  /** A byte array larger than this is freed after each batch. */
  public static final int LARGE_BYTES = 2 * Batch.MAX_BYTES;

  private final Batch batch;
  private final boolean[] nulls;
  private final long[] longs;
  private final int[] nanos;
  private final short[] offsetMinutes;
  private final int[] starts;
  private final BitSet unreadable = new BitSet();
  private final BitSet cut = new BitSet();
  private final Map<Integer, Flaw> flaws = new HashMap<>();
  private final byte[] digits = new byte[MAX_LONG_DIGITS + 4];
  private byte[] bytes = new byte[0];
  private boolean anyCut;

  ColumnVector(Batch batch, int capacity) {
    this.batch = batch;
    nulls = new boolean[capacity];
    longs = new long[capacity];
    nanos = new int[capacity];
    offsetMinutes = new short[capacity];
    starts = new int[capacity + 1];
  }

  public void setNull() {
    int row = batch.size();
    nulls[row] = true;
    starts[row + 1] = starts[row];
  }

  /** Sets a placeholder for a value that cannot be held exactly. It never reaches a target. */
  public void setUnreadable() {
    setNull();
    unreadable.set(batch.size());
  }

  /** Marks the time value that was just set as cut: the source's value was more precise. */
  public void markCut() {
    cut.set(batch.size());
    anyCut = true;
  }

  /** Sets a placeholder for text that cannot be parsed as the column's type. See {@link Flaw}. */
  public void setUnparsed(String text, String badValue) {
    setUnreadable();
    flaws.put(batch.size(), new Flaw(text, badValue, null));
  }

  /** Marks the value that was just set as parsed from the text with a loss, such as rounding. */
  public void markAltered(String text, String badValue, Loss loss) {
    markCut();
    flaws.put(batch.size(), new Flaw(text, badValue, loss));
  }

  @Nullable Flaw flawAt(int row) {
    return flaws.get(row);
  }

  /** Copies a value of any type from another vector. */
  public void setFrom(ColumnVector other, int row) {
    if (other.isUnreadable(row)) {
      setUnreadable();
    } else if (other.isNull(row)) {
      setNull();
    } else {
      setBytes(other.bytes, other.starts[row], other.length(row));
      setTime(other.longs[row], other.nanos[row], other.offsetMinutes[row]);
    }
  }

  public void setLong(long value) {
    int row = batch.size();
    nulls[row] = false;
    longs[row] = value;
  }

  public void setDouble(double value) {
    setLong(Double.doubleToLongBits(value));
  }

  public void setTime(long seconds, int nanoOfSecond, int offset) {
    setLong(seconds);
    nanos[batch.size()] = nanoOfSecond;
    offsetMinutes[batch.size()] = (short) offset;
  }

  public void setBytes(byte[] source, int from, int length) {
    int row = batch.size();
    batch.growBy(length);
    int end = starts[row] + length;
    if (end > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(end, Math.min(2 * bytes.length, Batch.MAX_BYTES)));
    }
    System.arraycopy(source, from, bytes, starts[row], length);
    nulls[row] = false;
    starts[row + 1] = end;
  }

  /**
   * Like {@link #setBytes}, for an array that nobody will change. A large value in a batch's first
   * row is not copied: the vector keeps the array, and the batch is then full.
   */
  public void keepBytes(byte[] source, int from, int length) {
    if (length <= LARGE_BYTES || batch.size() > 0) {
      setBytes(source, from, length);
      return;
    }
    batch.growBy(length);
    bytes = source;
    nulls[0] = false;
    starts[0] = from;
    starts[1] = from + length;
  }

  public void setBytes(byte[] value) {
    setBytes(value, 0, value.length);
  }

  /** Throws {@link IllegalArgumentException} for half a surrogate pair, which UTF-8 cannot hold. */
  public void setText(String value) {
    int unused = Utf8.encodedLength(value);
    setBytes(value.getBytes(UTF_8));
  }

  public void setDecimal(BigDecimal value) {
    int scale = value.scale();
    if (scale >= 0 && scale <= MAX_LONG_DIGITS && value.precision() <= MAX_LONG_DIGITS) {
      setDecimal(value.scaleByPowerOfTen(scale).longValue(), scale);
    } else {
      setBytes(value.toPlainString().getBytes(UTF_8));
    }
  }

  /** Sets the decimal {@code units / 10^scale}. */
  public void setDecimal(long units, int scale) {
    if (units == Long.MIN_VALUE || scale < 0 || scale > MAX_LONG_DIGITS) {
      setDecimal(BigDecimal.valueOf(units, scale));
      return;
    }
    int at = digits.length;
    long rest = Math.abs(units);
    for (int place = -scale; place <= 0 || rest > 0; place++, rest /= 10) {
      if (place == 0 && scale > 0) {
        digits[--at] = '.';
      }
      digits[--at] = (byte) ('0' + rest % 10);
    }
    if (units < 0) {
      digits[--at] = '-';
    }
    setBytes(digits, at, digits.length - at);
  }

  public boolean isNull(int row) {
    return nulls[row];
  }

  public boolean isUnreadable(int row) {
    return unreadable.get(row);
  }

  public boolean isCut(int row) {
    return anyCut && cut.get(row);
  }

  /** Whether these rows hold exactly the source's values: none is unreadable or rounded. */
  boolean isExact(int from, int to) {
    return noneSet(unreadable, from, to) && noneSet(cut, from, to);
  }

  private static boolean noneSet(BitSet rows, int from, int to) {
    int next = rows.nextSetBit(from);
    return next < 0 || next >= to;
  }

  /** Whether a date or timestamp is plus or minus infinity. */
  public boolean isInfinite(int row) {
    return longs[row] == INFINITY || longs[row] == MINUS_INFINITY;
  }

  /** A number, a date's days, or the seconds of a time or timestamp. */
  public long longAt(int row) {
    return longs[row];
  }

  public double doubleAt(int row) {
    return Double.longBitsToDouble(longs[row]);
  }

  public int nanosAt(int row) {
    return nanos[row];
  }

  public int offsetMinutesAt(int row) {
    return offsetMinutes[row];
  }

  /** The bytes of all rows, one after another; see {@link #start} and {@link #length}. */
  public byte[] bytes() {
    return bytes;
  }

  public int start(int row) {
    return starts[row];
  }

  public int length(int row) {
    return starts[row + 1] - starts[row];
  }

  public byte[] bytesAt(int row) {
    return Arrays.copyOfRange(bytes, starts[row], starts[row + 1]);
  }

  /** A stream over a value's bytes, which does not copy them. */
  public InputStream streamAt(int row) {
    return new ByteArrayInputStream(bytes, starts[row], length(row));
  }

  /**
   * The start of a text, with at least {@code characters} characters if the text is that long. Any
   * further character may be incomplete.
   */
  public String textStart(int row, int characters) {
    return new String(bytes, starts[row], (int) Math.min(length(row), 4L * characters), UTF_8);
  }

  public String textAt(int row) {
    return new String(bytes, starts[row], length(row), UTF_8);
  }

  public BigDecimal decimalAt(int row) {
    return new BigDecimal(textAt(row));
  }

  /** A finite decimal times {@code 10^scale}. Throws unless a long holds that exactly. */
  public long unscaledAt(int row, int scale) {
    int end = starts[row] + significantLength(row);
    boolean negative = bytes[starts[row]] == '-';
    long units = 0;
    int missing = scale;
    for (int at = starts[row] + (negative ? 1 : 0); at < end; at++) {
      if (bytes[at] == '.') {
        missing -= end - at - 1;
      } else {
        units = Math.addExact(Math.multiplyExact(units, 10), bytes[at] - '0');
      }
    }
    return Math.multiplyExact(negative ? -units : units, LongMath.checkedPow(10, missing));
  }

  /**
   * Whether a finite decimal has at most these numbers of digits before and after its point.
   * Leading and trailing zeros do not count.
   */
  boolean hasDigits(int row, int before, int after) {
    int end = starts[row] + significantLength(row);
    int first = starts[row];
    while (first < end && (bytes[first] == '-' || bytes[first] == '0')) {
      first++;
    }
    int point = first;
    while (point < end && bytes[point] != '.') {
      point++;
    }
    return point - first <= before && end - point - 1 <= after;
  }

  /** Whether a decimal is a number, as opposed to NaN or an infinity. */
  public boolean isFiniteDecimal(int row) {
    return bytes[starts[row + 1] - 1] <= '9';
  }

  /** The length of a decimal's text, without trailing zeros in its fraction or a final point. */
  int significantLength(int row) {
    int start = starts[row];
    int end = starts[row + 1];
    int point = start;
    while (point < end && bytes[point] != '.') {
      point++;
    }
    while (end > point && (bytes[end - 1] == '0' || bytes[end - 1] == '.')) {
      end--;
    }
    return end - start;
  }

  /** A text's length in bytes, without trailing spaces. */
  int unpaddedLength(int row) {
    int end = starts[row + 1];
    while (end > starts[row] && bytes[end - 1] == ' ') {
      end--;
    }
    return end - starts[row];
  }

  /** Moves the values of a vector of the same capacity into this one, without copying bytes. */
  void takeValuesOf(ColumnVector other) {
    System.arraycopy(other.nulls, 0, nulls, 0, nulls.length);
    System.arraycopy(other.longs, 0, longs, 0, longs.length);
    System.arraycopy(other.nanos, 0, nanos, 0, nanos.length);
    System.arraycopy(other.offsetMinutes, 0, offsetMinutes, 0, offsetMinutes.length);
    System.arraycopy(other.starts, 0, starts, 0, starts.length);
    unreadable.or(other.unreadable);
    cut.or(other.cut);
    anyCut |= other.anyCut;
    flaws.putAll(other.flaws);
    byte[] spare = bytes;
    bytes = other.bytes;
    other.bytes = spare;
  }

  void clear() {
    // Reset {@code starts}: the vector may next hold numbers, whose setters do not write it.
    Arrays.fill(starts, 0, Math.min(batch.size() + 2, starts.length), 0);
    unreadable.clear();
    cut.clear();
    anyCut = false;
    flaws.clear();
    // Free a buffer that grew for one large value.
    keepAtMost(LARGE_BYTES);
  }

  void keepAtMost(int bufferBytes) {
    if (bytes.length > bufferBytes) {
      bytes = new byte[0];
    }
  }
}
