package io.tableferry.testkit.tds.wire;

import com.google.common.primitives.Bytes;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.Kind.Family;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import io.tableferry.testkit.tds.values.Temporals;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.OffsetDateTime;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Reads the value of a parameter, or of a column in a bulk load. */
public final class ValueReader {
  private ValueReader() {}

  public static @Nullable Object read(Request in, WireType wire) throws IOException {
    SqlType type = wire.type();
    if (type.kind() == Kind.VECTOR) {
      return bounded(in, type);
    } else if (type.family() == Family.TEXT || type.family() == Family.BYTES) {
      byte[] bytes = type.size() == SqlType.MAX ? chunked(in) : bounded(in, type);
      return bytes == null || type.family() == Family.BYTES ? bytes : type.decode(bytes);
    }
    int length = wire.fixedLength() > 0 ? wire.fixedLength() : in.u8();
    if (length == 0) {
      return null;
    }
    return switch (type.kind()) {
      case BIT, TINYINT, BIGINT -> in.unsigned(length);
      case SMALLINT, INT -> in.signed(length);
      case REAL -> (double) Float.intBitsToFloat((int) in.unsigned(4));
      case FLOAT -> Double.longBitsToDouble(in.unsigned(8));
      case SMALLMONEY -> BigDecimal.valueOf(in.signed(4), 4);
      case MONEY -> BigDecimal.valueOf((in.unsigned(4) << 32) | in.unsigned(4), 4);
      case DECIMAL, NUMERIC -> {
        int sign = in.u8() == 0 ? -1 : 1;
        byte[] magnitude = in.bytes(length - 1);
        Bytes.reverse(magnitude);
        yield new BigDecimal(new BigInteger(sign, magnitude), type.scale());
      }
      case UNIQUEIDENTIFIER ->
          new UUID(
              (in.unsigned(4) << 32) | (in.unsigned(2) << 16) | in.unsigned(2),
              Long.reverseBytes(in.unsigned(8)));
      default -> temporal(in, wire);
    };
  }

  private static OffsetDateTime temporal(Request in, WireType wire) throws IOException {
    Kind kind = wire.type().kind();
    if (kind == Kind.SMALLDATETIME) {
      return Temporals.of(
          Temporals.YEAR_1900 + in.u16() * Temporals.DAY + in.u16() * Temporals.MINUTE, 0);
    } else if (kind == Kind.DATETIME) {
      long day = Temporals.YEAR_1900 + in.signed(4) * Temporals.DAY;
      return Temporals.of(day + Temporals.fromThreeHundredths(in.unsigned(4)), 0);
    }
    long time =
        kind == Kind.DATE
            ? 0
            : in.unsigned(wire.timeLength()) * Temporals.unit(wire.type().scale());
    long day = kind == Kind.TIME ? Temporals.YEAR_1900 : in.unsigned(3) * Temporals.DAY;
    return Temporals.of(day + time, kind == Kind.DATETIMEOFFSET ? (short) in.u16() : 0);
  }

  private static byte @Nullable [] bounded(Request in, SqlType type) throws IOException {
    int length = in.u16();
    if (length == 0xFFFF) {
      return null;
    } else if (length > type.maxBytes()) {
      throw new SqlError(4815, "Received an invalid column length from the bcp client.");
    }
    return in.bytes(length);
  }

  private static byte @Nullable [] chunked(Request in) throws IOException {
    if (in.unsigned(8) == -1) {
      return null;
    }
    ByteArrayOutputStream value = new ByteArrayOutputStream();
    for (long length = in.unsigned(4); length > 0; length = in.unsigned(4)) {
      value.writeBytes(in.bytes(Math.toIntExact(length)));
    }
    return value.toByteArray();
  }
}
