package io.tableferry.worker.support.jdbc.write;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.TableName;
import java.util.Map;

/**
 * One migration's rows in the shared table {@code syncs}, where earlier releases kept sync state in
 * PostgreSQL and SQL Server. The first claim by this release moves them to a {@link SyncTable}.
 */
record LegacySyncRows(JdbcTarget target, String owner) {
  private static final String WRITER = "(the worker that may write this sync)";
  private static final String ENTRIES = " WHERE owner_name = ? AND entry_name <> ?";

  /** A start time later than any worker's, so that no earlier release can claim the sync again. */
  private static final long NEVER = Long.MAX_VALUE;

  Map<String, String> entries() {
    String sql = "SELECT entry_name, entry_value FROM " + table() + ENTRIES;
    return target.exists(name()) ? target.session.pairs(sql, owner, WRITER) : Map.of();
  }

  /**
   * Fences all workers of earlier releases permanently. It waits for their open batch, so the
   * entries are final afterwards. Returns false if their writer started later than this worker.
   */
  boolean fence(long startedAt) {
    if (!target.exists(name())) {
      return true;
    }
    if (!hasWriter()) {
      // Add the row, because a frozen worker may be about to make its first claim.
      try {
        target.session.execute(
            "INSERT INTO %s (owner_name, entry_name, entry_value, started_at) VALUES (?, ?, '', 0)"
                .formatted(table()),
            owner,
            WRITER);
      } catch (MigrationException e) {
        if (e.reason().isTransient() || !hasWriter()) {
          throw e;
        }
      }
    }
    String sql =
        "UPDATE %s SET entry_value = 'moved', started_at = ? WHERE owner_name = ? AND entry_name = ? AND (started_at <= ? OR started_at = ?)"
            .formatted(table());
    return target.session.execute(sql, NEVER, owner, WRITER, startedAt, NEVER) == 1;
  }

  /** Keeps the writer's row, because that row fences the workers of earlier releases. */
  void deleteEntries() {
    target.session.execute("DELETE FROM " + table() + ENTRIES, owner, WRITER);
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
