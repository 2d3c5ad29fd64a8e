package io.tableferry.worker.engine.postgres;

import static java.util.stream.Collectors.groupingBy;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.jdbc.Session;
import java.util.ArrayList;
import java.util.List;

/**
 * Takes tables that have lost their replica identity out of Tableferry's publications. While such a
 * table is in a publication, PostgreSQL refuses the application's updates and deletes.
 */
record KeylessTables(Session session) {
  // A partitioned table counts as keyless without a primary key, because its future partitions
  // would have no replica identity. This query waits for no table lock.
  private static final String KEYLESS =
      """
      WITH RECURSIVE published AS (
        SELECT pubname, pubupdate OR pubdelete AS updates, prrelid AS member, prrelid AS oid
        FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid
        WHERE pubname ~ '^tableferry_[0-9a-f]+$' AND pg_has_role(pubowner, 'USAGE')
        UNION ALL SELECT pubname, updates, member, inhrelid FROM published
        JOIN pg_inherits ON inhparent = published.oid JOIN pg_class ON pg_class.oid = inhrelid AND relispartition),
      keyless AS MATERIALIZED (
        SELECT DISTINCT pubname, updates, member FROM published JOIN pg_class c ON c.oid = published.oid
        WHERE (relkind = 'r' AND relreplident <> 'f' OR relkind = 'p' AND c.oid = member) AND NOT EXISTS (
          SELECT FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indimmediate
          AND CASE WHEN relkind = 'p' OR relreplident = 'd' THEN indisprimary WHEN relreplident = 'i' THEN indisreplident END)),
      locks AS MATERIALIZED (
        SELECT relation, mode FROM pg_locks
        WHERE granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
      SELECT pubname, updates, nspname, relname,
        EXISTS (SELECT FROM locks WHERE relation = member AND mode = 'ShareUpdateExclusiveLock')
      FROM keyless JOIN pg_class c ON c.oid = member JOIN pg_namespace n ON n.oid = relnamespace
      WHERE NOT EXISTS (SELECT FROM locks WHERE relation = member
        AND mode IN ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock'))""";

  /** Autovacuum gives up its lock after deadlock_timeout, one second by default, so wait longer. */
  private static final String WAIT_BRIEFLY = "SELECT set_config('lock_timeout', '1300ms', true); ";

  /**
   * A keyless table in a publication.
   *
   * @param updates whether the publication sends updates or deletes
   * @param maintained whether VACUUM or CREATE INDEX CONCURRENTLY holds the lock that is needed to
   *     remove the table from the publication
   */
  private record Member(String publication, boolean updates, TableName table, boolean maintained) {}

  /** Returns a warning for each change that it made to a publication. */
  List<String> unpublish() {
    List<String> done = new ArrayList<>();
    find().stream()
        .filter(member -> member.updates() || !member.maintained())
        .collect(groupingBy(Member::publication))
        .forEach(
            (name, members) ->
                done.addAll(unpublish(new PostgresPublication(session, name), members)));
    return done;
  }

  private List<String> unpublish(PostgresPublication publication, List<Member> members) {
    List<TableName> tables = members.stream().map(Member::table).toList();
    try {
      // Sent as one request, so that a worker that freezes cannot be left holding the lock.
      session.execute(WAIT_BRIEFLY + publication.removeSql(tables));
      return tables.stream()
          .map(
              table ->
                  "%s: has lost its primary key or replica identity, so it was taken out of publication %s, where the application could not update or delete its rows. It needs a key again, and then a reload."
                      .formatted(table, publication.name()))
          .toList();
    } catch (MigrationException e) {
      if (e.reason() != Reason.ServerBusy) {
        throw e;
      }
      return stopUpdatesIfMaintained(publication);
    }
  }

  /**
   * The last resort: makes the publication stop sending updates and deletes, which needs no table
   * lock. The application can then update its rows again, but the sync stalls.
   */
  private List<String> stopUpdatesIfMaintained(PostgresPublication publication) {
    for (Member member : find()) {
      if (member.publication().equals(publication.name())
          && member.updates()
          && member.maintained()) {
        session.execute(WAIT_BRIEFLY + publication.insertsOnlySql());
        return List.of(
            "%s: has lost its primary key or replica identity, and cannot leave publication %s while it is being vacuumed or indexed. So that the application can update it, the publication has stopped sending updates and deletes. All of its tables need a reload."
                .formatted(member.table(), publication.name()));
      }
    }
    return List.of();
  }

  /**
   * Finds the keyless tables. Skips one that DDL has locked: its writers wait anyway, and the DDL
   * may be adding the new key.
   */
  private List<Member> find() {
    return session.query(
        KEYLESS,
        row ->
            new Member(
                row.getString(1),
                row.getBoolean(2),
                new TableName(row.getString(3), row.getString(4)),
                row.getBoolean(5)));
  }
}
