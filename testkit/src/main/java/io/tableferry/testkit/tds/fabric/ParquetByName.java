package io.tableferry.testkit.tds.fabric;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.testkit.tds.tsql.Column;
import io.tableferry.testkit.tds.tsql.Loader;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads a Parquet file with DuckDB. A column silently gets NULL if no field has exactly its name.
 */
final class ParquetByName {
  private static final int MAX_VALUE_BYTES = 16_000_000;

  /** The column types that each of DuckDB's types can be loaded into. */
  private static final Map<String, Set<Kind>> LOADS_INTO =
      Map.ofEntries(
          Map.entry("TINYINT", Set.of(Kind.SMALLINT)),
          Map.entry("DATE", Set.of(Kind.DATE)),
          Map.entry("TIMESTAMP", Set.of(Kind.DATETIME2)),
          Map.entry("TIMESTAMP WITH TIME ZONE", Set.of(Kind.DATETIME2)),
          Map.entry("BOOLEAN", Set.of(Kind.BIT)),
          Map.entry("SMALLINT", Set.of(Kind.SMALLINT)),
          Map.entry("INTEGER", Set.of(Kind.INT)),
          Map.entry("BIGINT", Set.of(Kind.BIGINT)),
          Map.entry("FLOAT", Set.of(Kind.REAL)),
          Map.entry("DOUBLE", Set.of(Kind.FLOAT)),
          Map.entry("DECIMAL", Set.of(Kind.DECIMAL, Kind.NUMERIC)),
          Map.entry("VARCHAR", Set.of(Kind.VARCHAR, Kind.CHAR)),
          Map.entry("BLOB", Set.of(Kind.VARBINARY)));

  private ParquetByName() {}

  static void load(Path file, List<Column> columns, Loader loader) {
    Properties settings = new Properties();
    settings.putAll(
        Map.of(
            "threads",
            "1",
            "jdbc_stream_results",
            "true",
            "autoinstall_known_extensions",
            "false"));
    try (Connection duck = DriverManager.getConnection("jdbc:duckdb:", settings);
        Statement statement = duck.createStatement();
        ResultSet rows =
            statement.executeQuery(
                "FROM read_parquet('" + file.toString().replace("'", "''") + "')")) {
      int[] fields = fields(rows.getMetaData(), columns);
      List<SqlType> types =
          columns.stream()
              .map(
                  column ->
                      column.type().family() == Kind.Family.TEXT
                          ? SqlType.LONG_TEXT
                          : column.type())
              .toList();
      while (rows.next()) {
        @Nullable Object[] row = new Object[fields.length];
        for (int i = 0; i < row.length; i++) {
          row[i] =
              fields[i] == 0 || rows.getObject(fields[i]) == null
                  ? null
                  : value(rows, fields[i], types.get(i));
        }
        loader.add(row, types);
      }
    } catch (SQLException e) {
      throw new SqlError(13813, "The file cannot be read: " + e.getMessage());
    }
  }

  /**
   * For each column, the position of its field in the file, from 1. It is 0 if there is no field.
   */
  private static int[] fields(ResultSetMetaData file, List<Column> columns) throws SQLException {
    List<String> names = columns.stream().map(Column::name).toList();
    int[] fields = new int[names.size()];
    for (int field = 1; field <= file.getColumnCount(); field++) {
      int column = names.indexOf(file.getColumnName(field));
      if (column < 0) {
        continue;
      }
      String type = file.getColumnTypeName(field).replaceFirst("\\(.*", "");
      if (column != field - 1) {
        // Microsoft documents mapping both by name and by position, so the result is unknown.
        throw SqlError.unknown("where a field goes whose name and position disagree");
      } else if (!LOADS_INTO
          .getOrDefault(type, Set.of())
          .contains(columns.get(column).type().kind())) {
        throw SqlError.unknown(
            "whether Parquet's " + type + " loads into column " + names.get(column));
      }
      fields[column] = field;
    }
    return fields;
  }

  private static Object value(ResultSet rows, int field, SqlType type) throws SQLException {
    Object value =
        switch (type.family()) {
          case WHOLE ->
              type.kind() == Kind.BIT ? (rows.getBoolean(field) ? 1L : 0L) : rows.getLong(field);
          case FLOATING ->
              type.kind() == Kind.REAL ? (double) rows.getFloat(field) : rows.getDouble(field);
          case EXACT -> rows.getBigDecimal(field);
          case BYTES -> rows.getBytes(field);
          case TEMPORAL ->
              (type.kind() == Kind.DATE
                      ? rows.getObject(field, LocalDate.class).atStartOfDay()
                      : rows.getObject(field) instanceof OffsetDateTime instant
                          ? LocalDateTime.ofInstant(instant.toInstant(), ZoneOffset.UTC)
                          : rows.getObject(field, LocalDateTime.class))
                  .atOffset(ZoneOffset.UTC);
          default -> rows.getString(field);
        };
    int bytes =
        value instanceof String text
            ? text.getBytes(UTF_8).length
            : value instanceof byte[] binary ? binary.length : 0;
    if (bytes > MAX_VALUE_BYTES) {
      throw Fabric.unsupported("a value of more than 16 MB");
    }
    return value;
  }
}
