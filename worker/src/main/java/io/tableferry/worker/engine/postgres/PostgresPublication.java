package io.tableferry.worker.engine.postgres;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.jdbc.LockWaits;
import io.tableferry.worker.support.jdbc.Session;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A migration's publication, which tells the server whose changes to send.
 *
 * <p>It lists each partition. It lists the partitioned table too, but only if that has a primary
 * key: otherwise a new partition would be published without a replica identity, and the server
 * would refuse to update it. publish_via_partition_root is off, because with it the TRUNCATE of a
 * partition is not sent.
 */
record PostgresPublication(Session session, String name) {
  /**
   * Keeps transactions short, so that no table stays locked while thousands of others are added.
   */
  static final int TABLES_PER_TRANSACTION = 20;

  private static final String OPTIONS =
      "(publish = 'insert, update, delete, truncate', publish_via_partition_root = false)";

  /**
   * @param version changes when the publication's options change, when it is recreated, and on
   *     another server
   * @param complete whether it sends every operation, under each partition's own name
   */
  record State(String version, boolean owned, boolean complete, boolean allTables) {}

  Optional<State> state() {
    return session.first(
        """
            SELECT concat_ws('.', (pg_control_system()).system_identifier, oid, xmin), pg_has_role(pubowner, 'USAGE'),
              pubinsert AND pubupdate AND pubdelete AND pubtruncate AND NOT pubviaroot, puballtables
            FROM pg_publication WHERE pubname = ?""",
        row -> new State(row.getString(1), row.getBoolean(2), row.getBoolean(3), row.getBoolean(4)),
        name);
  }

  /** Reads these tables from the catalog, each with its state in this publication. */
  Map<TableName, CatalogTable> read(Collection<TableName> tables) {
    return CatalogTable.read(session, tables, name);
  }

  String createSql() {
    return "CREATE PUBLICATION " + name;
  }

  String completeSql() {
    return "ALTER PUBLICATION " + name + " SET " + OPTIONS;
  }

  String dropSql() {
    return "DROP PUBLICATION IF EXISTS " + name;
  }

  String insertsOnlySql() {
    return "ALTER PUBLICATION " + name + " SET (publish = 'insert, truncate')";
  }

  String removeSql(List<TableName> members) {
    return alter("DROP", members.stream()).collect(joining());
  }

  /** The statements that add these tables to the publication, with all their rows and columns. */
  List<String> addSql(List<CatalogTable.Heap> heaps) {
    return Stream.concat(
            alter(
                "DROP",
                heaps.stream().filter(CatalogTable.Heap::filtered).map(CatalogTable.Heap::name)),
            alter(
                "ADD",
                heaps.stream().filter(heap -> !heap.published()).map(CatalogTable.Heap::name)))
        .toList();
  }

  void keepOnly(Set<TableName> kept) {
    List<TableName> members =
        session.query(
            """
            SELECT n.nspname, c.relname FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid
            JOIN pg_class c ON c.oid = r.prrelid JOIN pg_namespace n ON n.oid = c.relnamespace WHERE p.pubname = ?""",
            row -> new TableName(row.getString(1), row.getString(2)),
            name);
    for (List<TableName> batch :
        Lists.partition(
            members.stream().filter(member -> !kept.contains(member)).toList(),
            TABLES_PER_TRANSACTION)) {
      withLocksOn(batch, () -> session.execute(removeSql(batch)));
    }
  }

  /**
   * Runs a transaction that adds or removes these tables. Its locks block DDL, and the application
   * would queue behind that DDL, so they are taken through {@link LockWaits}.
   */
  void withLocksOn(List<TableName> tables, Runnable work) {
    Map<TableName, LockWaits.Mode> locks =
        Maps.toMap(tables, table -> LockWaits.Mode.SHARE_UPDATE_EXCLUSIVE);
    LockWaits waits = session.lockWaits();
    waits.attempt(
        locks,
        () ->
            session.runInTransaction(
                () -> {
                  waits.lock(locks);
                  session.execute("SET LOCAL synchronous_commit = local");
                  work.run();
                }));
  }

  private Stream<String> alter(String action, Stream<TableName> tables) {
    String list =
        tables
            .distinct()
            .map(table -> "ONLY " + session.dialect().quote(table))
            .collect(joining(", "));
    return list.isEmpty()
        ? Stream.empty()
        : Stream.of("ALTER PUBLICATION " + name + " " + action + " TABLE " + list);
  }
}
