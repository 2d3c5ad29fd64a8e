package io.tableferry.worker.engine.postgres;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SharedSnapshot;
import io.tableferry.worker.model.SourceTime;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.read.SessionSnapshot;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/** Reads in REPEATABLE READ transactions, which can share a snapshot that one session exports. */
final class PostgresSnapshots implements Snapshots, Snapshots.Transactions, Snapshots.Sharing {
  private static final int TRIES = 3;
  private static final int FEW_TABLES = 100;

  private static final int TABLES_PER_REQUEST = 50;

  /** An estimate: one lock for the table, and three for its indexes. */
  private static final int LOCKS_PER_TABLE = 4;

  private static final String LOCKED =
      """
      FROM pg_locks l LEFT JOIN pg_class c ON c.oid = l.relation
      WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation'
      """;

  /**
   * Counts the locked tables that were replaced after the snapshot was taken. A snapshot does not
   * protect against TRUNCATE, a rewriting ALTER, swapped names or ATTACH PARTITION. The query
   * compares pg_class, which is read in the snapshot, with functions that see the current catalog.
   */
  private static final String REPLACED_SINCE_SNAPSHOT =
      "SELECT count(l.pid) "
          + LOCKED
          + """
          AND (c.oid IS NULL AND (pg_identify_object('pg_class'::regclass, l.relation, 0)).type <> 'index'
            OR c.relkind IN ('r', 'p', 'm', 'v') AND (
              c.relfilenode <> 0 AND c.relfilenode <> pg_relation_filenode(c.oid)
              OR quote_ident(c.relname) <> (pg_identify_object('pg_class'::regclass, c.oid, 0)).name
              OR c.relkind = 'r' AND c.relispartition <> (pg_partition_root(c.oid) IS NOT NULL)))""";

  /**
   * The time up to which a standby has replayed, and whether it has caught up. If it has replayed
   * no commit since it started, the time of its checkpoint is used. pg_stat_wal_receiver has a row
   * only while the standby is connected.
   */
  private static final String REPLAY =
      """
      SELECT coalesce(pg_last_xact_replay_timestamp(), (pg_control_checkpoint()).checkpoint_time),
        NOT pg_is_wal_replay_paused() AND EXISTS (SELECT 1 FROM pg_stat_wal_receiver)
          AND pg_last_wal_replay_lsn() >= pg_last_wal_receive_lsn()""";

  private final Session session;
  private final Function<RowSelection, String> query;
  private @Nullable Boolean hasForeignTables;
  private final Map<RowSelection, Boolean> local = new HashMap<>();

  PostgresSnapshots(Session session, Function<RowSelection, String> query) {
    this.session = session;
    this.query = query;
  }

  @Override
  public Optional<Transactions> transactions() {
    return Optional.of(this);
  }

  @Override
  public Optional<Sharing> sharing() {
    return Optional.of(this);
  }

  @Override
  public SourceTime now() {
    Map.Entry<Instant, Boolean> server =
        session
            .query("SELECT clock_timestamp(), pg_is_in_recovery()", PostgresSnapshots::timeAndFlag)
            .get(0);
    Instant clock = server.getKey();
    if (!server.getValue()) {
      return SourceTime.of(clock);
    }
    // Some cloud services refuse the functions that show a standby's lag.
    return Session.ifAvailable(() -> session.query(REPLAY, PostgresSnapshots::timeAndFlag).get(0))
        .map(replay -> SourceTime.ofReplica(clock, replay.getKey(), replay.getValue()))
        .orElse(SourceTime.ofReplicaWithUnknownLag(clock));
  }

  private static Map.Entry<Instant, Boolean> timeAndFlag(ResultSet row) throws SQLException {
    return Map.entry(row.getObject(1, OffsetDateTime.class).toInstant(), row.getBoolean(2));
  }

  /** A snapshot does not cover a foreign table, which may be behind a view or be a partition. */
  @Override
  public boolean canIsolate(RowSelection rows) {
    if (hasForeignTables == null) {
      hasForeignTables = session.exists("SELECT 1 FROM pg_foreign_table LIMIT 1");
    }
    return !hasForeignTables || local.computeIfAbsent(rows, this::readsNoForeignTable);
  }

  /** Locks what the selection reads, and looks for a foreign table. A rollback frees the locks. */
  private boolean readsNoForeignTable(RowSelection rows) {
    boolean within =
        session.call(
            open ->
                open.unwrap(BaseConnection.class).getTransactionState() != TransactionState.IDLE);
    session.execute(within ? "SAVEPOINT foreign_tables" : "BEGIN");
    try {
      lock(List.of(rows));
      boolean none = session.number("SELECT count(l.pid) " + LOCKED + " AND c.relkind = 'f'") == 0;
      session.execute(within ? "ROLLBACK TO foreign_tables; RELEASE foreign_tables" : "ROLLBACK");
      return none;
    } catch (MigrationException e) {
      session.close();
      throw e;
    }
  }

  @Override
  public boolean canShare(RowSelection rows) {
    return canIsolate(rows);
  }

  @Override
  public Open begin(List<RowSelection> rows) {
    for (int attempt = 0; attempt < TRIES; attempt++) {
      Open open = transaction(null);
      if (closedUnless(open, () -> lockAsInSnapshot(rows))) {
        return open;
      }
    }
    throw new MigrationException(
        Reason.ServerBusy,
        "the source table is being emptied or replaced again and again. Retry when that has ended.");
  }

  @Override
  public Optional<Open> join(SharedSnapshot snapshot, RowSelection rows) {
    return joinAll(snapshot, List.of(rows));
  }

  @Override
  public Optional<Open> joinAll(SharedSnapshot snapshot, List<RowSelection> rows) {
    Open open = transaction(snapshot);
    return closedUnless(open, () -> imports(snapshot) && lockAsInSnapshot(rows))
        ? Optional.of(open)
        : Optional.empty();
  }

  private boolean imports(SharedSnapshot snapshot) {
    try {
      session.execute("SET TRANSACTION SNAPSHOT " + Dialect.string(snapshot.handle()));
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      return false;
    }
    return session.strings("SELECT txid_current_snapshot()").contains(snapshot.fingerprint());
  }

  /** Uses READ COMMITTED, so that the exported snapshot is taken after the tables are locked. */
  @Override
  public Held hold(String prefix, List<RowSelection> rows) {
    SourceTime now = now();
    try {
      // If this worker freezes, the timeout ends its session and so releases its locks.
      session.execute(
          "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5min'");
      lock(rows);
      return new Exported(
          session,
          session
              .query(
                  "SELECT pg_export_snapshot(), txid_current_snapshot()",
                  row ->
                      new SharedSnapshot(
                          UUID.randomUUID().toString(), row.getString(1), row.getString(2), now))
              .get(0));
    } catch (MigrationException e) {
      session.close();
      throw e;
    }
  }

  private record Exported(Session session, SharedSnapshot snapshot) implements Held {

    /** False once DDL waits for our locks, since everyone else would queue behind that DDL. */
    @Override
    public boolean worthKeeping() {
      try {
        boolean blocking =
            session.exists(
                "SELECT pid FROM pg_locks WHERE NOT granted AND locktype = 'relation' AND pg_backend_pid() = ANY (pg_blocking_pids(pid))");
        if (blocking) {
          PostgresWatchdog.endBlockingReaders(session);
        }
        return !blocking;
      } catch (MigrationException e) {
        return false;
      }
    }

    @Override
    public void close() {
      session.close();
    }
  }

  private Open transaction(@Nullable SharedSnapshot toJoin) {
    SourceTime takenAt = toJoin == null ? now() : toJoin.time();
    // A frozen reader's snapshot would block vacuum, so the server must end its session. During a
    // COPY the session is not idle, and only tcp_user_timeout notices that it reads nothing.
    session.execute(
        "BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL idle_in_transaction_session_timeout = '30min'; SET LOCAL tcp_user_timeout = '30min'");
    return new SessionSnapshot(
        session,
        toJoin,
        takenAt,
        () -> session.strings("SHOW transaction_isolation").contains("repeatable read"),
        "ROLLBACK");
  }

  private boolean lockAsInSnapshot(List<RowSelection> rows) {
    lock(rows);
    return session.number(REPLACED_SINCE_SNAPSHOT) == 0;
  }

  /** Locks by running each query with LIMIT 0. LOCK TABLE accepts no query or materialized view. */
  private void lock(List<RowSelection> rows) {
    // If we filled the server's lock table, the application's statements would fail too.
    if (rows.size() > FEW_TABLES
        && (long) LOCKS_PER_TABLE * rows.size() > PostgresCatalog.lockBudget(session)) {
      throw new MigrationException(
          Reason.SourceChanging,
          "one snapshot of %d tables would take more locks than the source can spare. Raise its max_locks_per_transaction, stop writes to it, or split the migration."
              .formatted(rows.size()));
    }
    for (List<RowSelection> some : Lists.partition(rows, TABLES_PER_REQUEST)) {
      session.execute(
          some.stream().map(each -> query.apply(each) + " LIMIT 0").collect(joining("; ")));
    }
  }

  private static boolean closedUnless(Open open, BooleanSupplier usable) {
    boolean kept = false;
    try {
      kept = usable.getAsBoolean();
      return kept;
    } finally {
      if (!kept) {
        open.close();
      }
    }
  }
}
