package io.tableferry.worker.engine.postgres;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SharedSnapshot;
import io.tableferry.worker.model.SourceTime;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.read.SessionSnapshot;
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

/** Repeatable-read transactions, which share a snapshot that one session exports. */
final class PostgresSnapshots implements Snapshots, Snapshots.Transactions, Snapshots.Sharing {
  private static final int TRIES = 3;
  private static final int FEW_TABLES = 100;

  /** Itself and three indexes. */
  private static final int LOCKS_PER_TABLE = 4;

  private static final String LOCKED =
      """
      FROM pg_locks l LEFT JOIN pg_class c ON c.oid = l.relation
      WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation'
      """;

  /**
   * TRUNCATE, a rewriting ALTER, a swap of names and ATTACH PARTITION take no notice of snapshots.
   * pg_class is read in the snapshot, while the functions see the catalog as it is now.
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
    return PostgresClock.read(session);
  }

  /** A snapshot does not reach into a foreign table, which a view or a partition may hide. */
  @Override
  public boolean canIsolate(RowSelection rows) {
    if (hasForeignTables == null) {
      hasForeignTables = !session.strings("SELECT 1 FROM pg_foreign_table LIMIT 1").isEmpty();
    }
    return !hasForeignTables || local.computeIfAbsent(rows, this::readsNoForeignTable);
  }

  /** Rolling back gives the locks up again, also within a snapshot's transaction. */
  private boolean readsNoForeignTable(RowSelection rows) {
    boolean within =
        session.call(
            open ->
                open.unwrap(BaseConnection.class).getTransactionState() != TransactionState.IDLE);
    session.execute(within ? "SAVEPOINT foreign_tables" : "BEGIN");
    try {
      lock(session, List.of(rows));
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
    Open open = transaction(snapshot);
    return closedUnless(open, () -> imports(snapshot) && lockAsInSnapshot(List.of(rows)))
        ? Optional.of(open)
        : Optional.empty();
  }

  private boolean imports(SharedSnapshot snapshot) {
    try {
      session.execute("SET TRANSACTION SNAPSHOT '" + snapshot.handle().replace("'", "''") + "'");
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      return false;
    }
    return session.strings("SELECT txid_current_snapshot()").contains(snapshot.fingerprint());
  }

  /** Under read committed the exported snapshot is that of its own statement, after the locks. */
  @Override
  public Held hold(String prefix, List<RowSelection> rows) {
    SourceTime now = now();
    try {
      // The server ends the session of a holder that has frozen, and with it the locks.
      session.execute(
          "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5min'");
      lock(session, rows);
      return new Exported(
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

  private final class Exported implements Held {
    private final SharedSnapshot snapshot;

    Exported(SharedSnapshot snapshot) {
      this.snapshot = snapshot;
    }

    @Override
    public SharedSnapshot snapshot() {
      return snapshot;
    }

    /** Behind DDL that waits for our locks would queue the table's users, and our own copiers. */
    @Override
    public boolean worthKeeping() {
      try {
        boolean inTheWay =
            !session
                .strings(
                    "SELECT pid FROM pg_locks WHERE NOT granted AND locktype = 'relation' AND pg_backend_pid() = ANY (pg_blocking_pids(pid))")
                .isEmpty();
        if (inTheWay) {
          PostgresWatchdog.endReadersInTheWay(session);
        }
        return !inTheWay;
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
    // A frozen reader's snapshot would keep vacuum back. In mid-stream it is not idle, but takes no
    // bytes.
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
    lock(session, rows);
    return session.number(REPLACED_SINCE_SNAPSHOT) == 0;
  }

  /** Unlike LOCK TABLE, this reaches the tables of a query and a materialized view too. */
  private void lock(Session in, List<RowSelection> rows) {
    // A full lock table would fail the source's own users too.
    if (rows.size() > FEW_TABLES
        && (long) LOCKS_PER_TABLE * rows.size() > PostgresCatalog.lockBudget(in)) {
      throw new MigrationException(
          Reason.SourceChanging,
          "one snapshot of %d tables would take more locks than the source can spare. Raise its max_locks_per_transaction, stop writes to it, or split the migration."
              .formatted(rows.size()));
    }
    rows.forEach(each -> in.strings(query.apply(each) + " LIMIT 0"));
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
