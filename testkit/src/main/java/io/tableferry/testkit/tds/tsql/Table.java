package io.tableferry.testkit.tds.tsql;

import static java.util.stream.Collectors.joining;

import io.tableferry.testkit.tds.values.SqlError;
import java.util.List;
import java.util.Optional;

/**
 * A table, view or derived table that a query can select from.
 *
 * @param id the object ID, or 0 for catalog views and derived tables
 * @param stored its SQL in PostgreSQL's FROM: {@code t<id>}, or a subquery
 * @param writable false for views, and for tables with triggers, row security or system versioning,
 *     which the stand-in does not run
 */
public record Table(int id, String name, List<Column> columns, String stored, boolean writable) {

  public Optional<Column> find(String column) {
    Column otherCase = null;
    for (Column each : columns) {
      // A case-sensitive database may have both spellings.
      if (each.name().equals(column)) {
        return Optional.of(each);
      } else if (otherCase == null && each.name().equalsIgnoreCase(column)) {
        otherCase = each;
      }
    }
    return Optional.ofNullable(otherCase);
  }

  public Column column(String column) {
    return find(column)
        .orElseThrow(() -> new SqlError(207, "Invalid column name '" + column + "'."));
  }

  static String storedNames(List<Column> columns) {
    return columns.stream().map(Column::stored).collect(joining(", "));
  }
}
