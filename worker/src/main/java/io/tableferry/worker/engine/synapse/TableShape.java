package io.tableferry.worker.engine.synapse;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.warehouse.LandingColumn;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * What a pool's CREATE TABLE says after the name.
 *
 * @param defaults expressions in T-SQL, by column
 */
record TableShape(
    List<Column> columns, Map<String, String> defaults, String distribution, String index) {
  static final String COLUMNSTORE = "CLUSTERED COLUMNSTORE INDEX";
  static final String HEAP = "HEAP";
  static final String ROUND_ROBIN = "ROUND_ROBIN";

  /** The quickest to load, and it holds any column. */
  static TableShape heap(List<Column> columns) {
    return new TableShape(columns, Map.of(), ROUND_ROBIN, HEAP);
  }

  static boolean isUnbounded(Column column) {
    return column.declaration().contains("(max)");
  }

  /** The statement for a heap of landing columns. */
  static String createLanding(String quotedTable, List<LandingColumn> landings) {
    return "CREATE TABLE %s (%s) %s"
        .formatted(
            quotedTable,
            landings.stream().map(LandingColumn::definition).collect(joining(", ")),
            heap(List.of()).options());
  }

  TableShape with(List<Column> others) {
    return new TableShape(others, defaults, distribution, index);
  }

  String options() {
    return "WITH (DISTRIBUTION = " + distribution + ", " + index + ")";
  }

  String create(Dialect dialect, TableName table) {
    return "CREATE TABLE %s (%s) %s"
        .formatted(
            dialect.quote(table),
            columns.stream().map(column -> definition(dialect, column)).collect(joining(", ")),
            options());
  }

  private String definition(Dialect dialect, Column column) {
    return dialect.quote(column.name())
        + " "
        + column.declaration()
        + (column.nullable() ? " NULL" : " NOT NULL")
        + (defaults.containsKey(column.name()) ? " DEFAULT " + defaults.get(column.name()) : "");
  }

  /**
   * The select list from which CTAS makes just these columns, as a switch demands.
   *
   * @param values expressions by column; the others get their defaults
   */
  String selectList(Dialect dialect, Map<String, String> values) {
    return columns.stream()
        .map(
            column ->
                typed(
                        column,
                        values.getOrDefault(
                            column.name(), defaults.getOrDefault(column.name(), "NULL")))
                    + " AS "
                    + dialect.quote(column.name()))
        .collect(joining(", "));
  }

  /**
   * No value is cut or replaced here: the workers have refused those that are too long, or NULL.
   */
  private static String typed(Column column, String value) {
    List<String> typeAndCollation = Splitter.on(" COLLATE ").splitToList(column.declaration());
    // The collation comes first, or the cast would go through the pool's own code page.
    String collated =
        typeAndCollation.size() == 1
            ? value
            : "CAST("
                + value
                + " AS "
                + (isUnbounded(column) || column.type().length() > 4000
                    ? "nvarchar(max)"
                    : "nvarchar(4000)")
                + ") COLLATE "
                + typeAndCollation.get(1);
    String cast = "CAST(" + collated + " AS " + typeAndCollation.get(0) + ")";
    // Nothing else makes a column of CTAS NOT NULL.
    return column.nullable() ? cast : "ISNULL(" + cast + ", " + anyValue(column) + ")";
  }

  private static String anyValue(Column column) {
    return switch (column.type().kind()) {
      case BOOLEAN, TINYINT, SMALLINT, INTEGER, BIGINT, DECIMAL, REAL, DOUBLE -> "0";
      case CHAR, VARCHAR, JSON, XML -> "''";
      case BINARY, VARBINARY -> "0x";
      case UUID -> "'00000000-0000-0000-0000-000000000000'";
      case TIME -> "'00:00:00'";
      case DATE, TIMESTAMP, TIMESTAMP_TZ -> "'19000101'";
    };
  }
}
