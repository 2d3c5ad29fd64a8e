package io.tableferry.testkit.tds.values;

import io.tableferry.testkit.tds.values.Kind.Family;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Pattern;

/** SQL Server's conversions between types, with its rounding and its errors. */
public final class Conversions {
  public static final int NO_STYLE = -1;

  private static final Pattern GUID =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  /** Parsing XML shortens such an element. The pattern is also valid in PostgreSQL. */
  public static final String EMPTY_ELEMENT = "<(\\w+)></\\1>";

  private Conversions() {}

  /** Converts as an INSERT does, which refuses a value that is too long. */
  public static Object assign(Object value, SqlType from, SqlType to) {
    boolean textAndBytes =
        (from.family() == Family.TEXT && to.family() == Family.BYTES)
            || (from.kind() == Kind.XML && to.kind() != Kind.XML);
    if (textAndBytes) {
      throw new SqlError(
          257,
          "Implicit conversion from data type "
              + from.kind().sqlName()
              + " to "
              + to.kind().sqlName()
              + " is not allowed.");
    }
    return convert(value, from, to, NO_STYLE, false);
  }

  /** CAST and CONVERT, which cut a value that is too long. */
  public static Object cast(Object value, SqlType from, SqlType to, int style) {
    return convert(value, from, to, style, true);
  }

  private static Object convert(Object value, SqlType from, SqlType to, int style, boolean cut) {
    if (from.family() == Family.OPAQUE && !from.equals(to)) {
      return OpaqueValues.from((byte[]) value, from, to);
    } else if (to.kind() == Kind.JSON) {
      return OpaqueValues.json(text(value, from, to, style));
    } else if (to.kind() == Kind.XML && from.kind() != Kind.XML) {
      return text(value, from, to, style).replaceAll(EMPTY_ELEMENT, "<$1/>");
    }
    return switch (to.family()) {
      case WHOLE -> whole(value, from, to);
      case EXACT -> exact(number(value, from, to), to);
      case FLOATING ->
          floating(value instanceof Double d ? d : number(value, from, to).doubleValue(), to);
      case TEXT -> fit(text(value, from, to, style), to, cut);
      case BYTES -> fit(bytes(value, from, to), to, cut);
      case GUID -> guid(value, from, to);
      case TEMPORAL -> Temporals.fit(temporal(value, from, to), to);
      case OPAQUE -> from.equals(to) ? value : OpaqueValues.to(value, to);
    };
  }

  private static long whole(Object value, SqlType from, SqlType to) {
    if (value instanceof String text && !text.matches(" *[+-]?\\d+ *")) {
      throw new SqlError(
          245,
          "Conversion failed when converting the "
              + from.kind().sqlName()
              + " value '"
              + text
              + "' to data type "
              + to.kind().sqlName()
              + ".");
    }
    if (value instanceof byte[] bytes && bytes.length == Long.BYTES && to.kind() == Kind.BIGINT) {
      return ByteBuffer.wrap(bytes).getLong();
    } else if (to.kind() == Kind.BIT) {
      return Math.abs(number(value, from, to).signum());
    }
    try {
      long whole =
          value instanceof Long same
              ? same
              : number(value, from, to).toBigInteger().longValueExact();
      boolean fits =
          switch (to.kind()) {
            case TINYINT -> whole >= 0 && whole <= 255;
            case SMALLINT -> whole == (short) whole;
            case INT -> whole == (int) whole;
            default -> true;
          };
      if (!fits) {
        throw overflow(to);
      }
      return whole;
    } catch (ArithmeticException e) {
      throw overflow(to);
    }
  }

  private static BigDecimal number(Object value, SqlType from, SqlType to) {
    if (value instanceof BigDecimal same) {
      return same;
    } else if (value instanceof Long whole) {
      return BigDecimal.valueOf(whole);
    } else if (value instanceof Double floating) {
      return BigDecimal.valueOf(floating);
    } else if (value instanceof String text) {
      try {
        return new BigDecimal(text.strip());
      } catch (NumberFormatException e) {
        throw new SqlError(
            8114,
            "Error converting data type "
                + from.kind().sqlName()
                + " to "
                + to.kind().sqlName()
                + ".");
      }
    }
    throw clash(from, to);
  }

  private static BigDecimal exact(BigDecimal value, SqlType to) {
    BigDecimal rounded = value.setScale(to.scale(), RoundingMode.HALF_UP);
    boolean fits =
        switch (to.kind()) {
          case MONEY -> rounded.unscaledValue().bitLength() < 64;
          case SMALLMONEY -> rounded.unscaledValue().bitLength() < 32;
          default -> rounded.precision() <= to.size();
        };
    if (!fits) {
      throw overflow(to);
    }
    return rounded;
  }

  private static double floating(double value, SqlType to) {
    double rounded = to.kind() == Kind.REAL ? (double) (float) value : value;
    if (!Double.isFinite(rounded)) {
      throw overflow(to);
    }
    return rounded;
  }

  private static String text(Object value, SqlType from, SqlType to, int style) {
    if (value instanceof String same) {
      return same;
    } else if (value instanceof OffsetDateTime temporal) {
      return Temporals.format(temporal, from, style);
    } else if (value instanceof byte[] bytes) {
      return style <= 0
          ? to.decode(bytes)
          : (style == 1 ? "0x" : "") + HexFormat.of().withUpperCase().formatHex(bytes);
    } else if (value instanceof BigDecimal number) {
      boolean money = from.kind() == Kind.MONEY || from.kind() == Kind.SMALLMONEY;
      return number
          .setScale(money && style != 2 ? 2 : from.scale(), RoundingMode.HALF_UP)
          .toPlainString();
    } else if (value instanceof Double) {
      throw SqlError.unknown("floating-point numbers as text");
    }
    return value.toString().toUpperCase(Locale.ROOT);
  }

  private static String fit(String value, SqlType to, boolean cut) {
    String text = value;
    int length = text.length();
    if (!to.kind().isUnicode()) {
      byte[] bytes = to.encode(text);
      text = to.decode(bytes);
      length = bytes.length;
    }
    if (to.size() != SqlType.MAX && length > to.size()) {
      String kept = to.decode(Arrays.copyOf(to.encode(text), to.maxBytes()));
      if (!cut && !text.substring(kept.length()).matches(" *")) {
        throw new SqlError(
            2628, "String or binary data would be truncated. Truncated value: '" + kept + "'.");
      }
      return kept;
    }
    return to.kind().isPadded() ? text + " ".repeat(to.size() - length) : text;
  }

  private static byte[] bytes(Object value, SqlType from, SqlType to) {
    if (value instanceof byte[] same) {
      return same;
    } else if (value instanceof String text) {
      return from.encode(text);
    } else if (value instanceof Double floating && from.kind() == Kind.FLOAT && to.size() == 8) {
      return ByteBuffer.allocate(Double.BYTES).putDouble(floating).array();
    }
    throw clash(from, to);
  }

  private static byte[] fit(byte[] value, SqlType to, boolean cut) {
    boolean tooLong = to.size() != SqlType.MAX && value.length > to.size();
    if (tooLong && !cut) {
      throw new SqlError(2628, "String or binary data would be truncated.");
    }
    return tooLong || to.kind().isPadded() ? Arrays.copyOf(value, to.size()) : value;
  }

  private static UUID guid(Object value, SqlType from, SqlType to) {
    if (value instanceof UUID same) {
      return same;
    } else if (value instanceof byte[] bytes && bytes.length == 16) {
      // The first three fields are little-endian.
      ByteBuffer fields = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
      long high = (long) fields.getInt() << 32 | (long) fields.getChar() << 16 | fields.getChar();
      return new UUID(high, fields.order(ByteOrder.BIG_ENDIAN).getLong());
    } else if (!(value instanceof String text)) {
      throw clash(from, to);
    } else if (GUID.matcher(text).matches()) {
      return UUID.fromString(text);
    }
    throw new SqlError(
        8169, "Conversion failed when converting from a character string to uniqueidentifier.");
  }

  private static OffsetDateTime temporal(Object value, SqlType from, SqlType to) {
    if (value instanceof OffsetDateTime same) {
      return same;
    } else if (value instanceof String text) {
      return Temporals.parse(text, to);
    }
    throw clash(from, to);
  }

  private static SqlError overflow(SqlType to) {
    return new SqlError(
        8115,
        "Arithmetic overflow error converting expression to data type "
            + to.kind().sqlName()
            + ".");
  }

  public static SqlError clash(SqlType from, SqlType to) {
    return new SqlError(
        206,
        "Operand type clash: "
            + from.kind().sqlName()
            + " is incompatible with "
            + to.kind().sqlName());
  }
}
