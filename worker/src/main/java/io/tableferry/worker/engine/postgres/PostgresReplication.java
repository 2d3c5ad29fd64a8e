package io.tableferry.worker.engine.postgres;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.jdbc.Session;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds out whether one database replicates another. It needs no special rights. */
final class PostgresReplication {
  /** A restored or promoted copy has the same. */
  private static final String ORIGIN =
      """
      SELECT system_identifier || ' ' || d.oid FROM pg_control_system(), pg_database d
      WHERE d.datname = current_database()""";

  private static final String TIMELINE =
      """
      SELECT greatest(timeline_id, min_recovery_end_timeline)
      FROM pg_control_checkpoint(), pg_control_recovery()""";

  private PostgresReplication() {}

  /** Whether the first is a physical standby of the second, or both are of a third. */
  static boolean isStandbyOf(Session standby, Session primary) {
    // A backup that is restored up to some point is in recovery too, but follows nobody.
    boolean follows =
        standby.number(
                """
                SELECT count(*) WHERE pg_is_in_recovery() AND NOT EXISTS (SELECT FROM pg_settings
                  WHERE name ~ '^recovery_target(_lsn|_name|_time|_xid)?$' AND setting <> '')""")
            > 0;
    if (!follows) {
      return false;
    }
    try {
      return standby.strings(ORIGIN).equals(primary.strings(ORIGIN))
          && !followsAnother(standby, primary);
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      // A managed service may withhold those functions.
      String database =
          "SELECT oid || ' ' || xmin FROM pg_database WHERE datname = current_database()";
      return standby.strings(database).equals(primary.strings(database));
    }
  }

  /** As when the second is a promoted copy of the server that the standby streams from. */
  private static boolean followsAnother(Session standby, Session other) {
    return standby.number("SELECT count(*) FROM pg_stat_wal_receiver") > 0
        && other.number("SELECT count(*) FROM pg_stat_replication") == 0
        && standby.number(TIMELINE) != other.number(TIMELINE);
  }

  /** The tables that the first gets from the second by logical replication. */
  static Set<TableName> subscribedTables(Session subscriber, Session publisher) {
    Set<TableName> tables = new HashSet<>();
    List<Map.Entry<String, String[]>> subscriptions =
        subscriber.query(
            """
            SELECT subslotname, subpublications FROM pg_subscription
            WHERE subdbid = (SELECT oid FROM pg_database WHERE datname = current_database())
              AND subslotname IS NOT NULL""",
            row -> Map.entry(row.getString(1), (String[]) row.getArray(2).getArray()));
    // Only a superuser may read where a subscription connects, so its slot shows its publisher.
    for (Map.Entry<String, String[]> subscription : subscriptions) {
      tables.addAll(
          publisher.query(
              """
              SELECT schemaname, tablename FROM pg_publication_tables WHERE pubname = ANY (?::name[])
                AND EXISTS (SELECT FROM pg_replication_slots
                  WHERE slot_name = ?::name AND database = current_database())""",
              row -> new TableName(row.getString(1), row.getString(2)),
              subscription.getValue(),
              subscription.getKey()));
    }
    return tables;
  }
}
