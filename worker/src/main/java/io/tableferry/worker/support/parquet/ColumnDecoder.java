package io.tableferry.worker.support.parquet;

import com.google.common.base.Utf8;
import com.google.common.math.IntMath;
import io.tableferry.worker.rows.Bytes;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Kind;
import io.tableferry.worker.rows.ColumnVector;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Optional;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DateLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.EnumLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.JsonLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.StringLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.UUIDLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.UnknownLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** A column of a Parquet file, with the function that decodes its values. */
record ColumnDecoder(Column column, ColumnDescriptor descriptor, Decoder decoder) {
  private static final long JULIAN_DAY_OF_1970 = 2_440_588;
  private static final long SECONDS_PER_DAY = 86_400;
  private static final int NANOS_PER_SECOND = 1_000_000_000;
  private static final int MAX_PRECISION = 1000;

  /** Decodes one value, which is not NULL. */
  interface Decoder {
    void take(PlainValue from, ColumnVector into);
  }

  private record Typed(ColumnType type, Decoder decoder) {
    Typed(Kind kind, Decoder decoder) {
      this(ColumnType.of(kind), decoder);
    }
  }

  /** Empty for a nested column, and for a type that Tableferry cannot copy. */
  static Optional<ColumnDecoder> of(Type field, ParquetCalendar calendar) {
    return nested(field) ? Optional.empty() : ofValues(field.asPrimitiveType(), calendar);
  }

  /** Decodes the values of a field, even if it is repeated or part of a nested column. */
  static Optional<ColumnDecoder> ofValues(PrimitiveType type, ParquetCalendar calendar) {
    boolean nullable = type.isRepetition(Type.Repetition.OPTIONAL);
    return Optional.ofNullable(
            type.getLogicalTypeAnnotation() == null
                ? physical(type, calendar)
                : logical(type, calendar))
        .map(
            typed ->
                new ColumnDecoder(
                    new Column(type.getName(), typed.type(), nullable, valueDeclaration(type)),
                    new ColumnDescriptor(new String[] {type.getName()}, type, 0, nullable ? 1 : 0),
                    typed.decoder()));
  }

  static String declaration(Type field) {
    LogicalTypeAnnotation logical = field.getLogicalTypeAnnotation();
    if (nested(field)) {
      boolean repeated = field.isRepetition(Type.Repetition.REPEATED);
      return ParquetFile.NESTED + (repeated ? "LIST" : logical != null ? logical : "STRUCT");
    }
    return valueDeclaration(field.asPrimitiveType());
  }

  private static String valueDeclaration(PrimitiveType type) {
    LogicalTypeAnnotation logical = type.getLogicalTypeAnnotation();
    return logical == null ? type.getPrimitiveTypeName().name() : logical.toString();
  }

  static boolean nested(Type field) {
    return !field.isPrimitive() || field.isRepetition(Type.Repetition.REPEATED);
  }

  private static Typed physical(PrimitiveType type, ParquetCalendar calendar) {
    return switch (type.getPrimitiveTypeName()) {
      case BOOLEAN ->
          new Typed(Kind.BOOLEAN, (from, into) -> into.setLong(from.bytes()[from.start()]));
      case INT32 -> new Typed(Kind.INTEGER, (from, into) -> into.setLong(from.asInt()));
      case INT64 -> new Typed(Kind.BIGINT, (from, into) -> into.setLong(from.asLong()));
      case FLOAT ->
          new Typed(Kind.REAL, (from, into) -> into.setDouble(Float.intBitsToFloat(from.asInt())));
      case DOUBLE ->
          new Typed(
              Kind.DOUBLE, (from, into) -> into.setDouble(Double.longBitsToDouble(from.asLong())));
      case BINARY -> new Typed(Kind.VARBINARY, ColumnDecoder::bytes);
      case FIXED_LEN_BYTE_ARRAY ->
          new Typed(ColumnType.sized(Kind.BINARY, type.getTypeLength()), ColumnDecoder::bytes);
      case INT96 ->
          new Typed(
              ColumnType.temporal(Kind.TIMESTAMP, 9), (from, into) -> int96(from, into, calendar));
    };
  }

  private static @Nullable Typed logical(PrimitiveType type, ParquetCalendar calendar) {
    LogicalTypeAnnotation logical = type.getLogicalTypeAnnotation();
    if (logical instanceof StringLogicalTypeAnnotation
        || logical instanceof EnumLogicalTypeAnnotation) {
      return new Typed(Kind.VARCHAR, ColumnDecoder::text);
    }
    if (logical instanceof JsonLogicalTypeAnnotation) {
      return new Typed(Kind.JSON, ColumnDecoder::text);
    }
    if (logical instanceof UUIDLogicalTypeAnnotation) {
      return new Typed(Kind.UUID, ColumnDecoder::bytes);
    }
    if (logical instanceof UnknownLogicalTypeAnnotation) {
      // Parquet gives this type to a column that holds only NULL.
      return new Typed(Kind.VARCHAR, (from, into) -> into.setUnreadable());
    }
    if (logical instanceof IntLogicalTypeAnnotation integer) {
      return integer(integer);
    }
    if (logical instanceof DecimalLogicalTypeAnnotation decimal
        && decimal.getPrecision() <= MAX_PRECISION) {
      return new Typed(
          ColumnType.decimal(decimal.getPrecision(), decimal.getScale()),
          decimal(type.getPrimitiveTypeName(), decimal.getScale()));
    }
    if (logical instanceof DateLogicalTypeAnnotation) {
      return new Typed(Kind.DATE, (from, into) -> date(from.asInt(), into, calendar));
    }
    if (logical instanceof TimeLogicalTypeAnnotation time) {
      return time(time.getUnit());
    }
    if (logical instanceof TimestampLogicalTypeAnnotation timestamp) {
      return timestamp(timestamp, calendar);
    }
    return null;
  }

  private static Typed integer(IntLogicalTypeAnnotation type) {
    Decoder int32 = (from, into) -> into.setLong(from.asInt());
    return switch (type.getBitWidth()) {
      case 8 -> new Typed(type.isSigned() ? Kind.SMALLINT : Kind.TINYINT, int32);
      case 16 -> new Typed(type.isSigned() ? Kind.SMALLINT : Kind.INTEGER, int32);
      case 32 ->
          type.isSigned()
              ? new Typed(Kind.INTEGER, int32)
              : new Typed(
                  Kind.BIGINT, (from, into) -> into.setLong(Integer.toUnsignedLong(from.asInt())));
      default ->
          type.isSigned()
              ? new Typed(Kind.BIGINT, (from, into) -> into.setLong(from.asLong()))
              : new Typed(
                  ColumnType.decimal(20, 0),
                  (from, into) -> into.setText(Long.toUnsignedString(from.asLong())));
    };
  }

  private static Decoder decimal(PrimitiveTypeName physical, int scale) {
    return switch (physical) {
      case INT32 -> (from, into) -> into.setDecimal(from.asInt(), scale);
      case INT64 -> (from, into) -> into.setDecimal(from.asLong(), scale);
      default ->
          (from, into) ->
              into.setDecimal(
                  new BigDecimal(new BigInteger(from.bytes(), from.start(), from.length()), scale));
    };
  }

  /** DuckDB writes an infinite date or timestamp as plus or minus the largest integer. */
  private static void date(int days, ColumnVector into, ParquetCalendar calendar) {
    if (Math.abs((long) days) == Integer.MAX_VALUE) {
      into.setLong(days > 0 ? ColumnVector.INFINITY : ColumnVector.MINUS_INFINITY);
    } else if (days < calendar.firstDay()) {
      into.setUnreadable();
    } else {
      into.setLong(days);
    }
  }

  private static Typed time(TimeUnit unit) {
    int perSecond = IntMath.pow(10, digits(unit));
    return new Typed(
        ColumnType.temporal(Kind.TIME, digits(unit)),
        (from, into) -> {
          long ticks = unit == TimeUnit.MILLIS ? from.asInt() : from.asLong();
          if (ticks < 0 || ticks > SECONDS_PER_DAY * perSecond) {
            into.setUnreadable();
          } else {
            setTicks(ticks, perSecond, into);
          }
        });
  }

  private static Typed timestamp(TimestampLogicalTypeAnnotation type, ParquetCalendar calendar) {
    int perSecond = IntMath.pow(10, digits(type.getUnit()));
    return new Typed(
        ColumnType.temporal(
            type.isAdjustedToUTC() ? Kind.TIMESTAMP_TZ : Kind.TIMESTAMP, digits(type.getUnit())),
        (from, into) -> {
          long ticks = from.asLong();
          if (ticks == Long.MAX_VALUE || ticks == -Long.MAX_VALUE) {
            into.setTime(ticks > 0 ? ColumnVector.INFINITY : ColumnVector.MINUS_INFINITY, 0, 0);
          } else if (Math.floorDiv(ticks, perSecond) < calendar.firstSecond()) {
            into.setUnreadable();
          } else {
            setTicks(ticks, perSecond, into);
          }
        });
  }

  private static void setTicks(long ticks, int perSecond, ColumnVector into) {
    into.setTime(
        Math.floorDiv(ticks, perSecond),
        Math.floorMod(ticks, perSecond) * (NANOS_PER_SECOND / perSecond),
        0);
  }

  private static int digits(TimeUnit unit) {
    return switch (unit) {
      case MILLIS -> 3;
      case MICROS -> 6;
      case NANOS -> 9;
    };
  }

  private static void int96(PlainValue from, ColumnVector into, ParquetCalendar calendar) {
    long nanosOfDay = from.asLong();
    int julianDay = Bytes.getInt(from.bytes(), from.start() + Long.BYTES);
    long seconds =
        (julianDay - JULIAN_DAY_OF_1970) * SECONDS_PER_DAY
            + Math.floorDiv(nanosOfDay, NANOS_PER_SECOND);
    // A negative day is unreadable: Spark's arithmetic overflows for dates in the far future.
    if (julianDay < 0 || seconds < calendar.firstInt96Second()) {
      into.setUnreadable();
    } else {
      into.setTime(seconds, Math.floorMod(nanosOfDay, NANOS_PER_SECOND), 0);
    }
  }

  private static void bytes(PlainValue from, ColumnVector into) {
    into.setBytes(from.bytes(), from.start(), from.length());
  }

  private static void text(PlainValue from, ColumnVector into) {
    if (Bytes.isAscii(from.bytes(), from.start(), from.length())
        || Utf8.isWellFormed(from.bytes(), from.start(), from.length())) {
      bytes(from, into);
    } else {
      into.setUnreadable();
    }
  }
}
