package io.tableferry.worker.support.jdbc.write;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Kind;
import java.util.List;
import java.util.Map;

/**
 * One migration's rows in the shared table {@code syncs}, where earlier releases kept sync state in
 * PostgreSQL and SQL Server. This release moves them to a {@link SyncTable} when the sync starts.
 *
 * <p>Every sync, even a new one, leaves two rows in {@code syncs}. Without them, an earlier release
 * would drop the sync's replication slot as unknown, or apply old changes again.
 */
record LegacySyncRows(JdbcTarget target, String owner) {
  private static final String WRITER = "(the worker that may write this sync)";
  private static final String ENTRIES = " WHERE owner_name = ? AND entry_name <> ?";

  /** The entry_value of the two rows that stay in {@code syncs}. */
  private static final String MOVED = "moved";

  /** A start time later than any worker's, so that no earlier release can run the sync again. */
  private static final long NEVER = Long.MAX_VALUE;

  Map<String, String> entries() {
    String sql =
        "SELECT entry_name, entry_value FROM " + table() + ENTRIES + " AND entry_value <> ?";
    return target.exists(name()) ? target.session.pairs(sql, owner, WRITER, MOVED) : Map.of();
  }

  boolean isMoved() {
    String sql = "SELECT COUNT(*) FROM " + table() + ENTRIES + " AND entry_value = ?";
    return target.session.number(sql, owner, WRITER, MOVED) > 0;
  }

  /**
   * Fences all workers of earlier releases permanently. It waits for their open batch, so the
   * entries are final afterwards. Returns false if one of them started later than this worker.
   */
  boolean fence(long startedAt) {
    target.createIfMissing(
        name(),
        List.of(
            target.ledgerColumn("owner_name", ColumnType.sized(Kind.VARCHAR, 400), false),
            target.ledgerColumn("entry_name", ColumnType.sized(Kind.VARCHAR, 40), false),
            target.ledgerColumn("entry_value", ColumnType.of(Kind.VARCHAR), false),
            target.ledgerColumn("started_at", ColumnType.of(Kind.BIGINT), false)),
        List.of("owner_name", "entry_name"));
    if (!hasWriter()) {
      // Add the row now, or a frozen worker of an earlier release could wake and start the sync.
      try {
        insert(WRITER, "");
      } catch (MigrationException e) {
        if (e.reason().isTransient() || !hasWriter()) {
          throw e;
        }
      }
    }
    String sql =
        "UPDATE %s SET entry_value = '%s', started_at = ? WHERE owner_name = ? AND entry_name = ? AND (started_at <= ? OR started_at = ?)"
            .formatted(table(), MOVED);
    return target.session.execute(sql, NEVER, owner, WRITER, startedAt, NEVER) == 1;
  }

  /**
   * Deletes the entries, but keeps the row that fences earlier releases. It adds an entry named
   * capture: without one, an earlier release would drop the slot before it notices the fence.
   */
  void markMoved() {
    target.session.execute("DELETE FROM " + table() + ENTRIES, owner, WRITER);
    insert("capture", MOVED);
  }

  private void insert(String entry, String value) {
    String sql =
        "INSERT INTO %s (owner_name, entry_name, entry_value, started_at) VALUES (?, ?, ?, 0)";
    target.session.execute(sql.formatted(table()), owner, entry, value);
  }

  private boolean hasWriter() {
    String sql = "SELECT COUNT(*) FROM " + table() + " WHERE owner_name = ? AND entry_name = ?";
    return target.session.number(sql, owner, WRITER) > 0;
  }

  private TableName name() {
    return new TableName(target.ledgerSchema, "syncs");
  }

  private String table() {
    return target.dialect.quote(name());
  }
}
