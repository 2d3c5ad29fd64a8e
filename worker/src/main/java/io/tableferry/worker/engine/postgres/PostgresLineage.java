package io.tableferry.worker.engine.postgres;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.engine.postgres.PostgresDependencies.Reached;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.Lineage;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.SqlSyntax;
import io.tableferry.worker.support.jdbc.SqlText;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** Traces a PostgreSQL source's rows to a PostgreSQL target. */
final class PostgresLineage implements Lineage {
  private final Session source;
  private final Session target;
  private final SqlSyntax syntax;
  private final BiFunction<RowSelection, List<Column>, String> query;

  /** Whether the source is the target's own database, or a physical standby of it. */
  private final boolean sameTables;

  private final Set<TableName> subscribed;

  /** Those of the source that may lead to the target, by OID. */
  private final Set<String> foreignTables;

  /** The function gives a query for a selection's rows, with all its expressions. */
  PostgresLineage(
      Session source,
      Session target,
      SqlSyntax syntax,
      BiFunction<RowSelection, List<Column>, String> query) {
    this.source = source;
    this.target = target;
    this.syntax = syntax;
    this.query = query;
    sameTables =
        PostgresCatalog.instance(source).equals(PostgresCatalog.instance(target))
            || PostgresReplication.isStandbyOf(source, target)
            || PostgresReplication.isStandbyOf(target, source);
    subscribed = PostgresReplication.subscribedTables(source, target);
    foreignTables =
        Set.copyOf(
            source.strings(
                """
                SELECT t.ftrelid FROM pg_foreign_table t JOIN pg_foreign_server s ON s.oid = t.ftserver
                WHERE 'dbname=' || ? = ANY (s.srvoptions) OR coalesce(s.srvoptions::text, '') !~ 'dbname='""",
                target.strings("SELECT current_database()").get(0)));
  }

  @Override
  public Set<TableName> targetTablesBehind(RowSelection rows, List<Column> columns) {
    if (!sameTables && subscribed.isEmpty() && foreignTables.isEmpty()) {
      return Set.of();
    }
    List<String> own = new ArrayList<>();
    List<String> remote = new ArrayList<>();
    for (Reached relation : reachedBy(rows, columns)) {
      if (relation.isForeignTable() && foreignTables.contains(relation.oid())) {
        remote.addAll(lockedInTargetBy(relation.name()));
      } else if (sameTables && !relation.isFunction()) {
        own.add(relation.oid());
      } else if (subscribed.contains(relation.name())) {
        remote.addAll(oidOf(target, relation.name()));
      }
    }
    // By the source's catalog, since a standby that lags may have other OIDs for the same names.
    Set<TableName> tables = new HashSet<>(PostgresDependencies.withParents(source, own));
    if (!remote.isEmpty()) {
      tables.addAll(
          PostgresDependencies.withParents(
              target,
              PostgresDependencies.reachedFrom(target, remote, List.of()).stream()
                  .filter(reached -> !reached.isFunction())
                  .map(Reached::oid)
                  .toList()));
    }
    return tables;
  }

  private List<Reached> reachedBy(RowSelection rows, List<Column> columns) {
    List<String> texts =
        Stream.concat(
                Stream.of(rows.relation().query(), rows.where()),
                rows.relation().expressions().values().stream())
            .filter(Objects::nonNull)
            .toList();
    List<String> relations =
        new ArrayList<>(texts.isEmpty() ? oidOf(source, rows.table()) : lockedBy(rows, columns, 0));
    List<String> functions =
        texts.stream()
            .flatMap(text -> SideEffects.calledNames(new SqlText("it", text, syntax)).stream())
            .toList();
    List<Reached> reached = PostgresDependencies.reachedFrom(source, relations, functions);
    if (reached.stream().noneMatch(Reached::isFunction)) {
      return reached;
    }
    // A function may build its statements as it runs, so one row is read.
    relations.addAll(lockedBy(rows, columns, 1));
    return PostgresDependencies.reachedFrom(source, relations, functions);
  }

  /** The server locks whatever a statement reads, however its name was found. */
  private List<String> lockedBy(RowSelection rows, List<Column> columns, int limit) {
    String sql = query.apply(rows, columns);
    return source.inTransaction(
        () -> {
          source.strings("SELECT pg_column_size(r.*) FROM (" + sql + " LIMIT " + limit + ") r");
          return source.strings(
              "SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation'");
        });
  }

  /**
   * No host name shows whether a foreign server is the target. But postgres_fdw keeps its remote
   * transaction open as long as ours, so the target shows locks that come and go with it.
   */
  private List<String> lockedInTargetBy(TableName foreignTable) {
    Set<Map.Entry<String, String>> before = foreignLocks();
    Set<Map.Entry<String, String>> during;
    try {
      during =
          source.inTransaction(
              () -> {
                source.strings(
                    "SELECT 1 FROM " + source.dialect().quote(foreignTable) + " LIMIT 1");
                return foreignLocks();
              });
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      return List.of(); // only a view's owner may read it
    }
    during.removeAll(before);
    during.removeAll(foreignLocks());
    return during.stream().map(Map.Entry::getValue).toList();
  }

  /** Each is a transaction of postgres_fdw in the target, and a relation that it has read. */
  private Set<Map.Entry<String, String>> foreignLocks() {
    return new HashSet<>(
        target.query(
            """
            SELECT l.virtualtransaction, l.relation FROM pg_locks l JOIN pg_stat_activity a USING (pid)
            WHERE l.locktype = 'relation' AND a.datname = current_database() AND a.application_name = 'postgres_fdw'""",
            row -> Map.entry(row.getString(1), row.getString(2))));
  }

  private static List<String> oidOf(Session session, TableName table) {
    return session.strings(PostgresCatalog.RELATION, table.schema(), table.name());
  }
}
