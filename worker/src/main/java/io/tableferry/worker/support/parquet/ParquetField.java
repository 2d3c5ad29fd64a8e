package io.tableferry.worker.support.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BINARY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BOOLEAN;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.DOUBLE;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.FLOAT;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT32;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT64;

import io.tableferry.worker.rows.ColumnVector;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Arrays;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Types;

/** A nullable column to write to a Parquet file, with the function that encodes its values. */
public record ParquetField(PrimitiveType type, Encoder encoder) {
  private static final int MAX_INT_DIGITS = 9;

  /** Writes one value, which is not NULL. */
  public interface Encoder {
    void write(ColumnVector values, int row, PlainValues into);
  }

  /** Formats one value, which is not NULL, as text. */
  public interface Spelling {
    String at(ColumnVector values, int row);
  }

  /** The same column with a logical type, which tells readers what the values mean. */
  public ParquetField as(LogicalTypeAnnotation meaning) {
    return new ParquetField(type.withLogicalTypeAnnotation(meaning), encoder);
  }

  /** For times and timestamps that are whole microseconds. */
  public static ParquetField micros(String name) {
    return of(
        name,
        INT64,
        (values, row, into) ->
            into.putLong(
                Math.multiplyExact(values.longAt(row), 1_000_000) + values.nanosAt(row) / 1000));
  }

  public static ParquetField uuid(String name) {
    return new ParquetField(
        Types.optional(FIXED_LEN_BYTE_ARRAY)
            .length(16)
            .as(LogicalTypeAnnotation.uuidType())
            .named(name),
        (values, row, into) ->
            into.putFixed(values.bytes(), values.start(row), values.length(row)));
  }

  public static ParquetField bool(String name) {
    return of(name, BOOLEAN, (values, row, into) -> into.putByte(values.longAt(row) != 0 ? 1 : 0));
  }

  public static ParquetField int32(String name) {
    return of(name, INT32, (values, row, into) -> into.putInt(Math.toIntExact(values.longAt(row))));
  }

  public static ParquetField int64(String name) {
    return of(name, INT64, (values, row, into) -> into.putLong(values.longAt(row)));
  }

  public static ParquetField float32(String name) {
    return of(
        name,
        FLOAT,
        (values, row, into) -> into.putInt(Float.floatToIntBits((float) values.doubleAt(row))));
  }

  public static ParquetField float64(String name) {
    return of(
        name,
        DOUBLE,
        (values, row, into) -> into.putLong(Double.doubleToLongBits(values.doubleAt(row))));
  }

  /** A decimal in the fewest bytes that hold its precision, as Hive's readers expect. */
  public static ParquetField decimal(String name, int precision, int scale) {
    int length = BigInteger.TEN.pow(precision).bitLength() / 8 + 1;
    return new ParquetField(
        Types.optional(FIXED_LEN_BYTE_ARRAY)
            .length(length)
            .as(LogicalTypeAnnotation.decimalType(scale, precision))
            .named(name),
        precision <= ColumnVector.MAX_LONG_DIGITS
            ? (values, row, into) -> {
              long units = values.unscaledAt(row, scale);
              for (int shift = 8 * (length - 1); shift >= 0; shift -= 8) {
                into.putByte((int) (units >> shift));
              }
            }
            : (values, row, into) -> {
              byte[] digits =
                  values
                      .decimalAt(row)
                      .setScale(scale, RoundingMode.UNNECESSARY)
                      .unscaledValue()
                      .toByteArray();
              byte[] padded = new byte[length];
              Arrays.fill(padded, (byte) (digits[0] >> 7));
              System.arraycopy(digits, 0, padded, length - digits.length, digits.length);
              into.putFixed(padded, 0, length);
            });
  }

  /** A decimal stored as an integer if it fits one, as Spark does. That is fastest to read. */
  public static ParquetField compactDecimal(String name, int precision, int scale) {
    if (precision > ColumnVector.MAX_LONG_DIGITS) {
      return decimal(name, precision, scale);
    }
    ParquetField units =
        precision <= MAX_INT_DIGITS
            ? of(
                name,
                INT32,
                (values, row, into) -> into.putInt(Math.toIntExact(values.unscaledAt(row, scale))))
            : of(name, INT64, (values, row, into) -> into.putLong(values.unscaledAt(row, scale)));
    return units.as(LogicalTypeAnnotation.decimalType(scale, precision));
  }

  public static ParquetField binary(String name) {
    return of(
        name,
        BINARY,
        (values, row, into) ->
            into.putBytes(values.bytes(), values.start(row), values.length(row)));
  }

  public static ParquetField text(String name) {
    return binary(name).as(LogicalTypeAnnotation.stringType());
  }

  public static ParquetField spelt(String name, Spelling spelling) {
    return new ParquetField(
        text(name).type(),
        (values, row, into) -> {
          byte[] text = spelling.at(values, row).getBytes(UTF_8);
          into.putBytes(text, 0, text.length);
        });
  }

  private static ParquetField of(String name, PrimitiveTypeName type, Encoder encoder) {
    return new ParquetField(Types.optional(type).named(name), encoder);
  }
}
