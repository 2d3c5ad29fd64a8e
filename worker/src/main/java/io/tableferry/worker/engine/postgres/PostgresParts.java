package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.PartDdl;
import java.util.HashMap;
import java.util.Map;

/** The kinds of parts that a created table can have in PostgreSQL. */
final class PostgresParts {
  private PostgresParts() {}

  /** By kind. It is called for every table, so it must send no statement. */
  static Map<String, PartDdl> of(Session session) {
    Map<String, PartDdl> kinds = new HashMap<>(PostgresRules.kinds(session.dialect()));
    return kinds;
  }
}
