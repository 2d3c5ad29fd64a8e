package io.tableferry.worker.engine.files;

import static org.apache.parquet.schema.LogicalTypeAnnotation.dateType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.intType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.jsonType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.timeType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.timestampType;

import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Kind;
import io.tableferry.worker.rows.ValueRule;
import io.tableferry.worker.spi.TargetTypes;
import io.tableferry.worker.spi.TypeTable;
import io.tableferry.worker.spi.TypeText;
import io.tableferry.worker.support.parquet.ParquetField;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.Type;

/** The column types of a Parquet target. See docs/reference/parquet-target.md#types. */
final class LakeTypes implements TargetTypes {
  /** The highest decimal precision that Spark and DuckDB support. */
  private static final int MAX_DIGITS = 38;

  private static final int MICROS = 6;

  /** Just below the year at which microseconds since 1970 overflow 64 bits. */
  private static final int MAX_TIMESTAMP_YEAR = 290_000;

  /** Just below the year at which days since 1970 overflow 32 bits. */
  private static final int MAX_DATE_YEAR = 5_877_000;

  /** A type without parameters: its names (the canonical one first) and its Parquet field. */
  private record Plain(List<String> names, ColumnType type, Function<String, ParquetField> field) {
    Column column(String name) {
      return new Column(name, type, true, names.get(0));
    }
  }

  /** All types except decimal, which has parameters. */
  private static final List<Plain> PLAIN =
      List.of(
          plain(Kind.BOOLEAN, ParquetField::bool, "boolean"),
          plain(Kind.TINYINT, name -> ParquetField.int32(name).as(intType(8, false)), "utinyint"),
          plain(Kind.SMALLINT, name -> ParquetField.int32(name).as(intType(16, true)), "smallint"),
          plain(Kind.INTEGER, ParquetField::int32, "integer", "int"),
          plain(Kind.BIGINT, ParquetField::int64, "bigint"),
          plain(Kind.REAL, ParquetField::float32, "float", "real"),
          plain(Kind.DOUBLE, ParquetField::float64, "double", "double precision"),
          plain(Kind.VARCHAR, ParquetField::text, "string", "text", "varchar"),
          plain(Kind.JSON, name -> ParquetField.binary(name).as(jsonType()), "json"),
          plain(Kind.VARBINARY, ParquetField::binary, "binary", "blob"),
          plain(Kind.UUID, ParquetField::uuid, "uuid"),
          plain(Kind.DATE, name -> ParquetField.int32(name).as(dateType()), "date"),
          timed(Kind.TIME, timeType(false, TimeUnit.MICROS), "time"),
          timed(
              Kind.TIMESTAMP, timestampType(false, TimeUnit.MICROS), "timestamp", "timestamp_ntz"),
          timed(
              Kind.TIMESTAMP_TZ,
              timestampType(true, TimeUnit.MICROS),
              "timestamptz",
              "timestamp with time zone"));

  private static Plain plain(Kind kind, Function<String, ParquetField> field, String... names) {
    return new Plain(List.of(names), ColumnType.of(kind), field);
  }

  private static Plain timed(Kind kind, LogicalTypeAnnotation meaning, String... names) {
    return new Plain(
        List.of(names),
        ColumnType.temporal(kind, MICROS),
        name -> ParquetField.micros(name).as(meaning));
  }

  private static Plain plain(Kind kind) {
    return PLAIN.stream().filter(plain -> plain.type().kind() == kind).findFirst().orElseThrow();
  }

  @Override
  public Column columnFor(Column source, TypeTable sourceTypes) {
    ColumnType from = source.type();
    String name = source.name();
    return switch (from.kind()) {
      case DECIMAL -> {
        int scale = Math.max(0, from.scale());
        int digits = Math.max(0, from.length() - from.scale()) + scale;
        yield decimal(name, from.bounded() ? digits : 0, scale)
            .orElseGet(() -> plain(Kind.VARCHAR).column(name));
      }
      // Spark cannot read a file that has a column of Parquet's UUID or TIME type.
      case CHAR, XML, UUID, TIME -> plain(Kind.VARCHAR).column(name);
      case BINARY -> plain(Kind.VARBINARY).column(name);
      default -> plain(from.kind()).column(name);
    };
  }

  @Override
  public Optional<Column> columnDeclared(String name, String declaration, boolean nullable) {
    TypeText text = TypeText.parse(declaration).orElse(null);
    if (text == null || text.array()) {
      return Optional.empty();
    } else if (Set.of("decimal", "numeric").contains(text.name())) {
      return decimal(name, text.size(0, 0), text.size(1, 0));
    }
    return PLAIN.stream()
        .filter(plain -> text.sizes().isEmpty() && plain.names().contains(text.name()))
        .findFirst()
        .map(plain -> plain.column(name));
  }

  private static Optional<Column> decimal(String name, int digits, int scale) {
    if (digits < 1 || digits > MAX_DIGITS || scale < 0 || scale > digits) {
      return Optional.empty();
    }
    String declaration = "decimal(" + digits + "," + scale + ")";
    return Optional.of(new Column(name, ColumnType.decimal(digits, scale), true, declaration));
  }

  /**
   * The column for a field of an existing file. Empty if Tableferry writes no type that readers
   * treat as the same.
   */
  static Optional<Column> columnOf(Type field) {
    if (!field.isPrimitive() || field.isRepetition(Type.Repetition.REPEATED)) {
      return Optional.empty();
    }
    String name = field.getName();
    if (field.getLogicalTypeAnnotation() instanceof DecimalLogicalTypeAnnotation digits) {
      return decimal(name, digits.getPrecision(), digits.getScale());
    }
    return PLAIN.stream()
        .filter(
            plain ->
                meaning(plain.field().apply(name).type()).equals(meaning(field.asPrimitiveType())))
        .findFirst()
        .map(plain -> plain.column(name));
  }

  /** Describes a type for comparison. Ignores the redundant annotations of INT32 and INT64. */
  private static String meaning(PrimitiveType type) {
    LogicalTypeAnnotation logical = type.getLogicalTypeAnnotation();
    boolean redundant = intType(32, true).equals(logical) || intType(64, true).equals(logical);
    return type.getPrimitiveTypeName() + " " + (redundant ? null : logical);
  }

  static List<ParquetField> fields(List<Column> columns) {
    return columns.stream()
        .map(
            column ->
                column.type().kind() == Kind.DECIMAL
                    ? ParquetField.compactDecimal(
                        column.name(), column.type().length(), column.type().scale())
                    : plain(column.type().kind()).field().apply(column.name()))
        .toList();
  }

  @Override
  public List<ValueRule> limitsOf(Column column) {
    ColumnType type = column.type();
    ValueRule micros = ValueRule.fractionDigits(MICROS);
    ValueRule years =
        ValueRule.timestampBetween(
            LocalDate.of(-MAX_TIMESTAMP_YEAR, 1, 1), LocalDate.of(MAX_TIMESTAMP_YEAR, 12, 31));
    return switch (type.kind()) {
      case TINYINT -> List.of(ValueRule.between(0, 255));
      case SMALLINT -> List.of(ValueRule.between(Short.MIN_VALUE, Short.MAX_VALUE));
      case INTEGER -> List.of(ValueRule.between(Integer.MIN_VALUE, Integer.MAX_VALUE));
      case DECIMAL ->
          List.of(ValueRule.finiteDecimal(), ValueRule.digits(type.length(), type.scale()));
      case REAL -> List.of(ValueRule.singlePrecision());
      case DATE ->
          List.of(
              ValueRule.dateBetween(
                  LocalDate.of(-MAX_DATE_YEAR, 1, 1), LocalDate.of(MAX_DATE_YEAR, 12, 31)));
      case TIME -> List.of(micros, ValueRule.beforeHour24());
      case TIMESTAMP -> List.of(years, micros);
      case TIMESTAMP_TZ -> List.of(years, micros, ValueRule.inUtc());
      default -> List.of();
    };
  }
}
