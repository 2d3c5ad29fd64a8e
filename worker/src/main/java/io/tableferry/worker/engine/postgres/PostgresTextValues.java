package io.tableferry.worker.engine.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.util.HexFormat;
import java.util.UUID;

/**
 * Reads what the types' output functions write under our sessions' settings, to the very values
 * that a copy reads in binary.
 */
final class PostgresTextValues {
  private static final HexFormat HEX = HexFormat.of();
  private static final CharMatcher DIGIT = CharMatcher.inRange('0', '9');
  private static final CharMatcher NEGATIVE = CharMatcher.anyOf("-(\u2212");
  private static final int NANO_DIGITS = 9;

  private PostgresTextValues() {}

  static void set(ColumnType type, String text, ColumnVector into) {
    switch (type.kind()) {
      case BOOLEAN -> into.setLong(text.equals("t") ? 1 : 0);
      case TINYINT, SMALLINT, INTEGER, BIGINT -> into.setLong(Long.parseLong(text));
      case REAL -> into.setDouble(Float.parseFloat(text));
      case DOUBLE -> into.setDouble(Double.parseDouble(text));
      case DECIMAL -> {
        if (type.plain()) {
          into.setBytes(text.getBytes(UTF_8));
        } else {
          into.setDecimal(money(text, type.scale()));
        }
      }
      case CHAR, VARCHAR, JSON, XML -> keep(text.getBytes(UTF_8), into);
      case BINARY, VARBINARY -> keep(HEX.parseHex(text.substring("\\x".length())), into);
      case UUID -> into.setBytes(HEX.parseHex(text.replace("-", "")));
      case DATE -> into.setLong(text.endsWith("infinity") ? infinity(text) : days(text));
      case TIME -> time(text, 0, 0, into);
      case TIMESTAMP, TIMESTAMP_TZ -> {
        if (text.endsWith("infinity")) {
          into.setTime(infinity(text), 0, 0);
        } else {
          time(text, text.indexOf(' ') + 1, days(text), into); // any offset is +00
        }
      }
    }
  }

  private static void keep(byte[] bytes, ColumnVector into) {
    into.keepBytes(bytes, 0, bytes.length);
  }

  /** Whatever the locale's symbols are, all of the decimals are written. */
  private static BigDecimal money(String text, int scale) {
    BigDecimal amount = new BigDecimal(new BigInteger(DIGIT.retainFrom(text)), scale);
    return NEGATIVE.matchesAnyOf(text) ? amount.negate() : amount;
  }

  private static long infinity(String text) {
    return text.startsWith("-") ? ColumnVector.MINUS_INFINITY : ColumnVector.INFINITY;
  }

  private static long days(String text) {
    int dash = text.indexOf('-');
    int year = Integer.parseInt(text, 0, dash, 10);
    return LocalDate.of(
            text.endsWith(" BC") ? 1 - year : year, pair(text, dash + 1), pair(text, dash + 4))
        .toEpochDay();
  }

  /** The hour may be 24. */
  private static void time(String text, int at, long days, ColumnVector into) {
    int nanos = 0;
    int next = at + "00:00:00.".length();
    if (text.startsWith(".", next - 1)) {
      for (int place = 0; place < NANO_DIGITS; place++) {
        boolean digit = next < text.length() && DIGIT.matches(text.charAt(next));
        nanos = 10 * nanos + (digit ? text.charAt(next++) - '0' : 0);
      }
    }
    into.setTime(
        ((days * 24 + pair(text, at)) * 60 + pair(text, at + 3)) * 60 + pair(text, at + 6),
        nanos,
        0);
  }

  private static int pair(String text, int at) {
    return Integer.parseInt(text, at, at + 2, 10);
  }
}
