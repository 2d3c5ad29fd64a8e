package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.engine.Creator;
import io.tableferry.worker.engine.KeyMaker;
import io.tableferry.worker.engine.TargetCounters;
import io.tableferry.worker.engine.jdbc.Session;
import io.tableferry.worker.plan.Mapping;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Optional;

/** What PostgreSQL's new tables get. */
final class PostgresCreator implements Creator {
  private final Session session;

  PostgresCreator(Session session) {
    this.session = session;
  }

  @Override
  public List<String> missingRights(String schema) {
    return session.strings(
        """
        SELECT p || ' on schema ' || nspname FROM pg_namespace, unnest(ARRAY['USAGE', 'CREATE']) p
        WHERE nspname = ?::text AND NOT has_schema_privilege(oid, p)
        UNION ALL
        SELECT 'CREATE on database ' || current_database()
        WHERE NOT has_database_privilege(current_database(), 'CREATE')
          AND NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = ?::text)""",
        schema,
        schema);
  }

  /** Its default collations keep all different text apart. */
  @Override
  public Column keyColumn(Mapping.Pair column, boolean mayNarrow) {
    return column.target();
  }

  @Override
  public Optional<TargetCounters> counters() {
    return Optional.of(PostgresCounters.ofTarget(session));
  }

  @Override
  public Optional<KeyMaker> keys() {
    return Optional.of(new PostgresKeys(session));
  }
}
