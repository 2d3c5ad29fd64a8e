package io.tableferry.worker.engine.synapse;

import com.google.common.base.Ascii;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.jdbc.LockWaits;
import io.tableferry.worker.support.jdbc.Session;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A pool has no lock timeout, so all that can be done is to look before queueing. */
final class SynapseLockWaits extends LockWaits {
  private static final String HOLDERS =
      "SELECT request_id, object_name, session_id, acquire_time, GETDATE() FROM sys.dm_pdw_waits"
          + " WHERE object_type = 'OBJECT' AND state = 'Granted' AND acquire_time IS NOT NULL";

  SynapseLockWaits(Session session) {
    super(session);
  }

  /** The view needs VIEW DATABASE STATE. */
  @Override
  protected List<Blocker> blockers(Map<TableName, Mode> locks) {
    try {
      return session
          .query(
              HOLDERS,
              row ->
                  new Blocker(
                      row.getString(1),
                      row.getString(2),
                      "session " + row.getString(3),
                      Duration.between(
                          row.getTimestamp(4).toInstant(), row.getTimestamp(5).toInstant()),
                      false))
          .stream()
          .filter(holder -> locks.keySet().stream().anyMatch(table -> names(holder.table(), table)))
          .toList();
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      return List.of();
    }
  }

  private static boolean names(String threePartName, TableName table) {
    return Ascii.toLowerCase(threePartName)
        .endsWith(Ascii.toLowerCase("." + table.schema() + "." + table.name()));
  }
}
