package io.tableferry.worker.support.jdbc.read;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.SourceTable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A column of a query's result. It always counts as nullable, since not every engine can tell.
 *
 * @param name empty if the column has no name
 * @param column empty if the declared type is not supported
 */
public record ResultColumn(String name, String declared, Optional<Column> column) {

  /** Describes a query's result as a table. Throws unless each column has a unique name. */
  public static SourceTable shape(List<ResultColumn> result) {
    List<Column> columns = new ArrayList<>();
    Map<String, String> unsupported = new LinkedHashMap<>();
    Set<String> names = new HashSet<>();
    for (ResultColumn each : result) {
      if (each.name().isEmpty()) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "column %d of the query has no name. Give it one with AS.".formatted(names.size() + 1));
      } else if (!names.add(each.name())) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "the query has the column %s more than once. Rename one with AS."
                .formatted(each.name()));
      }
      each.column()
          .ifPresentOrElse(columns::add, () -> unsupported.put(each.name(), each.declared()));
    }
    return SourceTable.ofColumns(columns, unsupported);
  }
}
