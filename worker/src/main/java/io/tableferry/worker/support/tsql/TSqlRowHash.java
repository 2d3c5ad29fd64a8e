package io.tableferry.worker.support.tsql;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Utf8;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowHash;
import io.tableferry.worker.support.tsql.RowText.Form;
import io.tableferry.worker.support.tsql.RowText.Group;
import io.tableferry.worker.support.tsql.RowText.Part;
import io.tableferry.worker.support.tsql.RowText.Value;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.LocalDate;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Builds a row's {@link RowText} from the source's values, and hashes it. It must use no code of
 * {@link BulkRows}, {@link TemporalText} or the staged files.
 *
 * <p>A method that returns false has met a value that the column cannot hold.
 */
final class TSqlRowHash implements RowHash {
  private static final int PIECE_BYTES = 1 << 16;
  private static final int DAY_SECONDS = 86_400;
  private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();

  private static final int[] IN_ORDER = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

  /** A cast of bytes to uniqueidentifier takes the first three fields as little-endian. */
  private static final int[] AS_CAST = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};

  private final Group root;
  private final Charset unicode;
  private final int asciiBytes;
  private final MessageDigest digest;

  /** The text so far. A group's text follows that of the groups that enclose it. */
  private byte[] text = new byte[256];

  private int end;

  /** {@code unicode} is how the server encodes nvarchar: UTF-16LE or UTF-8. */
  TSqlRowHash(Group root, Charset unicode) {
    this.root = root;
    this.unicode = unicode;
    this.asciiBytes = unicode.equals(UTF_16LE) ? 2 : 1;
    try {
      this.digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public byte @Nullable [] of(Batch batch, int row) {
    end = 0;
    digest.reset();
    return hash(root, batch, row);
  }

  private byte @Nullable [] hash(Group group, Batch batch, int row) {
    int start = end;
    for (Part part : group.parts()) {
      if (part instanceof Value value) {
        if (!put(value, batch.column(value.position()), row)) {
          return null;
        }
      } else {
        byte[] hash = hash((Group) part, batch, row);
        if (hash == null) {
          return null;
        }
        putGuid(hash, 0, AS_CAST);
      }
      put(',');
    }
    digest.update(text, start, end - start);
    end = start;
    return digest.digest();
  }

  private boolean put(Value value, ColumnVector values, int row) {
    if (values.isNull(row)) {
      // Only the separators within the value remain.
      put(
          switch (value.form()) {
            case SHORT_TEXT -> ":";
            case TIME, TIMESTAMP -> ".";
            case TIMESTAMP_TZ -> ". ";
            default -> "";
          });
      return true;
    }
    return switch (value.form()) {
      // A vector holds a float as the bits of a double.
      case INTEGER, FLOAT -> {
        put(Long.toString(values.longAt(row)));
        yield true;
      }
      case DECIMAL -> putDecimal(values, row, value.column().type().scale());
      case GUID -> {
        putGuid(values.bytes(), values.start(row), IN_ORDER);
        yield true;
      }
      case DATE -> putDate(values.longAt(row));
      case TIME, TIMESTAMP, TIMESTAMP_TZ -> putTime(value.form(), values, row);
      case SHORT_TEXT, LONG_TEXT, MULTI_BYTE_TEXT -> putText(value, values, row);
      case BYTES -> {
        digest.update(values.bytes(), values.start(row), values.length(row));
        putGuid(digest.digest(), 0, AS_CAST);
        yield true;
      }
    };
  }

  private boolean putDecimal(ColumnVector values, int row, int scale) {
    if (!values.isFiniteDecimal(row)) {
      return false;
    }
    BigDecimal number = values.decimalAt(row);
    if (number.scale() > scale && number.stripTrailingZeros().scale() > scale) {
      return false;
    }
    put(number.setScale(scale).toPlainString());
    return true;
  }

  private boolean putDate(long day) {
    if (day < FIRST_DAY || day > LAST_DAY) {
      return false;
    }
    LocalDate date = LocalDate.ofEpochDay(day);
    putTwoDigits(date.getYear() / 100);
    putTwoDigits(date.getYear() % 100);
    put('-');
    putTwoDigits(date.getMonthValue());
    put('-');
    putTwoDigits(date.getDayOfMonth());
    return true;
  }

  private boolean putTime(Form form, ColumnVector values, int row) {
    int offset = values.offsetMinutesAt(row);
    if (values.isInfinite(row) || (offset != 0 && form != Form.TIMESTAMP_TZ)) {
      return false;
    }
    long local = values.longAt(row) + 60L * offset;
    long day = Math.floorDiv(local, DAY_SECONDS);
    if (form == Form.TIME ? day != 0 : !putDate(day)) {
      return false;
    }
    if (form != Form.TIME) {
      put(' ');
    }
    int second = Math.floorMod(local, DAY_SECONDS);
    putTwoDigits(second / 3600);
    put(':');
    putTwoDigits(second / 60 % 60);
    put(':');
    putTwoDigits(second % 60);
    put('.');
    put(Integer.toString(values.nanosAt(row)));
    if (form == Form.TIMESTAMP_TZ) {
      put(' ');
      put(Integer.toString(offset));
    }
    return true;
  }

  /**
   * Pads a char or nchar as the server does. RTRIM on the server would depend on the collation,
   * which may take other characters for spaces.
   */
  private boolean putText(Value value, ColumnVector values, int row) {
    ColumnType type = value.column().type();
    boolean padded = type.kind() == ColumnType.Kind.CHAR;
    byte[] utf8 = values.bytes();
    int from = values.start(row);
    int to = from + values.length(row);
    while (padded && to > from && utf8[to - 1] == ' ') {
      to--;
    }
    // Decoding would replace malformed bytes, as a faulty load would.
    if (!Utf8.isWellFormed(utf8, from, to - from)) {
      return false;
    }
    if (value.form() == Form.SHORT_TEXT) {
      int units = utf16Units(utf8, from, to);
      if (units > type.length()) {
        return false;
      }
      putShortText(utf8, from, to, units, padded ? type.length() - units : 0);
      return true;
    }
    Charset charset = requireNonNullElse(value.charset(), unicode);
    long bytes = digestText(utf8, from, to, charset);
    if (bytes < 0) {
      return false;
    }
    if (padded) {
      long used = value.form() == Form.MULTI_BYTE_TEXT ? bytes : utf16Units(utf8, from, to);
      digest.update(" ".repeat((int) Math.max(0, type.length() - used)).getBytes(charset));
    }
    putGuid(digest.digest(), 0, AS_CAST);
    return true;
  }

  private void putShortText(byte[] utf8, int from, int to, int units, int spaces) {
    put(Integer.toString(asciiBytes == 2 ? 2 * (units + spaces) : to - from + spaces));
    put(':');
    if (asciiBytes == 1) {
      putEncoded(utf8, from, to - from);
    } else if (units == to - from) {
      // Fast path for ASCII text.
      reserve(2 * units);
      for (int at = from; at < to; at++) {
        text[end++] = utf8[at];
        text[end++] = 0;
      }
    } else {
      putEncoded(new String(utf8, from, to - from, UTF_8).getBytes(UTF_16LE), 0, 2 * units);
    }
    for (int space = 0; space < spaces; space++) {
      put(' ');
    }
  }

  /**
   * Adds text to the digest, in pieces because it may be large. Returns its length in the charset,
   * or -1 if the charset lacks one of its characters.
   */
  private long digestText(byte[] utf8, int start, int to, Charset charset) {
    if (charset.equals(UTF_8)) {
      digest.update(utf8, start, to - start);
      return (long) to - start;
    }
    long bytes = 0;
    int from = start;
    while (from < to) {
      int stop = from + Math.min(to - from, PIECE_BYTES);
      while (stop < to && isContinuation(utf8[stop])) {
        stop++;
      }
      String piece = new String(utf8, from, stop - from, UTF_8);
      byte[] encoded = piece.getBytes(charset);
      if (!charset.equals(UTF_16LE) && !new String(encoded, charset).equals(piece)) {
        return -1;
      }
      digest.update(encoded);
      bytes += encoded.length;
      from = stop;
    }
    return bytes;
  }

  private static int utf16Units(byte[] utf8, int from, int to) {
    int units = 0;
    for (int at = from; at < to; at++) {
      // A character of four bytes is a surrogate pair.
      units += isContinuation(utf8[at]) ? 0 : (utf8[at] & 0xF8) == 0xF0 ? 2 : 1;
    }
    return units;
  }

  private static boolean isContinuation(byte utf8) {
    return (utf8 & 0xC0) == 0x80;
  }

  private void putGuid(byte[] bytes, int from, int[] order) {
    for (int at = 0; at < order.length; at++) {
      if (at == 4 || at == 6 || at == 8 || at == 10) {
        put('-');
      }
      int next = bytes[from + order[at]];
      put("0123456789ABCDEF".charAt((next >> 4) & 0xF));
      put("0123456789ABCDEF".charAt(next & 0xF));
    }
  }

  private void putTwoDigits(int number) {
    put((char) ('0' + number / 10));
    put((char) ('0' + number % 10));
  }

  private void put(String ascii) {
    for (int at = 0; at < ascii.length(); at++) {
      put(ascii.charAt(at));
    }
  }

  private void put(char ascii) {
    reserve(2);
    text[end] = (byte) ascii;
    text[end + 1] = 0;
    end += asciiBytes;
  }

  private void putEncoded(byte[] bytes, int from, int length) {
    reserve(length);
    System.arraycopy(bytes, from, text, end, length);
    end += length;
  }

  private void reserve(int bytes) {
    if (end + bytes > text.length) {
      text = Arrays.copyOf(text, 2 * (end + bytes));
    }
  }
}
