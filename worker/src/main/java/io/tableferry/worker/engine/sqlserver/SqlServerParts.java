package io.tableferry.worker.engine.sqlserver;

import io.tableferry.worker.model.Collations;
import io.tableferry.worker.model.TablePartition;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.CollationDdl;
import io.tableferry.worker.support.jdbc.write.PartDdl;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import java.util.HashMap;
import java.util.Map;

/** The kinds of parts that a created table can have in SQL Server. */
final class SqlServerParts {
  private SqlServerParts() {}

  /** By kind. It is called for every table, so it must send no statement. */
  static Map<String, PartDdl> of(Session session) {
    Map<String, PartDdl> kinds = new HashMap<>(SqlServerRules.kinds(session.dialect()));
    kinds.put(Collations.KIND, new CollationDdl());
    new SqlServerIndexes(session.dialect()).addTo(kinds);
    new SqlServerComments().addTo(kinds);
    kinds.put(TablePartition.KIND, new SqlServerLayouts(session, new TSqlCatalog(session)));
    return kinds;
  }
}
