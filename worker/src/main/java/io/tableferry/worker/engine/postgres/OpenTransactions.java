package io.tableferry.worker.engine.postgres;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.spi.cdc.OpenTransaction;
import io.tableferry.worker.support.jdbc.Session;
import java.time.Duration;
import java.util.List;

/**
 * Finds open transactions, and waits for them to end. It reads pg_locks, because a transaction
 * keeps its locks until its commit is visible to others.
 */
record OpenTransactions(Session session, Duration timeout) {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(50);

  private static final String WRITERS =
      """
      WITH locks AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted)
      SELECT transactionid::text FROM locks WHERE locktype = 'transactionid' AND mode = 'ExclusiveLock' AND virtualtransaction IN (
        SELECT virtualtransaction FROM locks
        WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
          AND relation::int8 = ANY (?) AND mode IN ('RowExclusiveLock', 'AccessExclusiveLock'))""";

  private static final String OLDEST_OPEN =
      """
      SELECT coalesce('process ' || l.pid || ' of role ' || a.usename, 'process ' || l.pid, 'prepared transaction ' || quote_literal(p.gid), 'a process')
      FROM pg_locks l LEFT JOIN pg_stat_activity a ON a.pid = l.pid LEFT JOIN pg_prepared_xacts p ON p.transaction = l.transactionid
      WHERE l.locktype = 'transactionid' AND l.mode = 'ExclusiveLock' AND l.granted AND l.transactionid::text = ANY (?::text[])
      ORDER BY age(l.transactionid) DESC LIMIT 1""";

  // Lists the transactions that write the tables. They are found by their table locks, which come
  // before a transaction ID. A prepared transaction has no process ID. The age of another role's
  // transaction is NULL without pg_read_all_stats.
  private static final String OPEN_WRITES =
      """
      WITH locks AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted),
      writers AS (
        SELECT DISTINCT virtualtransaction, pid FROM locks
        WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
          AND relation::int8 = ANY (?) AND mode IN ('RowExclusiveLock', 'AccessExclusiveLock'))
      SELECT coalesce('process ' || w.pid, 'prepared transaction ' || quote_literal(p.gid), 'a prepared transaction'),
        coalesce(a.usename, p.owner), a.application_name,
        extract(epoch FROM clock_timestamp() - coalesce(a.xact_start, p.prepared))::int8 AS age
      FROM writers w LEFT JOIN pg_stat_activity a ON a.pid = w.pid
      LEFT JOIN (pg_prepared_xacts p JOIN locks x ON x.transactionid = p.transaction AND x.pid IS NULL)
        ON w.pid IS NULL AND x.virtualtransaction = w.virtualtransaction
      ORDER BY age DESC, 1""";

  void awaitWritersOf(List<CatalogTable.Heap> heaps) {
    await(
        session.strings(
            WRITERS, (Object) heaps.stream().mapToLong(CatalogTable.Heap::oid).toArray()));
  }

  List<OpenTransaction> writing(List<CatalogTable.Heap> heaps) {
    return session.query(
        OPEN_WRITES,
        row ->
            OpenTransaction.of(
                row.getString(1),
                row.getString(2),
                row.getString(3),
                row.getObject(4) == null ? null : Duration.ofSeconds(row.getLong(4))),
        (Object) heaps.stream().mapToLong(CatalogTable.Heap::oid).toArray());
  }

  void awaitAllWriters() {
    await(
        session.strings(
            "SELECT transactionid::text FROM pg_locks WHERE locktype = 'transactionid' AND mode = 'ExclusiveLock' AND granted"));
  }

  private void await(List<String> transactions) {
    long deadline = System.nanoTime() + timeout.toNanos();
    while (!transactions.isEmpty()) {
      List<String> oldest =
          session.strings(OLDEST_OPEN, (Object) transactions.toArray(String[]::new));
      if (oldest.isEmpty()) {
        return;
      } else if (System.nanoTime() - deadline > 0) {
        throw new MigrationException(
            Reason.ServerBusy,
            "CDC cannot begin until the source's open transactions have ended, and %s is still in one after %d s. Wait for that transaction to end, or terminate it."
                .formatted(oldest.get(0), timeout.toSeconds()));
      }
      Uninterruptibles.sleepUninterruptibly(POLL_INTERVAL);
    }
  }
}
