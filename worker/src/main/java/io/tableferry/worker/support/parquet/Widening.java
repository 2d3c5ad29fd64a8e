package io.tableferry.worker.support.parquet;

import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Family;
import io.tableferry.worker.rows.ColumnType.Kind;
import java.util.Map;
import java.util.Optional;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/** Reads a column whose type differs between files as one type that holds every value exactly. */
public final class Widening {
  private static final Map<Kind, Integer> DIGITS =
      Map.of(Kind.TINYINT, 3, Kind.SMALLINT, 5, Kind.INTEGER, 10, Kind.BIGINT, 19);

  private Widening() {}

  /** The type that holds the values of both columns, if there is one. */
  public static Optional<ColumnType> common(Column one, Column other) {
    if (ParquetFile.isNested(one) != ParquetFile.isNested(other)) {
      return Optional.empty();
    }
    // A file does not say whether its INT96 timestamps are in UTC.
    if (!one.type().equals(other.type())
        && (one.declaration().equals("INT96") || other.declaration().equals("INT96"))) {
      return Optional.empty();
    }
    return common(one.type(), other.type());
  }

  private static Optional<ColumnType> common(ColumnType one, ColumnType other) {
    if (one.equals(other)) {
      return Optional.of(one);
    }
    if (one.family().compareTo(other.family()) > 0) {
      return common(other, one);
    }
    if (one.family() == Family.INTEGER && other.family() == Family.DECIMAL) {
      return common(ColumnType.decimal(digits(one), 0), other);
    }
    if (one.family() == Family.INTEGER && other.family() == Family.FLOAT) {
      return one.kind() == Kind.BIGINT ? Optional.empty() : Optional.of(ColumnType.of(Kind.DOUBLE));
    }
    if (one.family() != other.family()) {
      return Optional.empty();
    }
    int scale = Math.max(one.scale(), other.scale());
    return Optional.ofNullable(
        switch (one.family()) {
          case INTEGER -> digits(one) > digits(other) ? one : other;
          case FLOAT -> ColumnType.of(Kind.DOUBLE);
          case DECIMAL ->
              ColumnType.decimal(
                  Math.max(one.length() - one.scale(), other.length() - other.scale()) + scale,
                  scale);
          case TEXT -> ColumnType.of(Kind.VARCHAR);
          case BYTES -> ColumnType.of(Kind.VARBINARY);
          case TIME, TIMESTAMP, TIMESTAMP_TZ -> ColumnType.temporal(one.kind(), scale);
          case BOOLEAN, UUID, DATE -> null;
        });
  }

  private static int digits(ColumnType integer) {
    return DIGITS.getOrDefault(integer.kind(), 0);
  }

  /**
   * Decodes a file's column as the wanted type. That type can be unrelated only if the footer says
   * that all values are NULL, so any other value is then unreadable.
   */
  static ColumnDecoder.Decoder decoder(ColumnDecoder own, ColumnType wanted) {
    ColumnType type = own.column().type();
    if (!common(type, wanted).equals(Optional.of(wanted))) {
      return (from, into) -> into.setUnreadable();
    }
    if (type.family() == wanted.family()) {
      return own.decoder();
    }
    boolean int64 =
        own.descriptor().getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.INT64;
    if (wanted.family() == Family.FLOAT) {
      return (from, into) -> into.setDouble(from.asInt());
    }
    // A BIGINT that is stored in 32 bits is unsigned.
    return type.kind() != Kind.BIGINT
        ? (from, into) -> into.setDecimal(from.asInt(), 0)
        : (from, into) ->
            into.setDecimal(int64 ? from.asLong() : Integer.toUnsignedLong(from.asInt()), 0);
  }
}
