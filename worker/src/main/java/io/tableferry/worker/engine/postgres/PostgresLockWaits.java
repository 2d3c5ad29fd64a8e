package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.Lockstep;
import io.tableferry.worker.support.jdbc.Dialect;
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
 * Takes table locks in PostgreSQL.
 *
 * <p>A waiting session checks for a deadlock once, after deadlock_timeout, and fails if it finds
 * one. The application must never be the session that fails. So we give up our wait before the
 * application can have waited that long for us.
 */
final class PostgresLockWaits extends LockWaits {
  /** The SQLSTATEs for a lock timeout, a deadlock, and the statement timeout of {@link #lock}. */
  private static final Set<String> LOCK_FAILURES = Set.of("55P03", "40P01", "57014");

  private static final String DEADLOCK_MILLIS =
      "(extract(epoch FROM current_setting('deadlock_timeout')::interval) * 1000)::int";

  /** Makes the server end a frozen worker's session. A healthy worker never idles this long. */
  private static final String END_IF_FROZEN =
      "SET LOCAL idle_in_transaction_session_timeout = '2s'";

  /** Limits later waits for a lock: on a row, or on a table that this user may not LOCK. */
  private static final String LATER_WAITS =
      lockTimeout("least(200, " + DEADLOCK_MILLIS + " / 4 + 1)");

  /**
   * Locks all the tables. It runs in the server, so that no round trip adds to the waiting time.
   *
   * <p>Autovacuum yields only to a session that has waited for deadlock_timeout. So we first take
   * SHARE UPDATE EXCLUSIVE, which stops autovacuum but blocks no reader or writer.
   *
   * <p>We do not know in which order the application takes its locks. If a table is held by a
   * session that already waits for us, we release our locks, and start again with that table first.
   * This finds the application's order in a few rounds.
   */
  private static final String LOCK_ALL =
      """
      DECLARE
        tables text[] := ARRAY[%s]; modes text[] := ARRAY[%s];
        without_children text[] := ARRAY(SELECT CASE WHEN relkind = 'r' THEN 'ONLY ' ELSE '' END || name
          FROM unnest(tables) WITH ORDINALITY t (name, n) LEFT JOIN pg_class ON oid = to_regclass(name) ORDER BY n);
        deadlock_millis int := %s;
        lock_order int[]; item int; wanted int; deadline timestamptz; round_deadline timestamptz;
      BEGIN
        lock_order := ARRAY(SELECT n FROM generate_subscripts(tables, 1) n
          WHERE has_table_privilege(to_regclass(tables[n]), 'UPDATE, DELETE, TRUNCATE') ORDER BY tables[n]);
        PERFORM set_config('lock_timeout', (deadlock_millis + 300)::text, true);
        FOREACH item IN ARRAY lock_order LOOP
          EXECUTE format('LOCK TABLE %%s IN SHARE UPDATE EXCLUSIVE MODE', without_children[item]);
        END LOOP;
        deadline := clock_timestamp() + interval '1 s';
        LOOP
          round_deadline := least(deadline, clock_timestamp() + deadlock_millis * interval '0.5 ms');
          BEGIN
            FOREACH item IN ARRAY lock_order LOOP
              wanted := item;
              BEGIN
                EXECUTE format('LOCK TABLE %%s IN %%s MODE NOWAIT', without_children[item], modes[item]);
              EXCEPTION WHEN lock_not_available THEN
                IF item <> lock_order[1] AND EXISTS (
                  SELECT FROM pg_locks held JOIN pg_locks waiting ON waiting.pid = held.pid AND NOT waiting.granted
                  WHERE held.relation = to_regclass(tables[item]) AND pg_backend_pid() = ANY (pg_blocking_pids(waiting.pid)))
                THEN
                  RAISE;
                END IF;
                PERFORM set_config('lock_timeout', greatest(1, 1000 * extract(epoch FROM
                  CASE item WHEN lock_order[1] THEN deadline ELSE round_deadline END - clock_timestamp()))::int::text, true);
                EXECUTE format('LOCK TABLE %%s IN %%s MODE', without_children[item], modes[item]);
              END;
            END LOOP;
            RETURN;
          EXCEPTION WHEN lock_not_available THEN
            IF clock_timestamp() > deadline - interval '20 ms' THEN
              RAISE;
            END IF;
            lock_order := wanted || array_remove(lock_order, wanted);
          END;
        END LOOP;
      END""";

  /** Lists the transactions whose locks block ours. A process without a user is autovacuum. */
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

  /** The statement timeout caps the total wait, since lock_timeout applies to each partition. */
  @Override
  public void lock(Map<TableName, Mode> locks) {
    String lockAll =
        locks.isEmpty()
            ? ""
            : Lockstep.isRunning()
                ? lockAtOnce(locks)
                : "SET LOCAL statement_timeout = '3s'; DO %s; SET LOCAL statement_timeout = 0; "
                    .formatted(Dialect.string(lockAll(locks)));
    session.execute(END_IF_FROZEN + "; " + lockAll + LATER_WAITS);
  }

  /**
   * A batch holds the locks of its other tables, which an application may be waiting for. So it
   * waits for no table, and limits the time of its further statements.
   */
  private String lockAtOnce(Map<TableName, Mode> locks) {
    return locks.entrySet().stream()
        .map(
            lock ->
                "LOCK TABLE %s IN %s MODE NOWAIT; "
                    .formatted(
                        session.dialect().quote(lock.getKey()),
                        lock.getValue().name().replace('_', ' ')))
        .collect(Collectors.joining("", "SET LOCAL statement_timeout = '3s'; ", ""));
  }

  private String lockAll(Map<TableName, Mode> locks) {
    return LOCK_ALL.formatted(
        literals(locks.keySet().stream().map(session.dialect()::quote)),
        literals(locks.values().stream().map(mode -> mode.name().replace('_', ' '))),
        DEADLOCK_MILLIS);
  }

  /** 1.3 s is long enough for autovacuum to yield, with the default deadlock_timeout of 1 s. */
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
    if (Lockstep.isRunning()) {
      return List.of(); // a batch never queues
    }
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
        locks.values().stream().mapToInt(PostgresLockWaits::weakestBlockingMode).toArray());
  }

  /**
   * The weakest lock mode that blocks us, as an index from 1 into the list in {@link #BLOCKERS}.
   */
  private static int weakestBlockingMode(Mode mode) {
    return switch (mode) {
      case ACCESS_EXCLUSIVE -> 1;
      case EXCLUSIVE, ROW_EXCLUSIVE -> 2; // also any session that may have locked a row
      case SHARE_ROW_EXCLUSIVE -> 3;
      case SHARE_UPDATE_EXCLUSIVE -> 4;
    };
  }

  private static String lockTimeout(String millis) {
    return "SELECT set_config('lock_timeout', (" + millis + ")::text, true)";
  }

  private static String literals(Stream<String> texts) {
    return texts.map(Dialect::string).collect(Collectors.joining(", "));
  }
}
