package io.tableferry.testkit.tds;

import io.tableferry.testkit.tds.tsql.DataCompression;
import io.tableferry.testkit.tds.tsql.Partitioning;
import io.tableferry.testkit.tds.tsql.Personality;
import io.tableferry.testkit.tds.tsql.Session;
import io.tableferry.testkit.tds.tsql.Table;
import io.tableferry.testkit.tds.tsql.Tokens;

/** Azure SQL Database, where readers see committed row versions and take no locks. */
public final class AzureSql implements Personality {
  @Override
  public String connectionType() {
    return "SqlServer";
  }

  @Override
  public boolean hasTemporaryTables() {
    return true;
  }

  @Override
  public int engineEdition() {
    return 5;
  }

  @Override
  public String catalogScript() {
    return """
        INSERT INTO azure_tier VALUES ('Hyperscale', -1);
        INSERT INTO sys.database_files (name, type, max_size) VALUES ('data_0', 0, 1024);
        """;
  }

  @Override
  public void tableCreated(Table table, Tokens options, Session session) {
    options.accept("WITH ( SYSTEM_VERSIONING = ON )");
    Partitioning.ofTable(table, options, session);
    DataCompression.ofTable(table, options, session);
    if (options.accept("WITH ( MEMORY_OPTIMIZED = ON )")) {
      session.backend().execute("INSERT INTO memory_optimized VALUES (" + table.id() + ")");
    }
  }
}
