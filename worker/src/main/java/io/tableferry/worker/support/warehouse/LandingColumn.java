package io.tableferry.worker.support.warehouse;

import com.google.common.collect.Lists;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.support.parquet.ParquetField;
import io.tableferry.worker.support.tsql.TemporalText;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/**
 * How a column gets into a warehouse. It is written as a Parquet field that COPY INTO is documented
 * to read exactly, and loaded into an intermediate (landing) table. Times, dates and UUIDs go as
 * text, and SQL converts them afterwards.
 *
 * @param type the column's type in the landing table
 * @param expression converts the landing table's value to the target column's
 */
public record LandingColumn(ParquetField field, String type, String expression) {
  private static final int MAX_UNITS = 4000;
  private static final String SHORT_TEXT = "nvarchar(36)";

  public static List<LandingColumn> of(List<Column> targetColumns) {
    return IntStream.range(0, targetColumns.size())
        .mapToObj(index -> of("c" + (index + 1), targetColumns.get(index)))
        .toList();
  }

  public static LandingColumn of(String name, Column column) {
    ColumnType type = column.type();
    String cast = "CAST(" + name + " AS " + column.declaration() + ")";
    // Text gets no CAST, because a CAST would truncate it silently.
    return switch (type.kind()) {
      case BOOLEAN -> new LandingColumn(ParquetField.bool(name), "bit", name);
      case TINYINT, SMALLINT, INTEGER -> new LandingColumn(ParquetField.int32(name), "int", name);
      case BIGINT -> new LandingColumn(ParquetField.int64(name), "bigint", name);
      case DECIMAL ->
          new LandingColumn(
              ParquetField.decimal(name, type.length(), type.scale()),
              "decimal(" + type.length() + "," + type.scale() + ")",
              name);
      case REAL -> new LandingColumn(ParquetField.float32(name), "real", name);
      case DOUBLE -> new LandingColumn(ParquetField.float64(name), "float", name);
      case CHAR, VARCHAR, JSON, XML ->
          new LandingColumn(
              ParquetField.text(name),
              "nvarchar("
                  + (type.bounded() && type.length() <= MAX_UNITS ? type.length() : "max")
                  + ")",
              name);
      case BINARY, VARBINARY ->
          new LandingColumn(
              ParquetField.binary(name),
              "varbinary(" + (type.bounded() ? type.length() : "max") + ")",
              name);
      case UUID ->
          new LandingColumn(ParquetField.spelt(name, LandingColumn::uuid), SHORT_TEXT, cast);
      case DATE, TIME, TIMESTAMP, TIMESTAMP_TZ ->
          new LandingColumn(
              ParquetField.spelt(name, new TemporalText(column, true)::at), SHORT_TEXT, cast);
    };
  }

  /** For a column that is loaded straight from the source's files. The field is never written. */
  static LandingColumn asItIs(String quotedName, String type) {
    return new LandingColumn(ParquetField.binary(quotedName), type, quotedName);
  }

  /** This landing column of the given target column, under another name. */
  LandingColumn named(String name, Column column) {
    LandingColumn renamed = of(name, column);
    return new LandingColumn(renamed.field, type, renamed.expression);
  }

  /** Whether the landing columns have the types of these columns, so that nothing is converted. */
  public static boolean convertNothing(List<LandingColumn> landings, List<Column> columns) {
    return Lists.transform(landings, LandingColumn::type)
        .equals(
            Lists.transform(
                columns, column -> column.declaration().replaceFirst(" COLLATE .*", "")));
  }

  public String definition() {
    return field.type().getName() + " " + type + " NULL";
  }

  private static String uuid(ColumnVector values, int row) {
    ByteBuffer bytes = ByteBuffer.wrap(values.bytes(), values.start(row), values.length(row));
    return new UUID(bytes.getLong(), bytes.getLong()).toString();
  }
}
