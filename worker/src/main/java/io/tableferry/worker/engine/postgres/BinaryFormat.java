package io.tableferry.worker.engine.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.worker.rows.Bytes;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnVector;
import java.sql.SQLException;
import java.util.List;

/** The constants of COPY's binary format, and the conversion of its numerics to and from text. */
final class BinaryFormat {
  /** The file signature, followed by zero flags and an empty header extension. */
  static final String HEADER = "PGCOPY\n\377\r\n\0" + "\0".repeat(8);

  static final short TRAILER = -1;
  static final int NULL_LENGTH = -1;
  static final byte JSONB_VERSION = 1;

  /** PostgreSQL counts dates from 2000-01-01, which is this many days after 1970-01-01. */
  static final int EPOCH_DAYS = 10_957;

  static final long EPOCH_SECONDS = EPOCH_DAYS * 86_400L;

  // Values of a numeric's sign field. A numeric consists of its digit count, the weight of its
  // first digit, its sign, its display scale, and its digits in base 10,000.
  private static final int NEGATIVE = 0x4000;
  private static final int NAN = 0xC000;
  private static final int INFINITY = 0xD000;
  private static final int MINUS_INFINITY = 0xF000;

  /**
   * The longest text of a numeric: 131,072 digits before the point, 16,383 after it (rounded up to
   * groups of four), the point and a sign.
   */
  static final int MAX_NUMERIC_TEXT = 147_458;

  private BinaryFormat() {}

  /** How many bytes come before each column's values: 1 for the version of jsonb, otherwise 0. */
  static int[] prefixLengths(List<Column> columns) {
    return columns.stream()
        .mapToInt(column -> column.declaration().equals(PostgresTypes.JSONB) ? 1 : 0)
        .toArray();
  }

  /** Writes the numeric that starts at offset {@code at} as text, and returns the text's length. */
  static int numericToText(byte[] in, int at, byte[] text) {
    int count = Short.toUnsignedInt(Bytes.getBigShort(in, at));
    int weight = Bytes.getBigShort(in, at + 2);
    int sign = Short.toUnsignedInt(Bytes.getBigShort(in, at + 4));
    int scale = Bytes.getBigShort(in, at + 6);
    if (sign >= NAN) {
      byte[] word =
          (sign == NAN ? "NaN" : sign == INFINITY ? "Infinity" : "-Infinity").getBytes(UTF_8);
      System.arraycopy(word, 0, text, 0, word.length);
      return word.length;
    }
    int length = 0;
    if (sign == NEGATIVE) {
      text[length++] = '-';
    }
    // A group is four decimal digits. Group 0 ends at the decimal point; negative groups follow it.
    for (int group = Math.max(weight, 0); 4 * group + 3 >= -scale; group--) {
      int index = weight - group;
      int digits = index >= 0 && index < count ? Bytes.getBigShort(in, at + 8 + 2 * index) : 0;
      if (group == -1) {
        text[length++] = '.';
      }
      boolean first = group == Math.max(weight, 0);
      if (!first || digits >= 1000) {
        text[length++] = (byte) ('0' + digits / 1000);
      }
      if (!first || digits >= 100) {
        text[length++] = (byte) ('0' + digits / 100 % 10);
      }
      if (!first || digits >= 10) {
        text[length++] = (byte) ('0' + digits / 10 % 10);
      }
      text[length++] = (byte) ('0' + digits % 10);
    }
    return length - (-scale & 3);
  }

  /** Writes a decimal as a binary numeric. The server trims the zero digits at both ends. */
  static void textToNumeric(ColumnVector values, int row, CopyInWriter out) throws SQLException {
    byte[] text = values.bytes();
    int start = values.start(row);
    int end = start + values.length(row);
    boolean negative = text[start] == '-';
    if (!values.isFiniteDecimal(row)) {
      int special = text[start] == 'N' ? NAN : negative ? MINUS_INFINITY : INFINITY;
      startNumeric(0, 0, special, 0, out);
      return;
    }
    int first = negative ? start + 1 : start;
    int point = first;
    while (point < end && text[point] != '.') {
      point++;
    }
    int scale = Math.max(0, end - point - 1);
    int wholeGroups = (point - first + 3) / 4;
    int fractionGroups = (scale + 3) / 4;
    startNumeric(
        wholeGroups + fractionGroups, wholeGroups - 1, negative ? NEGATIVE : 0, scale, out);
    for (int group = -wholeGroups; group < fractionGroups; group++) {
      int from = point + 4 * group + (group < 0 ? 0 : 1);
      int value = 0;
      for (int at = from; at < from + 4; at++) {
        value = 10 * value + (at >= first && at < end ? text[at] - '0' : 0);
      }
      out.putShort(value);
    }
  }

  private static void startNumeric(int count, int weight, int sign, int scale, CopyInWriter out)
      throws SQLException {
    out.putInt(Short.BYTES * (4 + count));
    out.putShort(count);
    out.putShort(weight);
    out.putShort(sign);
    out.putShort(scale);
  }
}
