package io.tableferry.worker.engine.postgres;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.SourceTime;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Map;

/** Reads a server's time, and on a standby how far it has replayed. Any user may. */
final class PostgresClock {
  /**
   * A standby that has replayed no commit since it started has at least reached its checkpoint.
   * pg_stat_wal_receiver has a row only while the standby is connected.
   */
  private static final String REPLAY =
      """
      SELECT coalesce(pg_last_xact_replay_timestamp(), (pg_control_checkpoint()).checkpoint_time),
        NOT pg_is_wal_replay_paused() AND EXISTS (SELECT 1 FROM pg_stat_wal_receiver)
          AND pg_last_wal_replay_lsn() >= pg_last_wal_receive_lsn()""";

  private PostgresClock() {}

  /** Outside a transaction. */
  static SourceTime read(Session session) {
    Map.Entry<Instant, Boolean> server =
        session
            .query(
                "SELECT clock_timestamp(), pg_is_in_recovery()",
                row -> Map.entry(time(row), row.getBoolean(2)))
            .get(0);
    Instant clock = server.getKey();
    if (!server.getValue()) {
      return SourceTime.of(clock);
    }
    try {
      return session
          .query(REPLAY, row -> SourceTime.ofReplica(clock, time(row), row.getBoolean(2)))
          .get(0);
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      return SourceTime.ofReplicaWithUnknownLag(
          clock); // some cloud services refuse these functions
    }
  }

  private static Instant time(ResultSet row) throws SQLException {
    return row.getObject(1, OffsetDateTime.class).toInstant();
  }
}
