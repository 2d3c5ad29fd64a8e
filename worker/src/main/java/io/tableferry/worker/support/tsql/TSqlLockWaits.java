package io.tableferry.worker.support.tsql;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Iterables;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.jdbc.LockWaits;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Takes table locks with a short lock timeout, and volunteers as the victim of any deadlock. */
final class TSqlLockWaits extends LockWaits {
  private static final int WAIT_MILLIS = 1000;
  private static final int SHORTEST_WAIT_MILLIS = 50;

  /** The errors for a deadlock victim and for a lock timeout. */
  private static final Set<Integer> LOCK_FAILURES = Set.of(1205, 1222);

  /** Tables are looked up in groups, because a request takes at most 2,100 parameters. */
  private static final int TABLES_PER_QUERY = 1000;

  /** The sessions with any lock on the tables, even one that blocks only DDL (Sch-S). */
  private static final String BLOCKERS =
      """
      SELECT DISTINCT l.request_owner_id, (SELECT name FROM sys.objects WHERE object_id = l.resource_associated_entity_id),
        s.session_id, s.login_name, s.program_name
      FROM sys.dm_tran_locks l JOIN sys.dm_exec_sessions s ON s.session_id = l.request_session_id
      WHERE l.resource_type = 'OBJECT' AND l.resource_database_id = DB_ID() AND l.request_status = 'GRANT'
        AND l.request_session_id <> @@SPID AND l.resource_associated_entity_id IN (%s)""";

  private boolean limited;

  TSqlLockWaits(Session session) {
    super(session);
  }

  static String lockingStatement(Session session, TableName table) {
    // With TOP (0) the server would not read the table, and so not lock it.
    return "SELECT TOP (1) 1 FROM " + session.dialect().quote(table) + " WITH (TABLOCKX, HOLDLOCK)";
  }

  /**
   * The lock timeout is divided among the tables. T-SQL cannot take a Sch-M lock in advance, so
   * each DDL statement takes that lock itself.
   */
  @Override
  public void lock(Map<TableName, Mode> locks) {
    List<TableName> tables =
        locks.entrySet().stream()
            .filter(lock -> lock.getValue().compareTo(Mode.EXCLUSIVE) >= 0)
            .map(Map.Entry::getKey)
            .toList();
    limitTo(Math.max(SHORTEST_WAIT_MILLIS, WAIT_MILLIS / Math.max(1, tables.size())));
    tables.forEach(table -> session.strings(lockingStatement(session, table)));
    if (tables.size() > 1) {
      limitWaits();
    }
  }

  @Override
  public void limitWaits() {
    limitTo(WAIT_MILLIS);
  }

  private void limitTo(int millis) {
    limited = true;
    session.executeAll("SET DEADLOCK_PRIORITY LOW; SET LOCK_TIMEOUT " + millis);
  }

  @Override
  protected void reset() {
    if (limited) {
      limited = false;
      session.executeAll("SET DEADLOCK_PRIORITY NORMAL; " + TSqlDialect.USUAL_LOCK_TIMEOUT);
    }
  }

  @Override
  protected boolean isLockFailure(SQLException error) {
    return LOCK_FAILURES.contains(error.getErrorCode());
  }

  /** Finds none without VIEW SERVER STATE, or in Azure SQL without VIEW DATABASE STATE. */
  @Override
  protected List<Blocker> blockers(Map<TableName, Mode> locks) {
    List<Blocker> blockers = new ArrayList<>();
    try {
      for (List<TableName> some : Iterables.partition(locks.keySet(), TABLES_PER_QUERY)) {
        String ids = some.stream().map(table -> "OBJECT_ID(?)").collect(joining(", "));
        Object[] names = some.stream().map(session.dialect()::quote).toArray();
        blockers.addAll(session.query(BLOCKERS.formatted(ids), TSqlLockWaits::blocker, names));
      }
    } catch (MigrationException e) {
      if (e.reason() != Reason.PermissionDenied && e.reason() != Reason.StatementFailed) {
        throw e;
      }
    }
    return blockers;
  }

  private static Blocker blocker(ResultSet row) throws SQLException {
    String who =
        "session %s (login %s, application \"%s\")"
            .formatted(row.getString(3), row.getString(4), row.getString(5));
    return new Blocker(row.getString(1), row.getString(2), who, null, false);
  }
}
