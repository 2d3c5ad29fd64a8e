package io.tableferry.worker.engine.postgres;

import io.tableferry.contract.Migration;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.support.jdbc.write.DirectApplier;
import io.tableferry.worker.support.jdbc.write.LiveWriter;
import io.tableferry.worker.support.jdbc.write.StageLimits;
import java.util.List;

/** Applies a sync's changes to a PostgreSQL target. */
final class PostgresApplier extends DirectApplier {
  private static final String TEMPORARY = "pg_temp";

  // A text that changes when the table's definition does. It covers foreign keys too, because a
  // foreign key has triggers on both of its tables.
  private static final String DEFINITION =
      """
      WITH root AS (SELECT to_regclass(?)::oid AS oid),
      tree AS (SELECT oid FROM root UNION SELECT relid::oid FROM root, pg_partition_tree(root.oid::regclass))
      SELECT concat_ws(' ', c.oid, relkind, relrowsecurity, relforcerowsecurity, relowner,
        ARRAY(SELECT (attname, atttypid, atttypmod, attcollation, attgenerated) FROM pg_attribute
          WHERE attrelid = root.oid AND attnum > 0 ORDER BY attnum),
        ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = root.oid ORDER BY 1),
        ARRAY(SELECT (oid, tgenabled, tgtype) FROM pg_trigger WHERE tgrelid = ANY (ARRAY(TABLE tree)) ORDER BY oid),
        ARRAY(SELECT (oid, ev_enabled, ev_type) FROM pg_rewrite WHERE ev_class = ANY (ARRAY(TABLE tree)) ORDER BY oid))
      FROM root JOIN pg_class c ON c.oid = root.oid""";

  private static final String FIRING_ON_A_REPLICA =
      PostgresLiveTable.TREE
          + """
      SELECT CASE WHEN tgisinternal AND tgconstraint <> 0 THEN 'foreign key ' || conname ELSE 'trigger ' || tgname END
      FROM pg_trigger LEFT JOIN pg_constraint k ON k.oid = tgconstraint WHERE tgrelid IN (TABLE tree) AND tgenabled IN ('A', 'R')
      UNION SELECT 'rule ' || rulename FROM pg_rewrite WHERE ev_class IN (TABLE tree) AND ev_enabled IN ('A', 'R')""";

  private static final String DEFERRABLE_KEYS =
      PostgresLiveTable.TREE
          + "SELECT count(*) FROM pg_constraint WHERE conrelid IN (TABLE tree) AND condeferrable AND contype IN ('p', 'u', 'x')";

  private final PostgresTarget target;

  /**
   * Whether we have set session_replication_role. Until then we do not reset it to origin, because
   * this user may lack the privilege to set it at all.
   */
  private boolean hasBeenReplica;

  PostgresApplier(PostgresTarget target, Migration migration, LiveWriter writer) {
    super(target, migration, writer);
    this.target = target;
  }

  @Override
  public List<String> problems() {
    return session.strings(
        """
        SELECT format('Changes pass through temporary tables, which this user may not make in the target. Run: GRANT TEMPORARY ON DATABASE %I TO %I.',
          current_database(), current_user) WHERE NOT has_database_privilege(current_database(), 'TEMPORARY')""");
  }

  /** With session_replication_role = replica, only ALWAYS and REPLICA triggers and rules fire. */
  @Override
  protected List<LiveTable.Pause> sideEffects(TableName table, LiveTable live) {
    List<LiveTable.Pause> all = super.sideEffects(table, live);
    // Try the setting, because managed services allow it in ways that no catalog shows.
    if (all.isEmpty()
        || !session.mayRun("SELECT set_config('session_replication_role', 'replica', true)")) {
      return all;
    }
    long oid = Long.parseLong(target.idOf(table).orElseThrow(Ledger::lostRace));
    // Deferrable keys are enforced by triggers, which the replica role would disable too.
    if (session.number(DEFERRABLE_KEYS, oid) > 0) {
      return all;
    }
    List<String> firing = session.strings(FIRING_ON_A_REPLICA, oid);
    return all.stream().filter(effect -> firing.contains(effect.what())).toList();
  }

  @Override
  protected List<String> definition(TableName table) {
    return session.strings(DEFINITION, dialect.quote(table));
  }

  /** Locks the table. If it has triggers, rules or foreign keys, the replica role disables them. */
  @Override
  protected void lock(TableName table, LiveTable live) {
    String lock = "LOCK TABLE " + live.ownRows(dialect.quote(table)) + " IN ROW EXCLUSIVE MODE";
    boolean asReplica = !super.sideEffects(table, live).isEmpty();
    hasBeenReplica |= asReplica;
    session.execute(
        !hasBeenReplica
            ? lock
            : lock
                + "; SET LOCAL session_replication_role = "
                + (asReplica ? "replica" : "origin"));
  }

  @Override
  public List<String> brokenKeys(List<TableName> tables) {
    return PostgresKeyCheck.broken(
        session,
        tables.stream()
            .flatMap(table -> target.idOf(table).stream())
            .mapToLong(Long::parseLong)
            .toArray());
  }

  @Override
  protected StageLimits stageLimits() {
    return PostgresRowSize.LIMITS;
  }

  @Override
  protected String quoteStage(String name) {
    return dialect.quote(new TableName(TEMPORARY, name));
  }

  @Override
  protected void load(String stage, List<Column> columns, RowReader rows) {
    CopyInWriter.load(session, new TableName(TEMPORARY, stage), columns, rows);
  }

  @Override
  protected RowReader read(String stage, List<Column> columns) {
    return new CopyOutReader(session, columns, quoteStage(stage), () -> {});
  }

  /**
   * A temporary table has no statistics. LIMIT tells the planner how many rows it has, so that the
   * planner can choose index lookups when they are few.
   */
  @Override
  protected String delete(String live, String stage, long stagedRows, String condition) {
    return "DELETE FROM %s l USING (SELECT * FROM %s LIMIT %d) w WHERE %s"
        .formatted(live, stage, stagedRows, condition);
  }

  @Override
  protected String fill(String live, String stage, String column, String condition) {
    return "UPDATE %s w SET %s = l.%s FROM %s l WHERE %s"
        .formatted(stage, column, column, live, condition);
  }
}
