package io.tableferry.worker.engine.sqlserver;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Describes an existing target table, including anything that would stop or distort a publish. */
final class SqlServerLiveTable {
  private SqlServerLiveTable() {}

  static LiveTable describe(
      Session session, TSqlCatalog catalog, TableName name, TSqlCatalog.Found table) {
    catalog.requireFullView();
    List<TSqlCatalog.Attribute> attributes = catalog.attributes(table.id());
    List<Column> columns = new ArrayList<>();
    Map<String, String> unwritable = new LinkedHashMap<>();
    Set<String> required = new LinkedHashSet<>();
    for (TSqlCatalog.Attribute attribute : attributes) {
      attribute
          .unwritable()
          .ifPresentOrElse(
              why -> unwritable.put(attribute.name(), why),
              () -> columns.add(attribute.column().orElseThrow()));
      if (attribute.required()) {
        required.add(attribute.name());
      }
    }

    List<String> problems = new ArrayList<>();
    if (!table.type().equals("U")) {
      problems.add(
          "the target table is a view or some other object, not a table. Choose another name with targetName.");
    }
    SqlServerRules rules = new SqlServerRules(session, catalog, name, table.id());
    if (!rules.lacking(name, "SELECT").isEmpty()) {
      problems.add("the target table does not give this user the SELECT privilege. Grant it.");
    }
    if (catalog.hasRowSecurity(table.id())) {
      problems.add(
          "the target table has row security, which hides rows even from its owner. Turn its policy off for the migration.");
    }
    if (attributes.stream().anyMatch(TSqlCatalog.Attribute::versioned)) {
      problems.add(
          "the target table is system-versioned, so a publish would also write its history. Drop its versioning and its period for the migration.");
    }
    return new LiveTable(
        columns,
        unwritable,
        TSqlCatalog.generated(attributes),
        required,
        problems,
        rules.read(attributes));
  }
}
