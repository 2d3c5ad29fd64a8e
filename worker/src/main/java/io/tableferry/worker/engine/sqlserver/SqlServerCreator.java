package io.tableferry.worker.engine.sqlserver;

import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.spi.TableCreator;
import io.tableferry.worker.spi.TargetSequences;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.KeyColumns;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Provides the permission checks, keys and sequences for creating tables on SQL Server. */
final class SqlServerCreator implements TableCreator {
  private final Session session;
  private final TSqlCatalog catalog;

  SqlServerCreator(Session session, TSqlCatalog catalog) {
    this.session = session;
    this.catalog = catalog;
  }

  @Override
  public List<String> missingRights(String schema) {
    List<String> missing = new ArrayList<>();
    if (!catalog.may("CREATE TABLE")) {
      missing.add("CREATE TABLE on database " + catalog.database());
    }
    if (!catalog.schemaExists(schema)) {
      if (!catalog.may("CREATE SCHEMA")) {
        missing.add("CREATE SCHEMA on database " + catalog.database());
      }
    } else if (!mayAlter(schema)) {
      missing.add("ALTER on schema " + schema);
    }
    return missing;
  }

  private boolean mayAlter(String schema) {
    String name = session.dialect().quote(schema);
    return catalog.may("CONTROL")
        || session.number("SELECT HAS_PERMS_BY_NAME(?, ?, ?)", name, "SCHEMA", "ALTER") == 1;
  }

  @Override
  public Column keyColumn(ColumnMapping.Pair column, boolean mayNarrow) {
    Column collated = KeyColumns.collated(column.target(), KeyColumns.collation(column.source()));
    return mayNarrow ? KeyColumns.narrowed(collated) : collated;
  }

  @Override
  public Optional<TargetSequences> sequences() {
    return Optional.of(new SqlServerSequences(session, catalog, /* onTarget= */ true));
  }

  @Override
  public Optional<KeyBuilder> keys() {
    return Optional.of(new SqlServerKeys(session, catalog));
  }
}
