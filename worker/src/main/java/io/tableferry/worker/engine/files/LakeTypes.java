package io.tableferry.worker.engine.files;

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
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.Type;

/** The types that are written to a lake. docs/reference/parquet-target.md#types lists them. */
final class LakeTypes implements TargetTypes {
  /** The most that Spark and DuckDB hold. */
  private static final int MAX_DIGITS = 38;

  private static final int MICROS = 6;

  /** Microseconds since 1970 fill 64 bits a little further out. */
  private static final int MAX_TIMESTAMP_YEAR = 290_000;

  /** And days fill 32. */
  private static final int MAX_DATE_YEAR = 5_877_000;

  /** A type's names, the first of which is its own, and how it is written. */
  private record Plain(List<String> names, ColumnType type, Function<String, ParquetField> field) {
    Column column(String name) {
      return new Column(name, type, true, names.get(0));
    }
  }

  /** All but decimal. */
  private static final List<Plain> PLAIN =
      List.of(
          plain(Kind.BOOLEAN, ParquetField::bool, "boolean"),
          plain(
              Kind.TINYINT,
              name -> ParquetField.int32(name).as(LogicalTypeAnnotation.intType(8, false)),
              "utinyint"),
          plain(
              Kind.SMALLINT,
              name -> ParquetField.int32(name).as(LogicalTypeAnnotation.intType(16, true)),
              "smallint"),
          plain(Kind.INTEGER, ParquetField::int32, "integer", "int"),
          plain(Kind.BIGINT, ParquetField::int64, "bigint"),
          plain(Kind.REAL, ParquetField::float32, "float", "real"),
          plain(Kind.DOUBLE, ParquetField::float64, "double", "double precision"),
          plain(Kind.VARCHAR, ParquetField::text, "string", "text", "varchar"),
          plain(
              Kind.JSON,
              name -> ParquetField.binary(name).as(LogicalTypeAnnotation.jsonType()),
              "json"),
          plain(Kind.VARBINARY, ParquetField::binary, "binary", "blob"),
          plain(Kind.UUID, ParquetField::uuid, "uuid"),
          plain(
              Kind.DATE,
              name -> ParquetField.int32(name).as(LogicalTypeAnnotation.dateType()),
              "date"),
          timed(
              Kind.TIME,
              LogicalTypeAnnotation.timeType(false, LogicalTypeAnnotation.TimeUnit.MICROS),
              "time"),
          timed(
              Kind.TIMESTAMP,
              LogicalTypeAnnotation.timestampType(false, LogicalTypeAnnotation.TimeUnit.MICROS),
              "timestamp",
              "timestamp_ntz"),
          timed(
              Kind.TIMESTAMP_TZ,
              LogicalTypeAnnotation.timestampType(true, LogicalTypeAnnotation.TimeUnit.MICROS),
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
      // Spark refuses a whole file that has one of Parquet's UUID or TIME.
      case CHAR, XML, UUID, TIME -> plain(Kind.VARCHAR).column(name);
      case BINARY -> plain(Kind.VARBINARY).column(name);
      default -> plain(from.kind()).column(name);
    };
  }

  @Override
  public Optional<Column> columnDeclared(String name, String declaration, boolean nullable) {
    return TypeText.parse(declaration)
        .filter(text -> !text.array())
        .flatMap(
            text ->
                Set.of("decimal", "numeric").contains(text.name())
                    ? decimal(name, text.size(0, 0), text.size(1, 0))
                    : PLAIN.stream()
                        .filter(
                            plain -> text.sizes().isEmpty() && plain.names().contains(text.name()))
                        .findFirst()
                        .map(plain -> plain.column(name)));
  }

  private static Optional<Column> decimal(String name, int digits, int scale) {
    return digits < 1 || digits > MAX_DIGITS || scale < 0 || scale > digits
        ? Optional.empty()
        : Optional.of(
            new Column(
                name,
                ColumnType.decimal(digits, scale),
                true,
                "decimal(" + digits + "," + scale + ")"));
  }

  /** A column of a file that is there; empty unless readers take ours for the same type. */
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

  /** Some writers annotate an integer with what it is anyway. */
  private static String meaning(PrimitiveType type) {
    LogicalTypeAnnotation logical = type.getLogicalTypeAnnotation();
    boolean idle =
        LogicalTypeAnnotation.intType(32, true).equals(logical)
            || LogicalTypeAnnotation.intType(64, true).equals(logical);
    return type.getPrimitiveTypeName() + " " + (idle ? null : logical);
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
