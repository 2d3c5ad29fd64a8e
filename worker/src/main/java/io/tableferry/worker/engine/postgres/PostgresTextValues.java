package io.tableferry.worker.engine.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.util.HexFormat;
import java.util.Objects;

/**
 * Parses values in PostgreSQL's text format, as the server writes it under {@link
 * PostgresSettings}. The results must equal those that a copy reads in the binary format.
 */
final class PostgresTextValues {
  private static final CharMatcher DIGIT = CharMatcher.inRange('0', '9');
  private static final CharMatcher NEGATIVE = CharMatcher.anyOf("-(\u2212");
  private static final int NANO_DIGITS = 9;
  private static final int UUID_BYTES = 16;

  private PostgresTextValues() {}

  /** The vector may keep the array, so the caller must not change it afterwards. */
  static void set(ColumnType type, byte[] in, int start, int end, ColumnVector into) {
    switch (type.kind()) {
      case BOOLEAN -> into.setLong(in[start] == 't' ? 1 : 0);
      // The lowest bigint overflows twice, when parsed and when negated, and so comes out right.
      case TINYINT, SMALLINT, INTEGER, BIGINT ->
          into.setLong(in[start] == '-' ? -number(in, start + 1, end) : number(in, start, end));
      case REAL -> into.setDouble(Float.parseFloat(text(in, start, end)));
      case DOUBLE -> into.setDouble(Double.parseDouble(text(in, start, end)));
      case DECIMAL -> {
        if (type.plain()) {
          into.setBytes(in, start, end - start);
        } else {
          into.setDecimal(money(text(in, start, end), type.scale()));
        }
      }
      case CHAR, VARCHAR, JSON, XML -> into.keepBytes(in, start, end - start);
      case BINARY, VARBINARY -> hex(in, start + "\\x".length(), (end - start) / 2 - 1, into);
      case UUID -> hex(in, start, UUID_BYTES, into);
      case DATE -> into.setLong(isInfinite(in, end) ? infinity(in, start) : days(in, start, end));
      case TIME -> time(in, start, end, 0, into);
      case TIMESTAMP, TIMESTAMP_TZ -> {
        if (isInfinite(in, end)) {
          into.setTime(infinity(in, start), 0, 0);
        } else {
          // The session's time zone is UTC, so an offset is always +00.
          time(in, indexOf(' ', in, start, end) + 1, end, days(in, start, end), into);
        }
      }
    }
  }

  private static String text(byte[] in, int start, int end) {
    return new String(in, start, end - start, UTF_8);
  }

  /** Decodes {@code length} pairs of hex digits, and skips the hyphens of a UUID. */
  private static void hex(byte[] in, int start, int length, ColumnVector into) {
    byte[] bytes = new byte[length];
    int at = start;
    for (int index = 0; index < length; index++, at += 2) {
      at += in[at] == '-' ? 1 : 0;
      bytes[index] =
          (byte) ((HexFormat.fromHexDigit(in[at]) << 4) | HexFormat.fromHexDigit(in[at + 1]));
    }
    into.keepBytes(bytes, 0, length);
  }

  /** Symbols depend on lc_monetary. But every locale writes all decimals, so the digits suffice. */
  private static BigDecimal money(String text, int scale) {
    BigDecimal amount = new BigDecimal(new BigInteger(DIGIT.retainFrom(text)), scale);
    return NEGATIVE.matchesAnyOf(text) ? amount.negate() : amount;
  }

  /** Only "infinity" and "-infinity" end with a y. */
  private static boolean isInfinite(byte[] in, int end) {
    return in[end - 1] == 'y';
  }

  private static long infinity(byte[] in, int start) {
    return in[start] == '-' ? ColumnVector.MINUS_INFINITY : ColumnVector.INFINITY;
  }

  /** Reads the date at the start. Its year has four digits or more, and " BC" may end the value. */
  private static long days(byte[] in, int start, int end) {
    int dash = indexOf('-', in, start, end);
    int year = (int) number(in, start, dash);
    return LocalDate.of(
            in[end - 1] == 'C' ? 1 - year : year, pair(in, dash + 1), pair(in, dash + 4))
        .toEpochDay();
  }

  /** Reads hh:mm:ss and any fraction. LocalTime cannot, because the hour may be 24. */
  private static void time(byte[] in, int start, int end, long days, ColumnVector into) {
    int nanos = 0;
    int next = start + "00:00:00.".length();
    if (next < end && in[next - 1] == '.') {
      for (int digit = 0; digit < NANO_DIGITS; digit++) {
        boolean given = next < end && DIGIT.matches((char) in[next]);
        nanos = 10 * nanos + (given ? in[next++] - '0' : 0);
      }
    }
    long minutes = (days * 24 + pair(in, start)) * 60 + pair(in, start + 3);
    into.setTime(minutes * 60 + pair(in, start + 6), nanos, 0);
  }

  private static int pair(byte[] in, int start) {
    return (int) number(in, start, start + 2);
  }

  /** Throws at anything but a digit. */
  private static long number(byte[] in, int start, int end) {
    long number = 0;
    for (int at = start; at < end; at++) {
      number = 10 * number + Objects.checkIndex(in[at] - '0', 10);
    }
    return number;
  }

  /** Throws if the value lacks the character. */
  private static int indexOf(char wanted, byte[] in, int start, int end) {
    int at = start;
    while (in[Objects.checkIndex(at, end)] != wanted) {
      at++;
    }
    return at;
  }
}
