package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.Collations;
import io.tableferry.worker.model.Inherits;
import io.tableferry.worker.model.TablePartition;
import io.tableferry.worker.model.UserType;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.CollationDdl;
import io.tableferry.worker.support.jdbc.write.PartDdl;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The kinds of parts that a created table can have in PostgreSQL. */
final class PostgresParts {
  private PostgresParts() {}

  /** By kind. It is called for every table, so it must send no statement. */
  static Map<String, PartDdl> of(Session session) {
    Map<String, PartDdl> kinds = new HashMap<>(PostgresRules.kinds(session.dialect()));
    kinds.put(Collations.KIND, new CollationDdl());
    new PostgresIndexes(session).addTo(kinds);
    new PostgresComments(session.dialect()).addTo(kinds);
    kinds.put(TablePartition.KIND, new PostgresPartitionDdl(session));
    kinds.put(Inherits.KIND, new PostgresInheritanceDdl(session.dialect()));
    for (String kind : List.of(UserType.ENUMS, UserType.DOMAINS, UserType.OF_COLUMNS)) {
      kinds.put(kind, new UserTypeDdl(session.dialect()));
    }
    return kinds;
  }
}
