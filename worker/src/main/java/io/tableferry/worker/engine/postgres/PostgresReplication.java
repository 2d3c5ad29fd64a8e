package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.jdbc.Session;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds out whether one database replicates another. It needs no special privileges. */
final class PostgresReplication {
  /** Identifies a database. A standby, or a restored or promoted copy, gives the same result. */
  private static final String ORIGIN =
      """
      SELECT system_identifier || ' ' || d.oid FROM pg_control_system(), pg_database d
      WHERE d.datname = current_database()""";

  private static final String TIMELINE =
      """
      SELECT greatest(timeline_id, min_recovery_end_timeline)
      FROM pg_control_checkpoint(), pg_control_recovery()""";

  private PostgresReplication() {}

  /** Whether one server is a physical standby of the other, or both are standbys of a third. */
  static boolean isStandbyOf(Session standby, Session primary) {
    // A point-in-time restore is in recovery too, but it follows no primary.
    boolean follows =
        standby.exists(
            """
                SELECT 1 WHERE pg_is_in_recovery() AND NOT EXISTS (SELECT FROM pg_settings
                  WHERE name ~ '^recovery_target(_lsn|_name|_time|_xid)?$' AND setting <> '')""");
    if (!follows) {
      return false;
    }
    // A managed service may refuse the pg_control functions. The fallback needs none.
    String fallback =
        "SELECT oid || ' ' || xmin FROM pg_database WHERE datname = current_database()";
    return Session.ifAvailable(
            () ->
                standby.strings(ORIGIN).equals(primary.strings(ORIGIN))
                    && !followsAnother(standby, primary))
        .orElseGet(() -> standby.strings(fallback).equals(primary.strings(fallback)));
  }

  /** Whether the standby streams from a third server, of which {@code other} is a promoted copy. */
  private static boolean followsAnother(Session standby, Session other) {
    return standby.number("SELECT count(*) FROM pg_stat_wal_receiver") > 0
        && other.number("SELECT count(*) FROM pg_stat_replication") == 0
        && standby.number(TIMELINE) != other.number(TIMELINE);
  }

  /** The tables that the subscriber receives from the publisher by logical replication. */
  static Set<TableName> subscribedTables(Session subscriber, Session publisher) {
    Set<TableName> tables = new HashSet<>();
    List<Map.Entry<String, String[]>> subscriptions =
        subscriber.query(
            """
            SELECT subslotname, subpublications FROM pg_subscription
            WHERE subdbid = (SELECT oid FROM pg_database WHERE datname = current_database())
              AND subslotname IS NOT NULL""",
            row -> Map.entry(row.getString(1), (String[]) row.getArray(2).getArray()));
    // Only a superuser may read a subscription's connection string. So we check whether the
    // publisher has the subscription's slot.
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
