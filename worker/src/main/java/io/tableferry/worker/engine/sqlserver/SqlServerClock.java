package io.tableferry.worker.engine.sqlserver;

import io.tableferry.worker.model.SourceTime;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Optional;

/**
 * One reading of the server's clock.
 *
 * @param zone the server's time zone, which the times in its catalog are in
 */
record SqlServerClock(Session session, Instant now, ZoneOffset zone, boolean writable) {
  private static final int AZURE_SQL_DATABASE = 5;

  private record Database(boolean snapshot, Instant created, boolean standby, boolean readOnly) {}

  static SqlServerClock read(Session session) {
    return session.one(
        "SELECT SYSUTCDATETIME(), GETDATE(), CAST(DATABASEPROPERTYEX(DB_NAME(), 'Updateability') AS nvarchar(128))",
        row -> {
          LocalDateTime utc = row.getObject(1, LocalDateTime.class);
          long ahead = Duration.between(utc, row.getObject(2, LocalDateTime.class)).toSeconds();
          return new SqlServerClock(
              session,
              utc.toInstant(ZoneOffset.UTC),
              ZoneOffset.ofTotalSeconds(60 * Math.round(ahead / 60f)),
              !"READ_ONLY".equals(row.getString(3)));
        });
  }

  /** Reads a catalog time, which is in the server's time zone, as an instant. */
  Instant instant(ResultSet row, int column) throws SQLException {
    return row.getObject(column, LocalDateTime.class).toInstant(zone);
  }

  /** The time that the data shows. It is in the past for a database snapshot or a replica. */
  SourceTime sourceTime() {
    if (writable) {
      return SourceTime.of(now);
    }
    Database database =
        session.one(
            "SELECT source_database_id, create_date, is_in_standby, is_read_only FROM sys.databases WHERE name = DB_NAME()",
            row ->
                new Database(
                    row.getObject(1) != null,
                    instant(row, 2),
                    row.getBoolean(3),
                    row.getBoolean(4)));
    if (database.snapshot()) {
      return SourceTime.ofReplica(now, database.created(), false);
    }
    boolean azure =
        session.number("SELECT CAST(SERVERPROPERTY('EngineEdition') AS int)") == AZURE_SQL_DATABASE;
    boolean onlySetReadOnly = database.readOnly() && !database.standby() && !azure;
    return ofSecondary(azure ? "dm_database_replica_states" : "dm_hadr_database_replica_states")
        .orElse(onlySetReadOnly ? SourceTime.of(now) : SourceTime.ofReplicaWithUnknownLag(now));
  }

  private Optional<SourceTime> ofSecondary(String view) {
    // Empty if this user lacks the permission to read the replica's state.
    return Session.ifAvailable(
            () ->
                session.first(
                    "SELECT last_commit_time, CASE WHEN synchronization_state IN (1, 2) AND redo_queue_size = 0 THEN 1 ELSE 0 END FROM sys."
                        + view
                        + " WHERE database_id = DB_ID() AND is_local = 1 AND last_commit_time IS NOT NULL",
                    row -> SourceTime.ofReplica(now, instant(row, 1), row.getInt(2) == 1)))
        .flatMap(time -> time);
  }
}
