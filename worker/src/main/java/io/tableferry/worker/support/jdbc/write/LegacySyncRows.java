package io.tableferry.worker.support.jdbc.write;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.TableName;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * One migration's rows in the shared table {@code syncs}, where earlier releases kept sync state in
 * PostgreSQL and SQL Server. The first claim by this release moves them to a {@link SyncTable}.
 */
record LegacySyncRows(JdbcTarget target, String owner) {
  private static final String WRITER = "(the worker that may write this sync)";

  /** No worker starts later than this, so no earlier release can claim the sync again. */
  private static final long NEVER = Long.MAX_VALUE;

  Map<String, String> entries() {
    return !target.exists(name())
        ? Map.of()
        : target
            .session
            .query(
                "SELECT entry_name, entry_value FROM %s WHERE owner_name = ? AND entry_name <> ?"
                    .formatted(table()),
                row -> Map.entry(row.getString(1), row.getString(2)),
                owner,
                WRITER)
            .stream()
            .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /**
   * Fences all workers of earlier releases for good. It waits for a batch that one of them has
   * open, so the entries are final afterwards. False if their writer started later than this one.
   */
  boolean fence(long startedAt) {
    if (!target.exists(name())) {
      return true;
    }
    if (!hasWriter()) {
      // A frozen worker may be about to make its first claim.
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
    return target.session.execute(
            "UPDATE %s SET entry_value = 'moved', started_at = ? WHERE owner_name = ? AND entry_name = ? AND (started_at <= ? OR started_at = ?)"
                .formatted(table()),
            NEVER,
            owner,
            WRITER,
            startedAt,
            NEVER)
        == 1;
  }

  /** The writer's row stays, as it is the fence. */
  void deleteEntries() {
    target.session.execute(
        "DELETE FROM " + table() + " WHERE owner_name = ? AND entry_name <> ?", owner, WRITER);
  }

  private boolean hasWriter() {
    return target.session.number(
            "SELECT COUNT(*) FROM " + table() + " WHERE owner_name = ? AND entry_name = ?",
            owner,
            WRITER)
        > 0;
  }

  private TableName name() {
    return new TableName(target.ledgerSchema, "syncs");
  }

  private String table() {
    return target.dialect.quote(name());
  }
}
