package io.tableferry.worker.engine.postgres;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TransactionRange;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.support.jdbc.read.JdbcSource;
import io.tableferry.worker.support.jdbc.read.SqlWatermarks;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the open transactions that an incremental load must allow for. It looks in pg_locks, which
 * any user may read, for the lock that each holds on its virtual transaction ID. A snapshot would
 * miss a transaction that has not written yet, although its now() is already fixed.
 */
final class PostgresWatermarks extends SqlWatermarks {
  /** Takes the server's time zone from log_timezone, because our sessions set TimeZone to UTC. */
  private static final String LOCAL_TIME =
      "SELECT now() AT TIME ZONE current_setting('log_timezone')";

  /** Lists this database's open transactions. Autovacuum, which has no user, is left out. */
  private static final String RUNNING =
      """
      SELECT l.virtualxid FROM pg_locks l
      WHERE l.locktype = 'virtualxid' AND l.mode = 'ExclusiveLock' AND l.pid <> pg_backend_pid()
      AND NOT EXISTS (SELECT 1 FROM pg_stat_activity a WHERE a.pid = l.pid
        AND (a.datname <> current_database() OR a.usesysid IS NULL))""";

  /**
   * Lists the open transactions that hold a write lock. That includes those that have only called
   * nextval(), which locks its sequence from before it takes a value until the transaction ends.
   */
  private static final String WRITING =
      RUNNING
          + "\n"
          + """
          AND l.virtualtransaction IN (SELECT virtualtransaction FROM pg_locks
        WHERE locktype = 'relation' AND mode <> 'AccessShareLock')""";

  private static final String PREPARED =
      "SELECT 'prepared ' || transaction FROM pg_prepared_xacts WHERE database = current_database()";

  /**
   * The range of transaction IDs that may not have committed yet. A subtransaction's ID is above
   * its parent's, so the oldest ID is enough. A standby's snapshot lists no IDs, so its xmin is
   * used. No row is returned for a table with child tables or with storage other than heap, since
   * extensions that store rows that way may have no xmin.
   */
  private static final String UNFINISHED_WRITERS =
      """
      SELECT CASE WHEN pg_is_in_recovery() THEN txid_snapshot_xmin(s) ELSE coalesce(
          (SELECT min(x) FROM txid_snapshot_xip(s) x WHERE NOT EXISTS (SELECT 1 FROM pg_stat_activity
            WHERE datname <> current_database() AND backend_xid::text::bigint = x & 4294967295)),
          txid_snapshot_xmax(s)) END,
        txid_snapshot_xmax(s)
      FROM txid_current_snapshot() s, pg_class t
      WHERE t.oid = (%s) AND has_table_privilege(t.oid, 'SELECT')
        AND (t.relkind = 'p' OR t.relkind = 'r' AND NOT t.relhassubclass)
        AND NOT EXISTS (SELECT 1 FROM pg_class c LEFT JOIN pg_am a ON a.oid = c.relam
          WHERE c.oid IN (SELECT t.oid UNION SELECT relid FROM pg_partition_tree(t.oid))
          AND (c.relkind = 'f' OR a.amname <> 'heap'))"""
          .formatted(PostgresCatalog.RELATION);

  private final Snapshots snapshots;

  /**
   * @param last the sequence's last value; null if it is unused, or this user may not read it
   */
  private record Sequence(
      String name, long cache, long step, boolean readable, @Nullable BigDecimal last) {}

  PostgresWatermarks(JdbcSource source) {
    super(source, LOCAL_TIME);
    snapshots = source.snapshots();
  }

  @Override
  public Instant now() {
    return Instant.EPOCH.plus(
        session.number("SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint"),
        ChronoUnit.MICROS);
  }

  @Override
  public BigDecimal ceiling(RowSelection rows, Column column) {
    Optional<Sequence> sequence = sequence(rows, column);
    if (sequence.isPresent() && !sequence.get().readable()) {
      throw new MigrationException(
          Reason.PermissionDenied,
          "incremental: rows that were given values beyond the sequence of %s would hide all later ones, and this user may not read it. Run GRANT SELECT ON SEQUENCE %s TO this user."
              .formatted(column.name(), sequence.get().name()));
    }
    return sequence
        .map(Sequence::last)
        .map(BigDecimal.ONE::add)
        .orElseGet(() -> super.ceiling(rows, column));
  }

  @Override
  public Optional<TransactionRange> unfinishedWriters(RowSelection rows) {
    if (rows.relation().query() != null) {
      return Optional.empty();
    }
    return session.first(
        UNFINISHED_WRITERS,
        row -> new TransactionRange(row.getLong(1), row.getLong(2)),
        rows.table().schema(),
        rows.table().name());
  }

  @Override
  public boolean drawsOnSequence(RowSelection rows, Column column) {
    return sequence(rows, column).isPresent();
  }

  @Override
  public Optional<String> whyWritersAreUnknown(RowSelection rows, Column column) {
    if (session.number("SELECT pg_is_in_recovery()::int") == 1) {
      return Optional.of("A standby does not show the transactions of its primary.");
    } else if (rows.relation().query() != null
        || !snapshots.isolates(rows)
        || !findsRow(rows, "SELECT 1 FROM pg_class WHERE relkind IN ('r', 'p') AND oid = (%s)")) {
      return Optional.of(
          "The rows of a view, a query or a foreign table may appear long after they were written.");
    } else if (findsRow(
        rows,
        """
        SELECT 1 FROM pg_subscription_rel s, (%s) t WHERE s.srrelid = t.oid
        OR s.srrelid IN (SELECT relid FROM pg_partition_tree(t.oid) UNION SELECT relid FROM pg_partition_ancestors(t.oid))""")) {
      return Optional.of(
          "A subscription writes the table, and the transactions of its publisher do not show.");
    }
    return sequence(rows, column)
        .filter(sequence -> sequence.cache() > 1 || sequence.step() > 1)
        .map(
            sequence ->
                sequence.cache() > 1
                    ? "The column's sequence has a CACHE, so sessions keep old values for later."
                    : "The column's sequence has an INCREMENT above 1, as for clients that keep the values between for later.");
  }

  @Override
  public List<String> openTransactions() {
    return withPrepared(RUNNING);
  }

  @Override
  public List<String> writingTransactions() {
    return withPrepared(WRITING);
  }

  /** Reads prepared transactions last, so that one which is prepared meanwhile is not missed. */
  private List<String> withPrepared(String running) {
    return Stream.concat(session.strings(running).stream(), session.strings(PREPARED).stream())
        .toList();
  }

  @Override
  public List<String> stillOpen(List<String> transactions) {
    if (transactions.isEmpty()) {
      return transactions;
    }
    List<String> open = openTransactions();
    // A transaction that has disappeared may have been prepared, under a name that we cannot match.
    // In that case every prepared transaction counts as still open.
    boolean anyGone =
        transactions.stream().anyMatch(name -> !isPrepared(name) && !open.contains(name));
    return open.stream()
        .filter(name -> transactions.contains(name) || (anyGone && isPrepared(name)))
        .toList();
  }

  private static boolean isPrepared(String name) {
    return name.startsWith("prepared ");
  }

  private boolean findsRow(RowSelection rows, String query) {
    return session.exists(
        query.formatted(PostgresCatalog.RELATION), rows.table().schema(), rows.table().name());
  }

  /** The sequence of an identity column, or the one that the column's default uses. */
  private Optional<Sequence> sequence(RowSelection rows, Column column) {
    if (rows.relation().query() != null
        || KeyAxis.of(column.type()).orElseThrow() != KeyAxis.WHOLE_NUMBER) {
      return Optional.empty();
    }
    return session.first(
        """
        SELECT s.seqrelid::regclass::text, s.seqcache, s.seqincrement,
              has_sequence_privilege(s.seqrelid, 'SELECT, USAGE'), CASE WHEN has_sequence_privilege(s.seqrelid, 'SELECT, USAGE') THEN pg_sequence_last_value(s.seqrelid) END
        FROM pg_attribute a JOIN pg_sequence s ON s.seqrelid IN (
          SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass
            AND refobjid = a.attrelid AND refobjsubid = a.attnum AND deptype = 'i'
          UNION ALL
          SELECT d.refobjid FROM pg_attrdef f JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass AND d.objid = f.oid
          WHERE f.adrelid = a.attrelid AND f.adnum = a.attnum AND d.refclassid = 'pg_class'::regclass)
        WHERE a.attrelid = (%s) AND a.attname = ?::text"""
            .formatted(PostgresCatalog.RELATION),
        row ->
            new Sequence(
                row.getString(1),
                row.getLong(2),
                row.getLong(3),
                row.getBoolean(4),
                row.getBigDecimal(5)),
        rows.table().schema(),
        rows.table().name(),
        column.name());
  }
}
