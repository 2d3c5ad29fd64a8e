package io.tableferry.worker.engine.synapse;

import com.google.common.base.Ascii;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.jdbc.LockWaits;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * A pool has no lock timeout, so this class can only look for blockers before it asks for a lock.
 */
final class SynapseLockWaits extends LockWaits {
  private static final String HOLDERS =
      "SELECT request_id, object_name, session_id, acquire_time, GETDATE() FROM sys.dm_pdw_waits"
          + " WHERE object_type = 'OBJECT' AND state = 'Granted' AND acquire_time IS NOT NULL";

  SynapseLockWaits(Session session) {
    super(session);
  }

  /** Finds no blockers if the user lacks VIEW DATABASE STATE, which the view needs. */
  @Override
  protected List<Blocker> blockers(Map<TableName, Mode> locks) {
    return Session.ifAvailable(() -> session.query(HOLDERS, SynapseLockWaits::blocker)).stream()
        .flatMap(List::stream)
        .filter(holder -> locks.keySet().stream().anyMatch(table -> names(holder.table(), table)))
        .toList();
  }

  private static Blocker blocker(ResultSet row) throws SQLException {
    Duration held =
        Duration.between(row.getTimestamp(4).toInstant(), row.getTimestamp(5).toInstant());
    return new Blocker(
        row.getString(1), row.getString(2), "session " + row.getString(3), held, false);
  }

  private static boolean names(String threePartName, TableName table) {
    return Ascii.toLowerCase(threePartName)
        .endsWith(Ascii.toLowerCase("." + table.schema() + "." + table.name()));
  }
}
