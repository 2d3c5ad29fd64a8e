package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.values.SqlError;
import java.util.Set;

/**
 * Refuses a query that a real server would answer by scanning a whole CDC table. CDC tables are
 * large in production but small in tests, so no test would otherwise notice the scan.
 */
final class RangeSeeks {
  private RangeSeeks() {}

  /**
   * @param lowerBounds the {@link Expr#lowerBounds} of the query's WHERE clause
   */
  static void require(Scope scope, Set<String> lowerBounds) {
    for (Scope.Source source : scope.sources()) {
      Table table = source.table();
      table
          .find(table.name().equalsIgnoreCase("lsn_time_mapping") ? "start_lsn" : "__$start_lsn")
          .filter(leading -> table.id() != 0 && !lowerBounds.contains(source.column(leading).sql()))
          .ifPresent(
              leading -> {
                throw SqlError.unknown(
                    "a query of %s with no lower bound on %s"
                        .formatted(table.name(), leading.name()));
              });
    }
  }
}
