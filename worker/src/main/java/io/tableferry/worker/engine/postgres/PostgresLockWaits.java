package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.jdbc.LockWaits;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Takes table locks on PostgreSQL.
 *
 * <p>A waiting session looks for a deadlock once, after deadlock_timeout, and fails if it finds
 * one. So that this is never the application, we stop waiting for it before it can have waited so
 * long for us.
 */
final class PostgresLockWaits extends LockWaits {
  /** Lock not available, deadlock, and the statement timeout around {@link #LOCK_ALL}. */
  private static final Set<String> LOCK_FAILURES = Set.of("55P03", "40P01", "57014");

  private static final String DEADLOCK_MILLIS =
      "(extract(epoch FROM current_setting('deadlock_timeout')::interval) * 1000)::int";

  /** A live worker sends its next statement at once. */
  private static final String END_IF_FROZEN =
      "SET LOCAL idle_in_transaction_session_timeout = '2s'";

  /** For a row, or for a table that this user may not name in LOCK TABLE. */
  private static final String LATER_WAITS =
      lockTimeout("least(200, " + DEADLOCK_MILLIS + " / 4 + 1)");

  /**
   * Runs in the server, so that no round trip counts against the limit.
   *
   * <p>Autovacuum gives way only to a session that has waited for deadlock_timeout. So its lock is
   * taken first, which keeps no reader or writer waiting.
   *
   * <p>The application takes its locks in an order that we do not know. If a table is held by a
   * session that already waits for us, we let go of all, and start again with that table. This
   * finds the application's order in a few rounds.
   */
  private static final String LOCK_ALL =
      """
      DECLARE
        tables text[] := ARRAY[%s]; modes text[] := ARRAY[%s];
        without_children text[] := ARRAY(SELECT CASE WHEN relkind = 'r' THEN 'ONLY ' ELSE '' END || name
          FROM unnest(tables) WITH ORDINALITY t (name, n) LEFT JOIN pg_class ON oid = to_regclass(name) ORDER BY n);
        deadlock_millis int := %s;
        places int[]; place int; wanted int; deadline timestamptz; round_deadline timestamptz;
      BEGIN
        places := ARRAY(SELECT n FROM generate_subscripts(tables, 1) n
          WHERE has_table_privilege(to_regclass(tables[n]), 'UPDATE, DELETE, TRUNCATE') ORDER BY tables[n]);
        PERFORM set_config('lock_timeout', (deadlock_millis + 300)::text, true);
        FOREACH place IN ARRAY places LOOP
          EXECUTE format('LOCK TABLE %%s IN SHARE UPDATE EXCLUSIVE MODE', without_children[place]);
        END LOOP;
        deadline := clock_timestamp() + interval '1 s';
        LOOP
          round_deadline := least(deadline, clock_timestamp() + deadlock_millis * interval '0.5 ms');
          BEGIN
            FOREACH place IN ARRAY places LOOP
              wanted := place;
              BEGIN
                EXECUTE format('LOCK TABLE %%s IN %%s MODE NOWAIT', without_children[place], modes[place]);
              EXCEPTION WHEN lock_not_available THEN
                IF place <> places[1] AND EXISTS (
                  SELECT FROM pg_locks held JOIN pg_locks waiting ON waiting.pid = held.pid AND NOT waiting.granted
                  WHERE held.relation = to_regclass(tables[place]) AND pg_backend_pid() = ANY (pg_blocking_pids(waiting.pid)))
                THEN
                  RAISE;
                END IF;
                PERFORM set_config('lock_timeout', greatest(1, 1000 * extract(epoch FROM
                  CASE place WHEN places[1] THEN deadline ELSE round_deadline END - clock_timestamp()))::int::text, true);
                EXECUTE format('LOCK TABLE %%s IN %%s MODE', without_children[place], modes[place]);
              END;
            END LOOP;
            RETURN;
          EXCEPTION WHEN lock_not_available THEN
            IF clock_timestamp() > deadline - interval '20 ms' THEN
              RAISE;
            END IF;
            places := wanted || array_remove(places, wanted);
          END;
        END LOOP;
      END""";

  /** Only a worker of autovacuum has a process and no user. */
  private static final String BLOCKERS =
      """
      WITH wanted AS (SELECT to_regclass(name) AS root, weakest FROM unnest(?::text[], ?::int[]) w (name, weakest)),
      tree AS (SELECT root::oid AS oid, weakest FROM wanted UNION SELECT relid::oid, weakest FROM wanted, pg_partition_tree(root))
      SELECT DISTINCT ON (l.virtualtransaction) l.virtualtransaction, l.relation::regclass::text,
        CASE WHEN l.pid IS NULL THEN 'a prepared transaction'
          WHEN a.usesysid IS NULL THEN format('pid %s (autovacuum)', l.pid)
          ELSE format('pid %s (user %s, application "%s")', l.pid, a.usename, a.application_name) END,
        extract(epoch FROM clock_timestamp() - a.xact_start)::bigint,
        l.pid IS NOT NULL AND a.usesysid IS NULL
      FROM pg_locks l JOIN tree ON tree.oid = l.relation LEFT JOIN pg_stat_activity a ON a.pid = l.pid
      WHERE l.granted AND l.pid IS DISTINCT FROM pg_backend_pid()
        AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND weakest <= array_position(ARRAY['AccessShareLock', 'RowShareLock', 'RowExclusiveLock', 'ShareUpdateExclusiveLock',
          'ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock'], l.mode)
      ORDER BY 1, 2""";

  PostgresLockWaits(Session session) {
    super(session);
  }

  /** The statement timeout is for partitions, each of which would get a lock timeout of its own. */
  @Override
  public void lock(Map<TableName, Mode> locks) {
    String lockAll =
        locks.isEmpty()
            ? ""
            : "SET LOCAL statement_timeout = '3s'; DO %s; SET LOCAL statement_timeout = 0; "
                .formatted(literal(lockAll(locks)));
    session.execute(END_IF_FROZEN + "; " + lockAll + LATER_WAITS);
  }

  private String lockAll(Map<TableName, Mode> locks) {
    return LOCK_ALL.formatted(
        literals(locks.keySet().stream().map(session.dialect()::quote)),
        literals(locks.values().stream().map(mode -> mode.name().replace('_', ' '))),
        DEADLOCK_MILLIS);
  }

  /** Long enough for autovacuum to give way, under the default deadlock_timeout. */
  @Override
  public void limitWaits() {
    session.execute(END_IF_FROZEN + "; " + lockTimeout("1300"));
  }

  @Override
  protected boolean isLockFailure(SQLException error) {
    return LOCK_FAILURES.contains(String.valueOf(error.getSQLState()));
  }

  @Override
  protected List<Blocker> blockers(Map<TableName, Mode> locks) {
    return session.query(
        BLOCKERS,
        row ->
            new Blocker(
                row.getString(1),
                row.getString(2),
                row.getString(3),
                row.getObject(4) == null ? null : Duration.ofSeconds(row.getLong(4)),
                row.getBoolean(5)),
        locks.keySet().stream().map(session.dialect()::quote).toArray(String[]::new),
        locks.values().stream().mapToInt(PostgresLockWaits::weakestInTheWay).toArray());
  }

  /** A place in the list of modes in {@link #BLOCKERS}, from 1. */
  private static int weakestInTheWay(Mode mode) {
    return switch (mode) {
      case ACCESS_EXCLUSIVE -> 1;
      case EXCLUSIVE, ROW_EXCLUSIVE -> 2; // whoever may have locked a row
      case SHARE_ROW_EXCLUSIVE -> 3;
      case SHARE_UPDATE_EXCLUSIVE -> 4;
    };
  }

  private static String lockTimeout(String millis) {
    return "SELECT set_config('lock_timeout', (" + millis + ")::text, true)";
  }

  private static String literals(Stream<String> texts) {
    return texts.map(PostgresLockWaits::literal).collect(Collectors.joining(", "));
  }

  private static String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
  }
}
