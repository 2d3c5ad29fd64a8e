package io.tableferry.worker.support.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.worker.rows.ColumnVector;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Arrays;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Types;

/** A column of a Parquet file, which may always be NULL, and how a value gets into it. */
public record ParquetField(PrimitiveType type, Encoder encoder) {
  private static final int MAX_INT_DIGITS = 9;

  /** Writes one value, which is not NULL. */
  public interface Encoder {
    void write(ColumnVector values, int row, PlainValues into);
  }

  /** Spells one value, which is not NULL. */
  public interface Spelling {
    String at(ColumnVector values, int row);
  }

  /** The same values, with a meaning for readers. */
  public ParquetField as(LogicalTypeAnnotation meaning) {
    return new ParquetField(type.withLogicalTypeAnnotation(meaning), encoder);
  }

  /** For times and timestamps that are whole microseconds. */
  public static ParquetField micros(String name) {
    return new ParquetField(
        Types.optional(PrimitiveTypeName.INT64).named(name),
        (values, row, into) ->
            into.putLong(
                Math.multiplyExact(values.longAt(row), 1_000_000) + values.nanosAt(row) / 1000));
  }

  public static ParquetField uuid(String name) {
    return new ParquetField(
        Types.optional(PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY)
            .length(16)
            .as(LogicalTypeAnnotation.uuidType())
            .named(name),
        (values, row, into) ->
            into.putFixed(values.bytes(), values.start(row), values.length(row)));
  }

  public static ParquetField bool(String name) {
    return new ParquetField(
        Types.optional(PrimitiveTypeName.BOOLEAN).named(name),
        (values, row, into) -> into.putByte(values.longAt(row) != 0 ? 1 : 0));
  }

  public static ParquetField int32(String name) {
    return new ParquetField(
        Types.optional(PrimitiveTypeName.INT32).named(name),
        (values, row, into) -> into.putInt(Math.toIntExact(values.longAt(row))));
  }

  public static ParquetField int64(String name) {
    return new ParquetField(
        Types.optional(PrimitiveTypeName.INT64).named(name),
        (values, row, into) -> into.putLong(values.longAt(row)));
  }

  public static ParquetField float32(String name) {
    return new ParquetField(
        Types.optional(PrimitiveTypeName.FLOAT).named(name),
        (values, row, into) -> into.putInt(Float.floatToIntBits((float) values.doubleAt(row))));
  }

  public static ParquetField float64(String name) {
    return new ParquetField(
        Types.optional(PrimitiveTypeName.DOUBLE).named(name),
        (values, row, into) -> into.putLong(Double.doubleToLongBits(values.doubleAt(row))));
  }

  /**
   * In the fewest bytes that hold the precision, which is the length that Hive's readers expect.
   */
  public static ParquetField decimal(String name, int precision, int scale) {
    int length = BigInteger.TEN.pow(precision).bitLength() / 8 + 1;
    return new ParquetField(
        Types.optional(PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY)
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

  /** As an integer where its digits fit one, which is how Spark writes it and quickest to read. */
  public static ParquetField compactDecimal(String name, int precision, int scale) {
    if (precision <= MAX_INT_DIGITS) {
      return new ParquetField(
          Types.optional(PrimitiveTypeName.INT32)
              .as(LogicalTypeAnnotation.decimalType(scale, precision))
              .named(name),
          (values, row, into) -> into.putInt(Math.toIntExact(values.unscaledAt(row, scale))));
    }
    return precision > ColumnVector.MAX_LONG_DIGITS
        ? decimal(name, precision, scale)
        : new ParquetField(
            Types.optional(PrimitiveTypeName.INT64)
                .as(LogicalTypeAnnotation.decimalType(scale, precision))
                .named(name),
            (values, row, into) -> into.putLong(values.unscaledAt(row, scale)));
  }

  public static ParquetField binary(String name) {
    return new ParquetField(
        Types.optional(PrimitiveTypeName.BINARY).named(name), ParquetField::writeBytes);
  }

  public static ParquetField text(String name) {
    return new ParquetField(string(name), ParquetField::writeBytes);
  }

  public static ParquetField spelt(String name, Spelling spelling) {
    return new ParquetField(
        string(name),
        (values, row, into) -> {
          byte[] text = spelling.at(values, row).getBytes(UTF_8);
          into.putBytes(text, 0, text.length);
        });
  }

  private static PrimitiveType string(String name) {
    return Types.optional(PrimitiveTypeName.BINARY)
        .as(LogicalTypeAnnotation.stringType())
        .named(name);
  }

  private static void writeBytes(ColumnVector values, int row, PlainValues into) {
    into.putBytes(values.bytes(), values.start(row), values.length(row));
  }
}
