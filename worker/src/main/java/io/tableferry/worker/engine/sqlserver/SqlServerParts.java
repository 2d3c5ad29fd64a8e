package io.tableferry.worker.engine.sqlserver;

import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.PartDdl;
import java.util.HashMap;
import java.util.Map;

/** The kinds of parts that a created table can have in SQL Server. */
final class SqlServerParts {
  private SqlServerParts() {}

  /** By kind. It is called for every table, so it must send no statement. */
  static Map<String, PartDdl> of(Session session) {
    Map<String, PartDdl> kinds = new HashMap<>(SqlServerRules.kinds(session.dialect()));
    return kinds;
  }
}
